package sandbox

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/headers"
	"run-browser/sandbox/internal/mock"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// pausedEvent holds the fields of Fetch.requestPaused that the rules read.
type pausedEvent struct {
	RequestID fetch.RequestID `json:"requestId"`
	// Redirected is the previous hop's id, if this request follows a redirect.
	Redirected fetch.RequestID      `json:"redirectedRequestId"`
	FrameID    string               `json:"frameId"`
	Type       network.ResourceType `json:"resourceType"`
	// NetworkID is the request's id in Network events.
	NetworkID string             `json:"networkId"`
	Request   risk.PausedRequest `json:"request"`
}

// pausedRequest is a request that the browser will not send until we answer.
type pausedRequest struct {
	pausedEvent
	browser *browser
	// session is the id of the session that paused it, which is empty for the browser's own.
	session string
	// space is nil for a request that belongs to no space, and tab is nil for a worker's request.
	space *space
	tab   *tab
	// topLevel is set for a navigation of the tab's main frame.
	topLevel bool
	// oversized is set if the body is too large to read, or the connection may have cut it.
	oversized bool
	// nextCheck is where decideLocked continues after a wait.
	nextCheck int
	// reply is what fulfillMock delivers.
	reply *wire.MockReply
	// addedHeaders are sent along if the request proceeds.
	addedHeaders headers.Fields
}

// requestAction is what becomes of a paused request.
type requestAction int

const (
	// undecided leaves the request to the next check.
	undecided requestAction = iota
	// waiting leaves the request paused, until the check that called waitLocked is done or the user answers.
	waiting
	proceed
	// abort fails the request, and leaves the frame on the page that it has.
	abort
	// block fails the request as an ad blocker would.
	block
	// fulfillEmpty answers with an empty page, without using the network.
	fulfillEmpty
	// fulfillMock answers with a script's reply, without using the network.
	fulfillMock
)

// requestPausedLocked handles Fetch.requestPaused from a tab, a frame, a worker or the browser's own session.
func (b *browser) requestPausedLocked(event cdp.Event) {
	const largestRead = 4 << 20
	r := &pausedRequest{browser: b, session: event.Session, oversized: len(event.Params) > largestRead}
	if cdp.Unmarshal(event.Params, &r.pausedEvent) != nil {
		r.answerLocked(abort)
		return
	}
	r.answerLocked(r.decideLocked())
}

// decideLocked decides on every paused request. The first check that returns an action settles it.
func (r *pausedRequest) decideLocked() requestAction {
	checks := [...]func() requestAction{
		r.findOwnerLocked,
		r.checkEmulationLocked,
		r.checkBorrowedTabLocked,
		r.checkFetchRedirectLocked,
		r.awaitToolNavigationLocked,
		r.checkHostAndMethodLocked,
		r.checkAddressLocked,
		r.applyMockLocked,
		r.applyOfflineLocked,
		r.addHeadersLocked,
		r.checkWriteLocked,
	}
	for r.nextCheck < len(checks) {
		r.nextCheck++
		if action := checks[r.nextCheck-1](); action != undecided {
			return action
		}
	}
	return proceed
}

// answerLocked is the only function that answers a paused request of a space.
func (r *pausedRequest) answerLocked(action requestAction) {
	send := func(method string, params any) { r.browser.conn.Send(r.session, method, params) }
	switch action {
	case proceed:
		if r.space != nil {
			r.space.recordRequestLocked(r.tab, r.Request.Method, r.Request.URL)
		}
		send(fetch.CommandContinueRequest, fetch.ContinueRequestParams{RequestID: r.RequestID, Headers: r.Request.Headers.Override(r.addedHeaders)})
	case fulfillMock:
		send(mock.Command(r.RequestID, r.Request.Headers, r.reply))
	case fulfillEmpty:
		// The icon link keeps the browser from asking for /favicon.ico.
		send(fetch.CommandFulfillRequest, fetch.FulfillRequestParams{
			RequestID: r.RequestID, ResponseCode: http.StatusOK, Body: []byte("<!doctype html><link rel=icon href=data:,>"),
			ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}},
		})
	case abort:
		send(fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: r.RequestID, ErrorReason: network.ErrorReasonAborted})
	case waiting:
	default:
		send(fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: r.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
	}
	if r.space != nil {
		r.space.broadcastLocked()
	}
}

// waitLocked runs a slow check without the mutex. If the check passes, the remaining checks
// run. If it fails, refused runs under the mutex and chooses the action.
func (r *pausedRequest) waitLocked(check func() error, refused func(*wire.Error) requestAction) requestAction {
	go func() {
		err := check()
		defer r.browser.sandbox.lock()()
		switch {
		case r.tab != nil && r.tab.closed != nil:
			r.answerLocked(abort)
		case err != nil:
			r.answerLocked(refused(wire.AsError(err, wire.Denied)))
		default:
			r.answerLocked(r.decideLocked())
		}
	}()
	return waiting
}

