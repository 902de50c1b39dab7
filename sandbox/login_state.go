package sandbox

import (
	"slices"
	"sync"

	"run-browser/internal/audit"
	"run-browser/sandbox/internal/redact"
	"run-browser/sandbox/internal/spacelogins"
)

// spaceLogins is the login state of a space. Only the login_*.go files use its fields.
type spaceLogins struct {
	spacelogins.State
	password passwordTraces
	// syncing is locked while the cookies are read and written back.
	syncing sync.Mutex
	// reopen lists the tabs that a new browser context has yet to open.
	reopen []tabToReopen
}

// noteRequestLocked takes a request that one of the space's pages has made.
func (l *spaceLogins) noteRequestLocked(event networkEvent) {
	if l.password.filled {
		l.password.requests[event.RequestID] = true
	}
	l.NoteRequest(event.Request.Method, event.Request.URL, string(event.Type), event.Request.PostData)
}

// bindLoginLocked binds the space to a site that it is signed in to. The site's cookies are not written back from then on.
func (sp *space) bindLoginLocked(site string) *spacelogins.Login {
	login, added := sp.logins.Bind(site)
	if added {
		sp.prepareForLoginLocked(site)
		sp.loginsChangedLocked()
	}
	return login
}

// unbindLoginLocked unbinds the space from a site. It removes nothing from the browser context.
func (sp *space) unbindLoginLocked(site string) {
	if sp.logins.Unbind(site) {
		sp.dropPausedLocked("the loan ended", nil)
		sp.loginsChangedLocked()
	}
}

// dropLoginsLocked ends all logins of a space whose browser context is gone and will not be restored.
func (sp *space) dropLoginsLocked(why string) {
	for _, site := range sp.logins.Sites() {
		sp.unbindLoginLocked(site)
		sp.recordLoginLocked(site, why)
	}
	sp.logins.reopen = nil
}

func (sp *space) loginsChangedLocked() {
	sp.policy.Logins = sp.logins.Sites()
	for _, t := range sp.tabs {
		for id := range t.frames {
			sp.guard.NoteFrame(string(id))
		}
	}
	if r := sp.leaseholder; r != nil {
		r.bindToLocked(sp)
		sp.policy = r.policyInLocked(sp)
	}
	if sp.policy.Rules != nil {
		sp.updateInterceptionLocked()
	}
	sp.saveIfChangedLocked()
	sp.broadcastLocked()
}

// bindToLocked binds the run to the space's logins for the rest of the run, even if it moves to another space.
func (r *Run) bindToLocked(sp *space) {
	for _, site := range sp.logins.Sites() {
		if !slices.Contains(r.bound, site) {
			r.bound = append(r.bound, site)
		}
	}
	for _, secrets := range []*redact.Set{sp.logins.Secrets(), sp.own.Secrets} {
		if secrets != nil && !slices.Contains(r.secrets, secrets) {
			r.secrets = append(r.secrets, secrets)
		}
	}
}

func (sp *space) notifyEachLocked(kind string, notices []string) {
	for _, notice := range notices {
		sp.notifyLocked(kind, "%s", notice)
	}
}

func (sp *space) recordLoginLocked(site, what string) {
	sp.recordLocked(audit.Entry{Kind: audit.KindLogin, Target: site, Detail: what})
}

// willRunScriptCode must be called before a script's own code enters the space's browser context.
func (sp *space) willRunScriptCode() {
	unlock := sp.sandbox.lock()
	first, route, bound := !sp.logins.Scripted(), sp.route, len(sp.policy.Bound) > 0
	sp.logins.MarkScripted()
	unlock()
	if first && bound && route != nil {
		route.Recheck()
	}
}
