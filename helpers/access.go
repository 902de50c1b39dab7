package helpers

import (
	"context"
	"encoding/json"

	"run-browser/helpers/internal/args"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// accessHelpers get a space into a site under test.
func accessHelpers() []helper {
	return []helper{{
		name: "setHeaders", classes: fetches, result: "void", errors: []wire.Code{wire.BadArgument, wire.Denied},
		params:  []param{{"origin", "string", "such as https://staging.example.com"}, {"headers", "object", "replaces the origin's earlier ones; {} removes them"}},
		options: []param{{"user", "string", "for HTTP Basic authentication"}, {"password", "string", ""}},
		doc: "Adds headers and HTTP authentication to the space's requests for one origin, in this run and later ones. " +
			"No other origin gets them, even after a redirect, and secret values are redacted in results.",
		example: "await setHeaders('http://localhost:3000', { 'X-Preview': 'on' }, { user: 'qa', password: 'pass-4821' })\nawait reload()",
		run: func(ctx context.Context, c *call) (any, error) {
			fields, err := c.headerFields()
			if err != nil {
				return nil, err
			}
			return nothing{}, c.run.SetHeaders(ctx, c.Text("origin"), fields, c.Text("user"), c.Text("password"))
		},
	}, {
		name: "setCookies", classes: runsCode, chooseTab: noTab, result: "void", errors: []wire.Code{wire.BadArgument, wire.Denied, wire.Rejected},
		params: []param{{"cookies", "object[]", "each is { name, value, url or domain, path?, expires?, httpOnly?, secure?, sameSite? }"}},
		doc: "Sets cookies in the space, also before it has a tab. expires is in seconds since 1970, and a past time deletes the cookie. " +
			"It counts as page-changing code, and never changes the cookies of a login.",
		example: "await setCookies([{ name: 'consent', value: 'yes', url: 'http://localhost:3000' }])\nawait reload()",
		run: func(ctx context.Context, c *call) (any, error) {
			return nothing{}, c.run.SetCookies(ctx, args.Decode(c.Named["cookies"], []json.RawMessage{}))
		},
	}, {
		name: "saveState", classes: usesFiles, params: []param{{"name", "string", "replaces a saved state of that name"}},
		result: "{ name: string; sites: string[]; cookies: number; storageKeys: number; saved: string }", errors: []wire.Code{wire.BadArgument, wire.Denied},
		doc: "Saves the space's own cookies, local storage and IndexedDB, so that useOrCreateTaskSpace(name, { state }) can start signed in. " +
			"It is denied once the space has had a login or the user has controlled it. `run states` lists what is saved.",
		example: "await saveState('shopper')\nawait useOrCreateTaskSpace('second shopper', { state: 'shopper' })",
		run:     func(ctx context.Context, c *call) (any, error) { return c.run.SaveState(ctx, c.Text("name")) },
	}}
}

// useSpaceWithState applies the state option. It sets cookies, so a [tools] rule on setCookies covers it.
func (c *call) useSpaceWithState(ctx context.Context, existence sandbox.Existence) (any, error) {
	if c.Has("logins") {
		return nil, c.helper.badArgument("pass state or logins, not both, because a login resets the space")
	}
	if err := c.run.Decide(ctx, c.run.Policy().Tool("setCookies", runsCode...)); err != nil {
		return nil, err
	}
	return c.run.UseSpaceWithState(ctx, c.spaceKey(), existence, c.Text("state"))
}
