// Package spacelogins records which sites a space is signed in to, and what follows from that:
// when each login expires, whether its cookies may be written back, and which values are secret.
package spacelogins

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/redact"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// State is the login state of one space. The zero value has no logins. It is not safe for concurrent use.
type State struct {
	bySite map[string]*Login
	// scripted is true once code that a script supplied has run in the space's browser context.
	scripted bool
	// hostsBeforeScript contains the hosts that the space's pages reached with a login before that.
	hostsBeforeScript map[string]bool
	// secrets outlive the logins, because a download may still contain them.
	secrets *redact.Set
}

// Login is one site's login in one space.
type Login struct {
	Site string
	// Approved is true if the [logins] rules let the space have it. Lent is true if it is a copy of the user's login.
	Approved, Lent bool
	// FromUserTab is true if only a borrowed tab is signed in, and nothing in the space's own browser context.
	FromUserTab bool
	// Stored contains the cookies as the login store has them. It is nil if new values must not be written back.
	Stored []logins.Cookie
	// Origins contains the origins whose local storage and databases belong to the login.
	Origins map[string]bool
	// Session is the session storage that each new tab gets.
	Session logins.Storage
	// Pending is what has yet to be put into the space's browser context.
	Pending *logins.Login

	// until is zero for a login that lasts as long as the space.
	until time.Time
	timer *time.Timer
	// warnAt is when to warn of the expiry. It is zero once that is done.
	warnAt time.Time
}

// Of returns a site's login, or nil.
func (s *State) Of(site string) *Login { return s.bySite[site] }

// All returns the logins in no particular order.
func (s *State) All() []*Login { return slices.Collect(maps.Values(s.bySite)) }

// Count returns the number of logins.
func (s *State) Count() int { return len(s.bySite) }

// Sites returns the sites of the logins, sorted.
func (s *State) Sites() []string { return slices.Sorted(maps.Keys(s.bySite)) }

// Info describes the logins to a script or a user.
func (s *State) Info() (list []wire.HeldLogin) {
	for _, site := range s.Sites() {
		list = append(list, wire.HeldLogin{Site: site, Until: s.bySite[site].until.UTC().Truncate(time.Second)})
	}
	return list
}

// Secrets returns the values to redact. It is nil for a space that has never had a login.
func (s *State) Secrets() *redact.Set { return s.secrets }

// Bind records that the space's browser context is signed in to a site, and reports whether the site is new.
// The session may no longer be the stored one, so the site's cookies are not written back from then on.
func (s *State) Bind(site string) (login *Login, added bool) {
	if s.bySite == nil {
		s.bySite, s.hostsBeforeScript, s.secrets = map[string]*Login{}, map[string]bool{}, &redact.Set{}
	}
	if added = s.bySite[site] == nil; added {
		s.bySite[site] = &Login{Site: site, Origins: map[string]bool{}}
	}
	login = s.bySite[site]
	login.Stored, login.FromUserTab = nil, false
	return login, added
}

// Lend turns a bound site's login into a loan of the user's login. writeBack allows renewed cookies to be stored.
func (s *State) Lend(lent logins.Login, writeBack bool) {
	login := s.bySite[lent.Site]
	login.Approved, login.Lent, login.Pending = true, true, &lent
	if writeBack {
		login.Stored = lent.Cookies
	}
	login.Session = lent.Session
	for _, origin := range lent.Origins() {
		login.Origins[origin] = true
	}
	s.secrets.AddLogin(lent)
}

// Unbind removes a site's login, and reports whether there was one.
func (s *State) Unbind(site string) bool {
	login := s.bySite[site]
	if login != nil && login.timer != nil {
		login.timer.Stop()
	}
	delete(s.bySite, site)
	return login != nil
}

// ExpireAfter sets the login's expiry, and calls expire at that time in its own goroutine.
func (l *Login) ExpireAfter(duration time.Duration, expire func()) {
	if l.timer != nil {
		l.timer.Stop()
	}
	// Round(0) removes the monotonic clock reading, so that time also passes while the machine sleeps.
	l.until = time.Now().Add(duration).Round(0)
	l.timer, l.warnAt = time.AfterFunc(duration, expire), l.until.Add(-WarningTime(duration))
}

// WarningTime returns how long before its end a loan of that length gets a warning.
func WarningTime(length time.Duration) time.Duration { return min(5*time.Minute, length/4) }

