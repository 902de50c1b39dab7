package sandbox

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/policy"
)

// This file chooses which requests the browser pauses. Each pause costs a round trip, so by
// default only documents are paused, and the proxy checks the host of every other request.

// interception says which requests a session pauses.
type interception int

const (
	pauseDocuments interception = iota + 1
	// pauseWrites adds the types of request that can have a body. XHR includes fetch.
	pauseWrites
	pauseAll
)

func (i interception) patterns(also ...network.ResourceType) (patterns []*fetch.RequestPattern) {
	if i == pauseAll {
		return []*fetch.RequestPattern{{URLPattern: "*"}}
	}
	types := append([]network.ResourceType{network.ResourceTypeDocument}, also...)
	if i == pauseWrites {
		types = append(types, network.ResourceTypeXHR, network.ResourceTypePing, network.ResourceTypeCSPViolationReport, network.ResourceTypeOther)
	}
	for _, paused := range types {
		patterns = append(patterns, &fetch.RequestPattern{URLPattern: "*", ResourceType: paused})
	}
	return patterns
}

// interceptionLocked returns what the space's sessions pause. all says that a rule needs to see every request.
func (sp *space) interceptionLocked(all bool) interception {
	switch {
	case all:
		return pauseAll
	case sp.policy.GuardsRequests():
		return pauseWrites
	}
	return pauseDocuments
}

// interceptLocked sets which of the session's requests are paused.
func (s *session) interceptLocked() *cdp.Pending {
	s.interception = s.tab.space.interceptionLocked(s.tab.interceptsAllLocked())
	s.browser.guardAtBrowserLevelLocked()
	if s.tab.unproxiedLocked() {
		// Requests that a service worker answers or makes would not be paused.
		sendInternal(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	}
	s.updateCacheLocked()
	params := fetch.EnableParams{Patterns: s.interception.patterns(s.tab.emulation.Block...), HandleAuthRequests: new(true)}
	return sendWithRetryLocked(s, fetch.Enable, params, func() { s.interceptLocked() })
}

// interceptsAllLocked reports whether a rule needs something that the proxy can't see, such as a method inside TLS.
// Every request is also paused until the context has the proxy's credentials, as any may be challenged for them.
func (t *tab) interceptsAllLocked() bool {
	sp := t.space
	return sp.changesRequestsLocked() || t.emulation.Offline || t.unproxiedLocked() || len(t.fetches) > 0 || sp.toolScopeLocked().AnyScripted() || !sp.network.authenticated || sp.policy.Mode() == policy.ReadOnly
}

// updateInterceptionLocked adjusts interception to the current policy, and returns the commands that it sent.
func (sp *space) updateInterceptionLocked() (updates []*cdp.Pending) {
	for _, t := range sp.tabs {
		for _, s := range t.sessions {
			if s.interception != sp.interceptionLocked(t.interceptsAllLocked()) || s.uncached != t.space.mocks.Active() {
				updates = append(updates, s.interceptLocked())
			}
		}
	}
	if sp.browser != nil {
		sp.browser.guardAtBrowserLevelLocked()
	}
	sp.cutSocketsLocked()
	return append(updates, sp.updateWorkersLocked()...)
}

// awaitInterception waits briefly for the commands of updateInterceptionLocked. A page that is
// too busy to answer sends no requests either, and it gets the update before any later command.
func awaitInterception(ctx context.Context, updates []*cdp.Pending) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	cdp.WaitAll(ctx, updates...)
}

// applyPolicy makes the space's open pages and connections obey its current policy.
func (sp *space) applyPolicy(ctx context.Context) {
	unlock := sp.sandbox.lock()
	updates, route := sp.updateInterceptionLocked(), sp.route
	unlock()
	if route != nil {
		route.Recheck()
	}
	awaitInterception(ctx, updates)
}

// interceptAtBrowserLevelLocked must be called before input that could follow a link with a modifier
// or the middle button. The browser does not pause such a tab for us, so its first navigation and
// redirects are seen only by the browser's own session. Each document is then paused twice, so
// this stays off until it is needed.
func (b *browser) interceptAtBrowserLevelLocked() {
	b.setInterceptionLocked(max(b.interception, pauseDocuments))
}

// guardAtBrowserLevelLocked has the browser's own session pause writes while any space has a login, for checkReleasedLocked.
func (b *browser) guardAtBrowserLevelLocked() {
	wanted := min(b.interception, pauseDocuments)
	for _, sp := range b.spaces {
		if sp.policy.GuardsRequests() {
			wanted = pauseWrites
		}
	}
	b.setInterceptionLocked(wanted)
}

func (b *browser) setInterceptionLocked(wanted interception) {
	// In an attached browser it would pause the user's own pages.
	if wanted != b.interception && b.attachment == nil {
		b.interception = wanted
		b.conn.Send("", fetch.CommandEnable, fetch.EnableParams{Patterns: wanted.patterns()})
	}
}

// restrictsNavigationLocked reports whether the run has rules for navigations that the proxy can't apply.
func (r *Run) restrictsNavigationLocked() bool { return len(r.bound) > 0 || r.toolScope.Active() }

// authRequiredLocked gives our proxy its credentials, which the context then remembers. It
// cancels a site's own challenge, so that the 401 page shows, unless the user can answer it.
func (s *session) authRequiredLocked(event struct {
	RequestID fetch.RequestID     `json:"requestId"`
	Challenge fetch.AuthChallenge `json:"authChallenge"`
},
) {
	sp := s.tab.space
	answer := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
	switch byProxy := event.Challenge.Source == fetch.AuthChallengeSourceProxy; {
	case byProxy && s.tab.unproxiedLocked():
		// The challenge is from the browser's own proxy, not ours.
		answer.Response = fetch.AuthChallengeResponseResponseDefault
	case !byProxy && s.promptInPanelLocked(event.RequestID, event.Challenge):
		return
	case !byProxy && sp.takeover != nil:
		answer.Response = fetch.AuthChallengeResponseResponseDefault
	case byProxy && event.Challenge.Realm == egress.Realm:
		answer.Response = fetch.AuthChallengeResponseResponseProvideCredentials
		answer.Username, answer.Password = sp.route.Credentials()
		sp.network.authenticated = true
	}
	sendInternal(s, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: event.RequestID, AuthChallengeResponse: answer})
	sp.updateInterceptionLocked()
}
