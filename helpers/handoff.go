package helpers

import (
	"context"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func handoffHelpers() []helper {
	optional, held := param{"nameOrId?", "SpaceId", "the current space by default"}, []wire.Code{wire.UserInControl}
	return []helper{{
		name: "handOffTaskSpace", managesSpaces: true, params: []param{optional}, result: "{ done: boolean }", errors: held,
		doc: "Gives the user control of a space, for a sign-in or a captcha. Tell them what to do. Until they give it back, " +
			"any call on it ends the run with user_in_control, which try/catch can't catch.",
		example: "if (await waitForElement('#captcha', { timeout: 0 })) await handOffTaskSpace()",
		run: func(ctx context.Context, c *call) (any, error) {
			return map[string]bool{"done": true}, c.run.HandOff(ctx, c.optionalSpaceKey())
		},
	}, {
		name: "takeOverTaskSpace", managesSpaces: true, params: []param{optional}, result: "void", errors: held,
		doc:     "Works in a space that the user has given back. It can't take one that they still hold.",
		example: "await takeOverTaskSpace()",
		run:     takeOverSpace,
	}, {
		name: "claimTaskSpace", managesSpaces: true, params: []param{{"nameOrId", "SpaceId", ""}}, result: "Space", errors: held,
		doc:     "Works in a space that was left to the user, once they have given it back.",
		example: "const space = await useOrCreateTaskSpace('errand')\nawait claimTaskSpace(space.id)",
		run:     useSpace(sandbox.MustExist),
	}, {
		name: "waitForAgentControl", managesSpaces: true, params: []param{optional}, result: "void", errors: []wire.Code{wire.Timeout},
		options: []param{userTimeoutOption, {"interval", "Seconds", "ignored: nothing is polled"}},
		doc:     "Waits until the user has given a space back, and works in it from there on.",
		example: "await waitForAgentControl({ timeout: 60 })",
		run:     waitForAgentControl,
	}, {
		name: "requestHelp", managesSpaces: true, params: []param{{"prompt", "string", "what the user is to do"}}, errors: held,
		options: []param{
			{"targets", "Target | Target[]", "outlined for the user"},
			{"until", "string | Function | { url } | { text } | { gone }", "ends the wait: a target that shows, page code that only reads and returns " +
				"something true, a part of the URL, a text, or a target that has gone"},
			userTimeoutOption,
		},
		result: "{ outcome: 'continued' | 'completed' | 'cancelled' | 'timed_out' | 'disabled'; note: string }",
		doc: "Lends the user the current space with a prompt, and waits. continued: they gave it back. completed: until came true. " +
			"cancelled: they declined, so don't go on. timed_out: you have the space again if nobody came, and else they keep it. " +
			"disabled: nobody attends this machine.",
		example: "const { outcome } = await requestHelp('Type the code from your phone.', { until: { gone: '#code' }, timeout: 60 })\ncliLog(outcome)",
		run:     requestHelp,
	}}
}

var userTimeoutOption = param{"timeout", "Seconds", "by default, and at most, nearly all that --timeout leaves the script"}

func (c *call) optionalSpaceKey() *sandbox.SpaceKey {
	if !c.Has("nameOrId") {
		return nil
	}
	return new(c.spaceKey())
}

func takeOverSpace(ctx context.Context, c *call) (_ any, err error) {
	if key := c.optionalSpaceKey(); key != nil {
		_, err = c.run.UseSpace(ctx, *key, sandbox.MustExist)
	} else {
		_, err = c.run.Tabs(ctx)
	}
	return nothing{}, err
}

func waitForAgentControl(ctx context.Context, c *call) (any, error) {
	if err := c.run.AwaitAgentControl(ctx, c.optionalSpaceKey(), c.userTimeout()); err != nil {
		return nil, err
	}
	return takeOverSpace(ctx, c)
}

// userTimeout returns a timeout that leaves the script time to report its end.
func (c *call) userTimeout() time.Duration {
	left := c.run.TimeLeft()
	longest := left - min(left/4, 5*time.Second)
	wanted := c.Seconds("timeout", longest.Seconds())
	if c.Has("timeout") && wanted > longest {
		c.run.Notify("timeout", "%s waits at most %v, to end within the script's time limit; --timeout raises that", c.helper.name, longest.Round(time.Second))
	}
	return min(wanted, longest)
}