// NeedsWarning reports, once for each expiry, that the login is about to expire.
func (l *Login) NeedsWarning(now time.Time) bool {
	due := !l.warnAt.IsZero() && now.After(l.warnAt) && now.Before(l.until)
	if due {
		l.warnAt = time.Time{}
	}
	return due
}

// TimeLeft returns how long it is until the expiry. It is negative for a login without one.
func (l *Login) TimeLeft() time.Duration { return time.Until(l.until) }

// ExpiredAfter is Expired for when a login's timer has fired. If it fired early, as it does when the clock was set back,
// it is started again. fired may be nil.
func (s *State) ExpiredAfter(fired *Login) []string {
	expired := s.Expired()
	if fired != nil && s.bySite[fired.Site] == fired && !slices.Contains(expired, fired.Site) {
		fired.timer.Reset(fired.TimeLeft())
	}
	return expired
}

// Expired returns the sites whose logins have expired.
func (s *State) Expired() (sites []string) {
	for site, login := range s.bySite {
		if !login.until.IsZero() && login.TimeLeft() <= 0 {
			sites = append(sites, site)
		}
	}
	return sites
}

// Pending returns what has yet to be put into the browser context, for each login that has any.
func (s *State) Pending() map[*Login]*logins.Login {
	var pending map[*Login]*logins.Login
	for _, login := range s.bySite {
		if login.Pending != nil {
			if pending == nil {
				pending = map[*Login]*logins.Login{}
			}
			pending[login] = login.Pending
		}
	}
	return pending
}

// CarryOver returns what each login takes to a new browser context, given the cookies of the old one.
// The logins of the ending sites take nothing. Each origin's storage is empty, for the caller to fill in.
func (s *State) CarryOver(cookies []logins.Cookie, ending []string) map[*Login]*logins.Login {
	carried := map[*Login]*logins.Login{}
	for site, login := range s.bySite {
		if login.Pending != nil || login.FromUserTab || slices.Contains(ending, site) {
			continue
		}
		state := &logins.Login{Site: site, Storage: logins.Storage{}}
		state.Cookies = slices.DeleteFunc(slices.Clone(cookies), func(c logins.Cookie) bool { return c.Site() != site })
		for origin := range login.Origins {
			state.Storage[origin] = map[string]string{}
		}
		carried[login] = state
	}
	return carried
}

// Scripted reports whether code that a script supplied has run in the browser context.
func (s *State) Scripted() bool { return s.scripted }

// MarkScripted records that a script's code is about to run. That code could set cookies, so write-back stops.
func (s *State) MarkScripted() {
	s.scripted = true
	s.StopWritingBack()
}

// ForgetContext records that the browser context has ended, and any script's code with it.
func (s *State) ForgetContext() {
	s.scripted = false
	clear(s.hostsBeforeScript)
}

// NoteHost records a host that the space's pages have loaded from, unless a script's code could have chosen it.
func (s *State) NoteHost(host string) {
	if !s.scripted {
		s.TrustHost(host)
	}
}

// TrustHost records a host that a page has loaded from without the influence of a script's code.
func (s *State) TrustHost(host string) {
	const maxHosts = 10_000
	if len(s.bySite) > 0 && len(s.hostsBeforeScript) < maxHosts {
		s.hostsBeforeScript[host] = true
	}
}

// ReachedWithoutScript reports whether NoteHost or TrustHost has recorded a host.
func (s *State) ReachedWithoutScript(host string) bool { return s.hostsBeforeScript[host] }

// StopWritingBack is called when a new cookie might belong to a session that is not the user's.
func (s *State) StopWritingBack() {
	for _, login := range s.bySite {
		login.Stored = nil
	}
}

// NoteRequest takes a request of one of the space's pages, with its CDP resource type. It records the origins
// that may have local storage, and stops a site's write-back if the request seems to sign in or out.
func (s *State) NoteRequest(method, address, resourceType, body string) {
	if len(s.bySite) == 0 {
		return
	}
	u, err := policy.ParseURL(address)
	if err != nil {
		return
	}
	login := s.bySite[policy.Site(u.Hostname())]
	if login == nil {
		return
	}
	const maxOrigins = 20
	isPage, sends := resourceType == "Document", method != http.MethodGet
	if isPage && len(login.Origins) < maxOrigins {
		login.Origins[u.Scheme+"://"+u.Host] = true
	}
	if (isPage || sends || resourceType == "XHR" || resourceType == "Fetch") && risk.ChangesSession(u, sends, body) {
		login.Stored = nil
	}
}
