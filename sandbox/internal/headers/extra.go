package headers

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"unicode"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

const maxOrigins = 50

// Extra is what a script adds to the requests for one origin.
type Extra struct {
	Fields         Fields
	User, Password string
}

// IsEmpty reports whether it adds nothing.
func (e Extra) IsEmpty() bool { return len(e.Fields) == 0 && e.User+e.Password == "" }

// Check returns an error if a script may not add these to a request.
func (e Extra) Check() error {
	switch {
	case e.Fields.Get("password") != "" && e.Fields.Get("user")+e.Fields.Get("username") != "":
		return wire.Errorf(wire.BadArgument, "user and password are options, not headers").WithHint("Call setHeaders(origin, {}, { user, password }).")
	case e.User+e.Password != "" && e.Fields.Get("Authorization") != "":
		return wire.Errorf(wire.BadArgument, "pass an Authorization header or { user, password }, not both")
	case strings.Contains(e.User, ":"):
		return wire.Errorf(wire.BadArgument, "a user name for HTTP authentication can't contain a colon")
	}
	return e.all().CheckForRequest()
}

// all returns the headers with those of Basic authentication.
func (e Extra) all() Fields {
	if e.User+e.Password == "" {
		return e.Fields
	}
	return e.Fields.With(Fields{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte(e.User+":"+e.Password))})
}

// Names lists the headers without their values.
func (e Extra) Names() string { return strings.Join(slices.Sorted(maps.Keys(e.all())), ", ") }

// ordinary are the headers whose values are never secret.
var ordinary = []string{"accept", "accept-encoding", "accept-language", "cache-control", "content-type", "origin", "referer", "user-agent", "x-forwarded-host"}

// Secrets returns the values to redact. It leaves out short values and plain words, as hiding those would garble pages.
func (e Extra) Secrets() (secrets []string) {
	const shortestPassword, shortestToken, longestWord = 4, 8, 15
	add := func(value string, shortest int) {
		if len(value) > longestWord || len(value) >= shortest && strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) }) {
			secrets = append(secrets, value)
		}
	}
	add(e.Password, shortestPassword)
	for name, value := range e.all() {
		if name = strings.ToLower(name); name == "authorization" {
			// The first word is the scheme.
			add(value[strings.Index(value, " ")+1:], shortestPassword)
		} else if !slices.Contains(ordinary, name) {
			add(value, shortestToken)
		}
	}
	return secrets
}

// ParseOrigin returns the canonical form of an origin that a script gave.
func ParseOrigin(given string) (string, error) {
	u, err := policy.ParseURL(given)
	if err != nil || !weburl.IsWeb(u) || strings.Contains(u.Host, "*") {
		return "", wire.Errorf(wire.BadArgument, "%.100q is not an origin", given).WithHint("Give a scheme and a host, as in https://staging.example.com.")
	}
	origin := policy.Origin(u.String())
	if u.Path != "" && u.Path != "/" || u.RawQuery != "" || u.User != nil {
		return "", wire.Errorf(wire.BadArgument, "headers apply to a whole origin, so leave out the path, query and user").WithHint("Pass %q.", origin)
	}
	return origin, nil
}

// Set contains a space's extra headers by origin. The zero value is empty. It is not safe for concurrent use.
type Set struct {
	byOrigin map[string]Extra
}

// Active reports whether any origin has extra headers.
func (s *Set) Active() bool { return len(s.byOrigin) > 0 }

// Put replaces an origin's headers.
func (s *Set) Put(origin string, extra Extra) error {
	if delete(s.byOrigin, origin); extra.IsEmpty() {
		return nil
	}
	if len(s.byOrigin) >= maxOrigins {
		return wire.Errorf(wire.Limit, "a space can have headers for at most %d origins", maxOrigins).WithHint("setHeaders(origin, {}) removes an origin's.")
	}
	if s.byOrigin == nil {
		s.byOrigin = map[string]Extra{}
	}
	s.byOrigin[origin] = extra
	return nil
}

// For returns the headers to add to a request.
func (s *Set) For(address string) Fields { return s.byOrigin[policy.Origin(address)].all() }

// DropFields removes the headers of a site's origins, and reports whether there were any. It keeps their credentials,
// without which a sign-in page behind HTTP authentication could not be reached.
func (s *Set) DropFields(site string) (dropped bool) {
	for origin, extra := range s.byOrigin {
		if weburl.Site(origin) == site && len(extra.Fields) > 0 {
			extra.Fields, dropped = nil, true
			if s.byOrigin[origin] = extra; extra.IsEmpty() {
				delete(s.byOrigin, origin)
			}
		}
	}
	return dropped
}
