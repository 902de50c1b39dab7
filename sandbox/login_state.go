package sandbox

import (
	"maps"
	"slices"
	"sync"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/redact"
)

// spaceLogins is what a space holds of the user's logins, and what follows from that.
type spaceLogins struct {
	bySite map[string]*siteLogin
	// scripted says that script-supplied code has run in the space's context, and
	// seen holds the hosts that it had reached with a login before that.
	scripted          bool
	hostsBeforeScript map[string]bool
	// secrets outlive the logins, as a download may hold them.
	secrets  *redact.Set
	password passwordTraces
	// syncing is held while its cookies are read and written back.
	syncing sync.Mutex
	// reopen holds the tabs that a fresh context is yet to get.
	reopen []tabToReopen
}

// siteLogin is one site's login in one space.
type siteLogin struct {
	site string
	// approved says that [logins] let the space have it, and lent that it is a copy of the user's.
	approved, lent bool
	// fromUserTab says that only a borrowed tab is signed in, and nothing in the space's context.
	fromUserTab bool
	// until is zero for a login that lasts as long as the space.
	until time.Time
	timer *time.Timer
	// stored holds the cookies as our store has them, for as long as new values may be written back.
	stored []logins.Cookie
	// origins are those whose local storage belongs to it.
	origins map[string]bool
	// pending is yet to be put into the space's context.
	pending *logins.Login
}

func (l *spaceLogins) sitesLocked() []string { return slices.Sorted(maps.Keys(l.bySite)) }

func (l *spaceLogins) infoLocked() (list []wire.HeldLogin) {
	for _, site := range l.sitesLocked() {
		list = append(list, wire.HeldLogin{Site: site, Until: l.bySite[site].until.UTC().Truncate(time.Second)})
	}
	return list
}

// bindLoginLocked binds the space to a site that it is signed in to by other means
// than a loan. Nothing of that site is written back from then on. Like all that
// doesn't take a context here, it needs the lock.
func (sp *space) bindLoginLocked(site string) *siteLogin {
	l := &sp.logins
	held := l.bySite[site]
	if held == nil {
		if l.bySite == nil {
			l.bySite, l.hostsBeforeScript, l.secrets = map[string]*siteLogin{}, map[string]bool{}, &redact.Set{}
		}
		held = &siteLogin{site: site, origins: map[string]bool{}}
		l.bySite[site] = held
		sp.loginsChangedLocked()
	}
	held.stored, held.fromUserTab = nil, false
	return held
}

// unbindLoginLocked unbinds the space from a site, and removes nothing from its context.
func (sp *space) unbindLoginLocked(site string) {
	if held := sp.logins.bySite[site]; held != nil {
		if held.timer != nil {
			held.timer.Stop()
		}
		delete(sp.logins.bySite, site)
		sp.loginsChangedLocked()
	}
}

// dropLoginsLocked serves a space whose context is gone for good.
func (sp *space) dropLoginsLocked(why string) {
	for _, site := range sp.logins.sitesLocked() {
		sp.unbindLoginLocked(site)
		sp.recordLoginLocked(site, why)
	}
	sp.logins.reopen = nil
}

func (sp *space) loginsChangedLocked() {
	sp.policy.Logins = sp.logins.sitesLocked()
	if r := sp.lessee; r != nil {
		r.bindToLocked(sp)
		sp.policy = r.policyInLocked(sp)
	}
	if sp.policy.Rules != nil {
		sp.updateInterceptionLocked()
	}
	sp.broadcastLocked()
}

// bindToLocked binds the run to the space's logins for good, in whatever space it goes on.
func (r *Run) bindToLocked(sp *space) {
	for site := range sp.logins.bySite {
		if !slices.Contains(r.bound, site) {
			r.bound = append(r.bound, site)
		}
	}
	if secrets := sp.logins.secrets; secrets != nil && !slices.Contains(r.secrets, secrets) {
		r.secrets = append(r.secrets, secrets)
	}
}

func (sp *space) recordLoginLocked(site, what string) {
	sp.recordLocked(audit.Entry{Kind: audit.KindLogin, Target: site, Detail: what})
}

// noteHostLocked notes a host that the space's own pages have loaded from.
func (l *spaceLogins) noteHostLocked(host string) {
	const maxHosts = 10_000
	if len(l.bySite) > 0 && !l.scripted && len(l.hostsBeforeScript) < maxHosts {
		l.hostsBeforeScript[host] = true
	}
}

// willRunScriptCode comes before a script's own code enters the space's context.
func (sp *space) willRunScriptCode() {
	unlock := sp.sandbox.lock()
	first, route, bound := !sp.logins.scripted, sp.route, len(sp.policy.Bound) > 0
	sp.logins.scripted = true
	sp.logins.stopWritingBackLocked()
	unlock()
	if first && bound && route != nil {
		route.Recheck()
	}
}