// findOwnerLocked finds the space and tab that made the request.
func (r *pausedRequest) findOwnerLocked() requestAction {
	b, frame := r.browser, target.ID(r.FrameID)
	switch s, w := b.sessions[r.session], b.workers[r.session]; {
	case s != nil:
		r.tab = s.tab
	case w != nil:
		r.space = w.space
		return undecided
	case r.session != "" || b.overLimit[frame]:
		// Neither the control tab nor a tab that is being closed may load anything.
		return abort
	default:
		// The browser's own interception comes after a tab's, and matters only for a tab that has had none.
		for _, sp := range b.spaces {
			if t := sp.tabLocked(frame); t != nil && !t.intercepted && r.Type == network.ResourceTypeDocument {
				r.tab = t
			}
		}
		if r.tab == nil {
			return r.checkReleasedLocked()
		}
	}
	r.space, r.topLevel = r.tab.space, r.Type == network.ResourceTypeDocument && frame == r.tab.id
	if r.tab.stub {
		return fulfillEmpty
	}
	r.tab.intercepted = r.tab.intercepted || r.topLevel && r.session != ""
	return undecided
}

// checkEmulationLocked blocks the resource types that emulate() has turned off, except for the user.
func (r *pausedRequest) checkEmulationLocked() requestAction {
	if r.tab != nil && slices.Contains(r.tab.emulation.Block, r.Type) && r.space.takeover == nil {
		return block
	}
	return undecided
}

// checkHostAndMethodLocked applies the policy, and the domains of a running site tool.
func (r *pausedRequest) checkHostAndMethodLocked() requestAction {
	t, address := r.tab, r.Request.URL
	host, decision := r.space.decideURLLocked(r.Request.Method, address, r.topLevel)
	decision = policy.Strictest(r.decideToolDomainLocked(), decision)
	if !r.topLevel {
		if r.space.checkSubresourceLocked(decision, host) != nil {
			return block
		}
		return undecided
	}
	r.space.leaseholder.noteReachedLocked(address)
	t.grants.Hop(address, host, r.Redirected != "")
	if refusal := t.checkNavigationLocked(decision, host, address); refusal != nil {
		return r.failLocked(refusal)
	}
	t.pendingZone, t.main.navigation.Failure = max(t.pendingZone, weburl.ZoneOf(address)), nil
	return undecided
}

// checkAddressLocked looks up the host and checks its addresses, for a request that will not pass the proxy.
func (r *pausedRequest) checkAddressLocked() requestAction {
	if !r.browser.isRemote() && (r.tab == nil || !r.tab.unproxiedLocked()) {
		return undecided
	}
	to, usesNetwork := r.destination()
	if !usesNetwork {
		return undecided
	}
	route := r.space.route
	return r.waitLocked(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		_, err := route.Check(ctx, to)
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			return refusal
		}
		// A name that can't be looked up here is left to the browser, which may know it.
		return nil
	}, r.failLocked)
}

// failLocked returns the action for a refused request, and tells the script of a refused navigation.
func (r *pausedRequest) failLocked(refusal *wire.Error) requestAction {
	if !r.topLevel {
		return block
	}
	r.tab.main.refuseNavigationLocked(refusal)
	if u, ok := weburl.Parse(r.Request.URL); ok && refusal.Code == wire.ApprovalRequired {
		r.space.notifyLocked("ask", "going to %s waits for `browserctl approve %s`", weburl.Host(u), refusal.Ask)
	}
	return abort
}

// destination reports false for a request that stays inside the browser.
func (r *pausedRequest) destination() (egress.Destination, bool) {
	u, err := policy.ParseURL(r.Request.URL)
	if err != nil {
		return egress.Destination{}, false
	}
	to, err := egress.DestinationOf(r.Request.Method, u)
	return to, err == nil
}

// decideURLLocked decides on a page's request by its scheme, host and method.
func (sp *space) decideURLLocked(method, address string, topLevel bool) (host string, decision policy.Decision) {
	u, err := policy.ParseURL(address)
	switch {
	case err != nil:
		return "", policy.Never("a page asked for something that is not a URL")
	case weburl.IsWeb(u):
	case u.Scheme == "blob" || u.Scheme == "data" || !topLevel && u.Scheme != "file":
		// These never leave the browser. Its PDF viewer loads its own parts this way.
		return "", allow
	default:
		return u.Scheme + ":", policy.Never("a page may not open a %s: URL", u.Scheme)
	}
	purpose := policy.Subresource
	if topLevel {
		purpose = policy.Navigation
	}
	to := egress.Destination{Host: u.Hostname(), Port: policy.Port(u)}
	return weburl.Host(u), policy.Strictest(sp.decideHostLocked(to, purpose), sp.decideMethodLocked(method, u))
}
