package sandbox

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/policy"
)

// interceptLocked pauses only what the proxy can't judge inside TLS, as each pause
// costs a round trip: documents, and in read-only mode every request. Until the
// context has the proxy's credentials any request may be asked for them.
func (s *session) interceptLocked() *cdp.Pending {
	s.interceptsAll = s.tab.interceptsAllLocked()
	if s.tab.unproxiedLocked() {
		// What a service worker answers or fetches would pass unseen.
		sendInternal(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	}
	patterns := []*fetch.RequestPattern{{URLPattern: "*"}}
	if !s.interceptsAll {
		patterns = []*fetch.RequestPattern{{URLPattern: "*", ResourceType: network.ResourceTypeDocument}}
		for _, blocked := range s.tab.emulation.Block {
			patterns = append(patterns, &fetch.RequestPattern{URLPattern: "*", ResourceType: blocked})
		}
	}
	return sendInternal(s, fetch.Enable, fetch.EnableParams{Patterns: patterns, HandleAuthRequests: new(true)})
}

func (t *tab) interceptsAllLocked() bool {
	sp := t.space
	return t.unproxiedLocked() || len(t.fetches) > 0 || sp.toolScopeLocked().scripted != nil || !sp.network.authenticated || sp.policy.Mode() == policy.ReadOnly
}

// updateInterceptionLocked returns the commands that bring it in line with the policy.
func (sp *space) updateInterceptionLocked() (updates []*cdp.Pending) {
	for _, t := range sp.tabs {
		for _, s := range t.sessions {
			if s.interceptsAll != t.interceptsAllLocked() {
				updates = append(updates, s.interceptLocked())
			}
		}
	}
	sp.cutSocketsLocked()
	return append(updates, sp.updateWorkersLocked()...)
}

// applyPolicy makes the space's open pages and connections obey its new holder's policy.
func (sp *space) applyPolicy(ctx context.Context) {
	// A page that doesn't answer in this time sends nothing either, and gets the update first when it wakes.
	const maxWait = time.Second
	unlock := sp.sandbox.lock()
	updates, route := sp.updateInterceptionLocked(), sp.route
	unlock()
	if route != nil {
		route.Recheck()
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for _, update := range updates {
		_ = update.Wait(ctx, nil)
	}
}

type pausedRequest struct {
	RequestID fetch.RequestID `json:"requestId"`
	// Redirected is set at each later hop.
	Redirected fetch.RequestID      `json:"redirectedRequestId"`
	FrameID    string               `json:"frameId"`
	Type       network.ResourceType `json:"resourceType"`
	Request    struct {
		URL    string `json:"url"`
		Method string `json:"method"`
	} `json:"request"`
}

func (s *session) requestPausedLocked(paused pausedRequest) {
	t, sp := s.tab, s.tab.space
	fail := func(reason network.ErrorReason) {
		sendInternal(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: reason})
	}
	if t.stub {
		s.answerStubLocked(paused.RequestID)
		return
	}
	if slices.Contains(t.emulation.Block, paused.Type) && sp.takeover == nil {
		fail(network.ErrorReasonBlockedByClient)
		return
	}
	topLevel := paused.Type == network.ResourceTypeDocument && paused.FrameID == string(t.id)
	t.intercepted = t.intercepted || topLevel && s.id != ""
	if s.borrowedDocumentPausedLocked(paused, topLevel) || s.fetchHopPausedLocked(paused) {
		return
	}
	host, decision := sp.decideURLLocked(paused.Request.Method, paused.Request.URL, topLevel)
	layered, waits := s.decideToolRequestLocked(paused, topLevel)
	if waits {
		return
	}
	decision = policy.Strictest(layered, decision)
	var refusal *wire.Error
	if topLevel {
		if paused.Redirected == "" {
			t.admission.beginLocked()
		}
		t.admission.address, t.admission.goal = paused.Request.URL, host
		refusal = t.admitLocked(decision, paused.Request.URL)
	}
	switch {
	case topLevel && refusal == nil:
		t.pendingZone, t.main.navigation.failure = max(t.pendingZone, zoneOf(paused.Request.URL)), nil
		fallthrough
	case !topLevel && (decision.Allowed() || sp.grantedLocked(decision)):
		s.proceedLocked(paused, topLevel)
		return
	case topLevel:
		t.main.refuseNavigationLocked(refusal)
		if refusal.Code == wire.ApprovalRequired {
			sp.notifyLocked("ask", "going to %s waits for `browserctl approve %s`", host, refusal.Ask)
		}
		// Unlike any other failure, this leaves the tab on the page that it has.
		fail(network.ErrorReasonAborted)
	default:
		fail(network.ErrorReasonBlockedByClient)
	}
	sp.blockedLocked(host, decision)
}

func (sp *space) decideURLLocked(method, address string, topLevel bool) (host string, decision policy.Decision) {
	u, err := policy.ParseURL(address)
	if err != nil {
		return "", policy.Never("a page asked for something that is not a URL")
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		if u.Scheme == "blob" || u.Scheme == "data" || !topLevel && u.Scheme != "file" {
			// These never leave the browser, whose PDF viewer loads its own parts so.
			return "", policy.Strictest()
		}
		return u.Scheme + ":", policy.Never("a page may not open a %s: URL", u.Scheme)
	}
	purpose := policy.Subresource
	if topLevel {
		purpose = policy.Navigation
	}
	to := egress.Destination{Host: u.Hostname(), Port: policy.Port(u)}
	return hostAndPort(to.Host, to.Port), policy.Strictest(sp.decideHostLocked(to, purpose), sp.decideMethodLocked(method, u))
}

// authRequiredLocked gives the proxy its credentials, which the context then keeps.
// A site's own challenge is declined, so that its 401 page shows, unless a person can answer it.
func (s *session) authRequiredLocked(event struct {
	RequestID fetch.RequestID     `json:"requestId"`
	Challenge fetch.AuthChallenge `json:"authChallenge"`
},
) {
	sp := s.tab.space
	answer := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
	switch byProxy := event.Challenge.Source == fetch.AuthChallengeSourceProxy; {
	case byProxy && s.tab.unproxiedLocked():
		// That is the browser's own proxy, and none of our business.
		answer.Response = fetch.AuthChallengeResponseResponseDefault
	case !byProxy && sp.takeover != nil && sp.onDesktopLocked():
		answer.Response = fetch.AuthChallengeResponseResponseDefault
	case byProxy && event.Challenge.Realm == egress.Realm:
		answer.Response = fetch.AuthChallengeResponseResponseProvideCredentials
		answer.Username, answer.Password = sp.route.Credentials()
		sp.network.authenticated = true
	}
	sendInternal(s, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: event.RequestID, AuthChallengeResponse: answer})
	sp.updateInterceptionLocked()
}
