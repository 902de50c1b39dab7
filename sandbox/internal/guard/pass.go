package guard

import (
	"net/url"
	"strings"
	"time"
)

// pass lets the requests of a step through that the user has already approved, so that one step needs one approval.
// The zero value lets nothing through.
type pass struct {
	until time.Time
	// once limits the pass to one request, and address, if set, to that URL.
	once    bool
	address string
}

// passLifetime is how long after a step its requests may begin.
const passLifetime = 10 * time.Second

// AllowURL lets one request to an address through, which the user has just approved.
func (s *State) AllowURL(u *url.URL) {
	address, _, _ := strings.Cut(u.String(), "#")
	s.pass = pass{until: time.Now().Add(passLifetime), once: true, address: address}
}

// EndPass makes the next requests need their own approval, whatever the user has approved before.
func (s *State) EndPass() { s.pass = pass{} }

// renew restarts the time of a pass that isn't used up, when the dialog of its step is accepted.
func (p *pass) renew() {
	if !p.until.IsZero() {
		p.until = time.Now().Add(passLifetime)
	}
}

// use reports whether the pass covers a request.
func (p *pass) use(r Request) bool {
	if time.Now().After(p.until) || p.address != "" && p.address != r.URL {
		return false
	}
	// After its first request, a step has only a moment for those that belong with it.
	const rest = 2 * time.Second
	if p.once {
		*p = pass{}
	} else if time.Until(p.until) > rest {
		p.until = time.Now().Add(rest)
	}
	return true
}
