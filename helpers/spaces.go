package helpers

import (
	"context"

	"run-browser/helpers/internal/args"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func spaceHelpers() []helper {
	nameOrID := param{"nameOrId", "SpaceId", ""}
	startOptions := append([]param{{"state", "string", "a name given to saveState, whose cookies and storage a new space starts with"}}, loginsOption...)
	return []helper{{
		name: "useOrCreateTaskSpace", options: startOptions, managesSpaces: true, params: []param{nameOrID}, result: "Space",
		doc: "Switches to a space, and creates it if it doesn't exist. " +
			"A space has its own cookies, storage, tabs and refs, and keeps them between runs. Runs in the same space take turns.",
		example: "await useOrCreateTaskSpace('compare prices')",
		run:     useSpace(sandbox.UseOrCreate),
	}, {
		name: "newTaskSpace", options: startOptions, managesSpaces: true, params: []param{{"nameOrId", "string", "a name that is not in use"}}, result: "Space",
		doc: "Creates a space, and switches to it.", errors: []wire.Code{wire.BadArgument},
		example: "const space = await newTaskSpace('fresh start')\nawait completeTaskSpace(space.id, { keep: false })",
		run:     useSpace(sandbox.MustBeNew),
	}, {
		name: "switchTaskSpace", managesSpaces: true, params: []param{nameOrID}, result: "Space",
		doc: "Switches to an existing space.", errors: []wire.Code{wire.NotFound},
		example: "const [first] = await listTaskSpaces()\nawait switchTaskSpace(first.id)",
		run:     useSpace(sandbox.MustExist),
	}, {
		name: "listTaskSpaces", managesSpaces: true, result: "Space[]", doc: "Lists the spaces.",
		example: "cliLog(await listTaskSpaces())",
		run:     func(_ context.Context, c *call) (any, error) { return c.run.Spaces(), nil },
	}, {
		name: "completeTaskSpace", endsSpace: true, managesSpaces: true, params: []param{nameOrID}, result: "{ done: boolean }",
		options: []param{{"keep", "boolean", "required; false closes the space, and true leaves it to the user until they give it back"}},
		doc:     "Ends a space when its task is done. Its downloads and screenshots stay on disk.",
		errors:  []wire.Code{wire.NotFound},
		example: "await useOrCreateTaskSpace('errand')\nawait completeTaskSpace('errand', { keep: false })",
		run:     completeSpace,
	}}
}

func (c *call) spaceKey() sandbox.SpaceKey {
	value := c.ID("nameOrId", "id")
	return sandbox.SpaceKey{Name: args.Decode(value, ""), ID: args.Decode(value, 0)}
}

func useSpace(existence sandbox.Existence) func(context.Context, *call) (any, error) {
	return func(ctx context.Context, c *call) (any, error) {
		if c.Has("state") {
			return c.useSpaceWithState(ctx, existence)
		}
		space, err := c.run.UseSpace(ctx, c.spaceKey(), existence)
		if err != nil {
			return nil, err
		}
		return c.withLogins(ctx, space)
	}
}

func completeSpace(ctx context.Context, c *call) (any, error) {
	if !c.Has("keep") {
		return nil, c.helper.badArgument("pass { keep: false } to close the space, or { keep: true } to leave it open for the user")
	}
	return map[string]bool{"done": true}, c.run.CompleteSpace(ctx, c.spaceKey(), c.Bool("keep", false))
}
