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

// intercept pauses only what the proxy can't judge inside TLS, as each pause
// costs a round trip: documents, and in read-only mode every request. Until the
// context has the proxy's credentials any request may be asked for them.
func (s *session) intercept() *cdp.Pending {
	s.interceptsAll = s.tab.interceptsAll()
	if s.tab.unproxied() {
		// What a service worker answers or fetches would pass unseen.
		command(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	}
	patterns := []*fetch.RequestPattern{{URLPattern: "*"}}
	if !s.interceptsAll {
		patterns = []*fetch.RequestPattern{{URLPattern: "*", ResourceType: network.ResourceTypeDocument}}
		for _, blocked := range s.tab.emulation.Block {
			patterns = append(patterns, &fetch.RequestPattern{URLPattern: "*", ResourceType: blocked})
		}
	}
	return command(s, fetch.Enable, fetch.EnableParams{Patterns: patterns, HandleAuthRequests: new(true)})
}

func (t *tab) interceptsAll() bool {
	sp := t.space
	return t.unproxied() || len(t.fetches) > 0 || sp.confined().scripted != nil || !sp.network.authenticated || sp.policy.Mode() == policy.ReadOnly
}

// updateInterception returns the commands that bring it in line with the policy.
func (sp *space) updateInterception() (updates []*cdp.Pending) {
	for _, t := range sp.tabs {
		for _, s := range t.sessions {
			if s.interceptsAll != t.interceptsAll() {
				updates = append(updates, s.intercept())
			}
		}
	}
	sp.cutSockets()
	return append(updates, sp.updateWorkers()...)
}

// applyPolicy makes the space's open pages and connections obey its new holder's policy.
func (sp *space) applyPolicy(ctx context.Context) {
	// A page that doesn't answer in this time sends nothing either, and gets the update first when it wakes.
	const patience = time.Second
	unlock := sp.sandbox.lock()
	updates, route := sp.updateInterception(), sp.route
	unlock()
	if route != nil {
		route.Recheck()
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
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

func (s *session) requestPaused(paused pausedRequest) {
	t, sp := s.tab, s.tab.space
	fail := func(reason network.ErrorReason) {
		command(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: reason})
	}
	if t.stub {
		s.answerStub(paused.RequestID)
		return
	}
	if slices.Contains(t.emulation.Block, paused.Type) && sp.control == nil {
		fail(network.ErrorReasonBlockedByClient)
		return
	}
	topLevel := paused.Type == network.ResourceTypeDocument && paused.FrameID == string(t.id)
	t.intercepted = t.intercepted || topLevel && s.id != ""
	if s.lentDocumentPaused(paused, topLevel) || s.fetchHopPaused(paused) {
		return
	}
	host, decision := sp.judgeRequest(paused.Request.Method, paused.Request.URL, topLevel)
	layered, waits := s.judgePaused(paused, topLevel)
	if waits {
		return
	}
	decision = policy.Strictest(layered, decision)
	var refusal *wire.Error
	if topLevel {
		if paused.Redirected == "" {
			t.admission.begin()
		}
		t.admission.address, t.admission.goal = paused.Request.URL, host
		refusal = t.admit(decision, paused.Request.URL)
	}
	switch {
	case topLevel && refusal == nil:
		t.heading, t.main.navigation.failure = max(t.heading, placeOf(paused.Request.URL)), nil
		fallthrough
	case !topLevel && (decision.Allowed() || sp.granted(decision)):
		s.proceed(paused, topLevel)
		return
	case topLevel:
		t.main.refuseNavigation(refusal)
		if refusal.Code == wire.ApprovalRequired {
			sp.notify("ask", "going to %s waits for `browserctl approve %s`", host, refusal.Ask)
		}
		// Unlike any other failure, this leaves the tab on the page that it has.
		fail(network.ErrorReasonAborted)
	default:
		fail(network.ErrorReasonBlockedByClient)
	}
	sp.blocked(host, decision)
}

func (sp *space) judgeRequest(method, address string, topLevel bool) (host string, decision policy.Decision) {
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
	return hostAndPort(to.Host, to.Port), policy.Strictest(sp.judge(to, purpose), sp.judgeMethod(method, u))
}

// authRequired gives the proxy its credentials, which the context then keeps.
// A site's own challenge is declined, so that its 401 page shows, unless a person can answer it.
func (s *session) authRequired(event struct {
	RequestID fetch.RequestID     `json:"requestId"`
	Challenge fetch.AuthChallenge `json:"authChallenge"`
},
) {
	sp := s.tab.space
	answer := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
	switch byProxy := event.Challenge.Source == fetch.AuthChallengeSourceProxy; {
	case byProxy && s.tab.unproxied():
		// That is the browser's own proxy, and none of our business.
		answer.Response = fetch.AuthChallengeResponseResponseDefault
	case !byProxy && sp.control != nil && sp.onDesktop():
		answer.Response = fetch.AuthChallengeResponseResponseDefault
	case byProxy && event.Challenge.Realm == egress.Realm:
		answer.Response = fetch.AuthChallengeResponseResponseProvideCredentials
		answer.Username, answer.Password = sp.route.Credentials()
		sp.network.authenticated = true
	}
	command(s, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: event.RequestID, AuthChallengeResponse: answer})
	sp.updateInterception()
}
