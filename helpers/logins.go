package helpers

import (
	"context"
	"time"

	"run-browser/internal/wire"
)

func loginHelpers() []helper {
	site := param{"site", "string", "a domain, such as example.com"}
	return []helper{{
		name: "useLogin", classes: reads, params: []param{site}, result: "HeldLogin",
		options: []param{{"seconds", "number", "how long the loan lasts; by default as long as the config allows"}},
		doc: "Gets a loan of the user's login for a site: its cookies, web storage and IndexedDB. " +
			"The space and the rest of the run are then restricted. " +
			"Other sites, js() that changes the page, and paying, posting or deleting all need approval. Call it before you open the site.",
		errors:  []wire.Code{wire.ApprovalRequired, wire.Denied, wire.NotFound},
		example: "await useLogin('example.com', { seconds: 600 }).catch(error => cliLog(error.code, error.hint))",
		run:     useLogin,
	}, {
		name: "returnLogin", params: []param{site}, result: "{ done: boolean }",
		doc: "Ends the space's login for a site, and closes that site's pages. " +
			"The space is reset, and keeps only its other logins and tabs. done is false if it had no such login.",
		example: "await returnLogin('example.com')",
		run: func(ctx context.Context, c *call) (any, error) {
			had, err := c.run.ReturnLogin(ctx, c.Text("site"))
			return map[string]bool{"done": had}, err
		},
	}}
}

// loanDuration returns the option { seconds }, or zero if it is absent.
func (c *call) loanDuration() (time.Duration, error) {
	const year = 365 * 24 * 3600
	seconds := min(c.Number("seconds", 0), year)
	if c.Has("seconds") && seconds <= 0 {
		return 0, c.helper.badArgument("seconds must be more than 0")
	}
	duration := time.Duration(seconds * float64(time.Second))
	if seconds > 0 {
		duration = max(duration, time.Millisecond)
	}
	return duration, nil
}

func useLogin(ctx context.Context, c *call) (any, error) {
	duration, err := c.loanDuration()
	if err != nil {
		return nil, err
	}
	loans, err := c.run.UseLogins(ctx, []string{c.Text("site")}, duration)
	if err != nil {
		return nil, err
	}
	if len(loans) == 0 {
		return nil, wire.Errorf(wire.NotFound, "the space ended before the loan started")
	}
	return loans[0], nil
}

// loginsOption is shared by the helpers that select a space.
var loginsOption = []param{{"logins", "string | string[]", "sites whose logins the space gets a loan of, as with useLogin"}}

// withLogins lends the logins named in { logins } to the space that was just selected.
func (c *call) withLogins(ctx context.Context, space wire.Space) (wire.Space, error) {
	sites := c.Texts("logins")
	if len(sites) == 0 {
		return space, nil
	}
	if err := c.run.Decide(ctx, c.run.Policy().Tool("useLogin", reads...)); err != nil {
		return space, err
	}
	if _, err := c.run.UseLogins(ctx, sites, 0); err != nil {
		return space, err
	}
	for _, now := range c.run.Spaces() {
		if now.ID == space.ID {
			space = now
		}
	}
	return space, nil
}
