package savedstate

import (
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/redact"
	"run-browser/sandbox/internal/weburl"
)

const maxOrigins = 1000

// Own describes the cookies and storage that a space has got by itself, and not from the user. The zero value is that
// of a new space. It is not safe for concurrent use.
type Own struct {
	// UserHadControl is set for good, because a user's sign-in can't always be recognised.
	UserHadControl bool
	// Secrets has the values to redact apart from those of logins. It is nil until there is one.
	Secrets *redact.Set

	// origins are those of the browser context's top-level pages, which may have local storage.
	origins map[string]bool
	// loaded is the saved state that the browser context started from.
	loaded string
}

// Visit records the address of a top-level page.
func (o *Own) Visit(address string) {
	if origin := weburl.CutToOrigin(address); origin != "" && len(o.origins) < maxOrigins {
		if o.origins == nil {
			o.origins = map[string]bool{}
		}
		o.origins[origin] = true
	}
}

// Reset records that the browser context has been discarded.
func (o *Own) Reset() { o.origins, o.loaded = nil, "" }

// Storage returns an empty storage for each origin that may have some.
func (o *Own) Storage() logins.Storage {
	storage := logins.Storage{}
	for origin := range o.origins {
		storage[origin] = map[string]string{}
	}
	return storage
}

// AddSecrets adds values that a script sends to an origin.
func (o *Own) AddSecrets(origin string, values []string) {
	for _, value := range values {
		o.secrets().AddPassword(weburl.Site(origin), value)
	}
}

func (o *Own) secrets() *redact.Set {
	if o.Secrets == nil {
		o.Secrets = &redact.Set{}
	}
	return o.Secrets
}

// Needs reports whether the space has yet to start from a state. It returns an error if it is too late for that.
func (o *Own) Needs(state, space string, hasLogin bool) (bool, error) {
	switch {
	case o.loaded == state:
		return false, nil
	case o.loaded != "" || len(o.origins) > 0 || hasLogin:
		return false, wire.Errorf(wire.BadArgument, "space %q is already in use, so it can't start from the state %q", space, state).
			WithHint("Choose a new name, or end it first with completeTaskSpace(name, { keep: false }).")
	}
	return true, nil
}

// Start records that the space has started from a state.
func (o *Own) Start(name string, state State) {
	o.loaded = name
	for origin := range state.Storage {
		o.Visit(origin)
	}
	for _, cookie := range state.Cookies {
		if cookie.HTTPOnly {
			o.secrets().AddCookie(cookie)
		}
	}
}
