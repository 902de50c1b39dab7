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
		doc: "Gives the user control of a space, for example for a sign-in or a captcha. Tell them what to do. " +
			"Until they give it back, any call in that space ends the run with user_in_control, which try/catch can't catch.",
		example: "if (await waitForElement('#captcha', { timeout: 0 })) await handOffTaskSpace()",
		run: func(ctx context.Context, c *call) (any, error) {
			return map[string]bool{"done": true}, c.run.HandOff(ctx, c.optionalSpaceKey())
		},
	}, {
		name: "takeOverTaskSpace", managesSpaces: true, params: []param{optional}, result: "void", errors: held,
		doc:     "Switches to a space that the user has given back. It can't take a space that they still control.",
		example: "await takeOverTaskSpace()",
		run:     takeOverSpace,
	}, {
		name: "claimTaskSpace", managesSpaces: true, params: []param{{"nameOrId", "SpaceId", ""}}, result: "Space", errors: held,
		doc:     "Switches to a space that was left to the user, after they have given it back.",
		example: "const space = await useOrCreateTaskSpace('errand')\nawait claimTaskSpace(space.id)",
		run:     useSpace(sandbox.MustExist),
	}, {
		name: "waitForAgentControl", managesSpaces: true, params: []param{optional}, result: "void", errors: []wire.Code{wire.Timeout},
		options: []param{userTimeoutOption, {"interval", "Seconds", "ignored, because nothing is polled"}},
		doc:     "Waits until the user gives a space back, and then switches to it.",
		example: "await waitForAgentControl({ timeout: 60 })",
		run:     waitForAgentControl,
	}, {
		name: "requestHelp", managesSpaces: true, params: []param{{"prompt", "string", "what the user should do"}}, errors: held,
		options: []param{
			{"targets", "Target | Target[]", "elements to highlight for the user"},
			{"until", "string | Function | { url } | { text } | { gone }", "ends the wait when a target is visible, read-only page code returns " +
				"a truthy value, the URL contains url, the page shows text, or the target in gone disappears"},
			userTimeoutOption,
		},
		result: "{ outcome: 'continued' | 'completed' | 'cancelled' | 'timed_out' | 'disabled'; note: string }",
		doc: "Gives the user control of the current space with a prompt, and waits. " +
			"The outcome is continued if they gave it back, and completed if the until condition was met. " +
			"It is cancelled if they declined, in which case you must stop. " +
			"After timed_out you have the space again, unless the user has started working in it. " +
			"It is disabled if no user attends this machine.",
		example: "const { outcome } = await requestHelp('Type the code from your phone.', { until: { gone: '#code' }, timeout: 60 })\ncliLog(outcome)",
		run:     requestHelp,
	}}
}

var userTimeoutOption = param{"timeout", "Seconds", "the default and the maximum are just under the time that --timeout leaves the script"}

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

// userTimeout returns how long to wait for the user. It leaves the script enough time to report the result.
func (c *call) userTimeout() time.Duration {
	left := c.run.TimeLeft()
	longest := left - min(left/4, 5*time.Second)
	wanted := c.Seconds("timeout", longest.Seconds())
	if c.Has("timeout") && wanted > longest {
		c.run.Notify("timeout", "%s waits at most %v, so that it ends within the script's time limit; raise that with --timeout", c.helper.name, longest.Round(time.Second))
	}
	return min(wanted, longest)
}
