package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// maxHeld limits the requests of a space that wait for approval. One more drops the oldest.
const maxHeld = 20

// heldRequest is a request that stays paused in the browser until the user answers. Only reviewHeldLocked sends one.
type heldRequest struct {
	*pausedRequest
	decision policy.Decision
	refusal  *wire.Error
	// frame made the request while it showed the page of that loader. A worker's request counts as the current tab's.
	frame  *frame
	loader proto.LoaderID
	// number is the space's count of pauses when the page last made the request, and reported is set once the script knows of it.
	number   int
	reported bool
}

func digest(parts ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, parts...))) }

// holdLocked opens an approval request for a paused request.
func (r *pausedRequest) holdLocked(a *risk.Assessment, decision policy.Decision) requestAction {
	sp, g, t := r.space, &r.space.guard, cmp.Or(r.tab, r.space.current)
	if t == nil {
		return r.failLocked(sp.sandbox.refuseLocked(attempt{space: sp, host: policy.Origin(r.Request.URL), subresource: true}, decision))
	}
	sp.reviewHeldLocked()
	subject := Subject{Origin: policy.Origin(r.Request.URL), Tab: Tab{tab: t}, review: sp.reviewOfLocked(a), values: digest(sp.id, r.Request.URL, a.Fields, a.Body())}
	if step := t.risk.last; step.document == t.main.document {
		subject.Role, subject.Name, subject.review.Key, subject.review.Question = step.role, step.name, step.key, step.question
	}
	subject.review.Paused, subject.review.Kind = true, sp.logins.Secrets().Text(a.Pattern())
	refusal := sp.sandbox.refuseLocked(attempt{Subject: subject, space: sp}, decision)
	g.pauses++
	if g.paused != nil {
		close(g.paused)
		g.paused = nil
	}
	// The same request is already waiting, and its approval must send only one.
	if i := slices.IndexFunc(g.held, func(h *heldRequest) bool { return h.refusal.Ask == refusal.Ask }); i >= 0 {
		g.held[i].number = g.pauses
		return abort
	}
	f := cmp.Or(t.frames[proto.FrameID(r.FrameID)], t.main)
	h := &heldRequest{pausedRequest: r, decision: decision, refusal: refusal, frame: f, loader: f.navigation.Loader, number: g.pauses}
	g.held = append(g.held, h)
	sp.dropHeldLocked("too many were waiting", func(other *heldRequest) bool { return len(g.held) > maxHeld && other == g.held[0] })
	go h.dropAtExpiry()
	return waiting
}

// dropAtExpiry returns once the request's approval request is no longer open. Nothing announces an expiry.
func (h *heldRequest) dropAtExpiry() {
	s := h.space.sandbox
	for {
		unlock := s.lock()
		open, changed := s.approvals.IsOpen(h.refusal.Ask), s.approvals.Changed()
		h.space.reviewHeldLocked()
		if unlock(); !open {
			return
		}
		select {
		case <-changed:
		case <-time.After(time.Minute):
		}
	}
}

// isAbandonedLocked reports whether the request's page has gone, or has given up on it.
func (h *heldRequest) isAbandonedLocked() bool {
	f, t := h.frame, h.frame.tab
	switch {
	case h.session != "" && h.browser.sessions[h.session] == nil && h.browser.workers[h.session] == nil:
	case t.frames[f.id] != f || f.crashed || t.logs.Request(h.NetworkID).Error != "":
	case h.Type == network.ResourceTypeDocument:
		return h.NetworkID != "" && f.navigation.Pending != "" && string(f.navigation.Pending) != h.NetworkID
	default:
		return f.navigation.Loader != h.loader
	}
	return true
}

// reviewHeldLocked sends the held requests that the user has approved, and drops those that can no longer be.
func (sp *space) reviewHeldLocked() {
	book := &sp.sandbox.approvals
	sp.dropHeldLocked("its page was left, or gave up on it", (*heldRequest).isAbandonedLocked)
	for _, h := range slices.Clone(sp.guard.held) {
		if book.Approved(h.refusal.Ask) || book.IsOpen(h.refusal.Ask) && book.HasStandingGrant(sp.requester, h.decision) {
			book.Close(h.refusal.Ask, "")
			sp.guard.held, sp.guard.sent = without(sp.guard.held, h), h
			h.clearLocked(true)
			h.answerLocked(proceed)
		}
	}
	sp.dropHeldLocked("it was denied or has expired", func(h *heldRequest) bool { return !book.IsOpen(h.refusal.Ask) })
}

// dropHeldLocked fails the held requests that match, or all of them if matches is nil. It must be called before a session
// ends, because the browser then releases what the session has paused.
func (sp *space) dropHeldLocked(why string, matches func(*heldRequest) bool) {
	for _, h := range slices.Clone(sp.guard.held) {
		if matches != nil && !matches(h) {
			continue
		}
		if sp.sandbox.approvals.IsOpen(h.refusal.Ask) {
			sp.notifyLocked("ask", "the paused request of %s was dropped unsent, because %s", h.refusal.Ask, why)
		}
		sp.guard.held = without(sp.guard.held, h)
		sp.sandbox.approvals.Close(h.refusal.Ask, why)
		h.answerLocked(abort)
	}
}

func (t *tab) dropHeldLocked(why string) {
	t.space.dropHeldLocked(why, func(h *heldRequest) bool { return h.frame.tab == t })
}

// heldSinceLocked returns the error for the first held request that a page has made since that count of pauses, or nil.
func (sp *space) heldSinceLocked(pauses int) *wire.Error {
	for _, h := range sp.guard.held {
		if h.number > pauses {
			h.reported = true
			return h.refusal
		}
	}
	return nil
}

// heldNavigationLocked returns an error if the tab's navigation is held. The browser delivers no command to the page meanwhile.
func (t *tab) heldNavigationLocked() error {
	for _, h := range t.space.guard.held {
		f := h.frame
		viaWorker := h.tab == nil && f.navigation.Pending != "" && t.logs.Request(string(f.navigation.Pending)).URL == h.Request.URL
		if f.tab == t && (viaWorker || h.Type == network.ResourceTypeDocument && (f == t.main || f.session != nil && f.session.root == f)) {
			h.reported = true
			return h.refusal
		}
	}
	return nil
}

// nextPauseLocked returns a channel that is closed when a request is next held.
func (g *guardState) nextPauseLocked() <-chan struct{} {
	if g.paused == nil {
		g.paused = make(chan struct{})
	}
	return g.paused
}

// reportHeld returns the error for a request that was held after the call began to act. Other held requests get a notice.
func (r *Run) reportHeld(call *Trace) (refusal *wire.Error) {
	defer r.lock()()
	sp := r.leasedSpaceLocked()
	if sp == nil {
		return nil
	}
	if call.actedIn == sp {
		refusal = sp.heldSinceLocked(call.pauses)
	}
	for _, h := range sp.guard.held {
		if !h.reported {
			h.reported = true
			sp.notifyLocked("ask", "%s; it is paused until `browserctl approve %s`", h.decision.Reason, h.refusal.Ask)
		}
	}
	return refusal
}

// awaitSent waits for the answer to the request that an approval has just sent, and for the page that follows.
func (r *Run) awaitSent(ctx context.Context, id string) {
	const maxWait = 15 * time.Second
	unlock := r.lock()
	var h *heldRequest
	for _, sp := range r.sandbox.spaces {
		if sent := sp.guard.sent; sent != nil && sent.refusal.Ask == id {
			h = sent
		}
	}
	if unlock(); h == nil {
		return
	}
	t, n := h.frame.tab, &h.frame.navigation
	_, _ = h.space.awaitFor(ctx, maxWait, func() bool {
		// The end of a response is reported only once the page has read it.
		answered := t.logs.InFlight()[h.NetworkID] == nil || t.logs.Request(h.NetworkID).Status != 0
		return t.closed != nil || t.dialog != nil || t.heldNavigationLocked() != nil || t.frames[h.frame.id] != h.frame ||
			answered && !n.InProgress() && (n.Parsed || h.frame != t.main)
	})
}

// disconnectLogins takes the spaces with logins off the network. A browser that exits releases its paused requests.
func (s *Sandbox) disconnectLogins() {
	unlock := s.lock()
	var closers []func()
	for _, sp := range s.spaces {
		if sp.dropHeldLocked("the daemon stopped", nil); sp.route != nil && sp.policy.GuardsRequests() {
			closers = append(closers, sp.route.Close)
		}
	}
	unlock()
	for _, disconnect := range closers {
		disconnect()
	}
}

// checkHeldLocked refuses a command that would wait behind a held navigation, and lets a later pause end the wait for its reply.
func (o *outgoing) checkHeldLocked(reply *Reply) error {
	t, g := o.tab.tab, &o.tab.tab.space.guard
	switch {
	case o.Class == policy.Navigate && o.InBrowser:
		t.dropHeldLocked("its page was left")
	case o.InBrowser || o.Class == policy.Input:
		return nil
	}
	if t.space.logins.Count() > 0 {
		reply.paused = g.nextPauseLocked()
	}
	// A script's code, or its fetch, may be waiting for a request that its call has caused.
	if call := traceOf(o.ctx); call != nil && call.actedIn == t.space && (o.Class == policy.Script || len(t.fetches) > 0) {
		reply.pauses, reply.mayFetch = call.pauses, true
		if refusal := t.space.heldSinceLocked(call.pauses); refusal != nil {
			return refusal
		}
	}
	return t.heldNavigationLocked()
}

// heldError returns an error if the reply may be waiting for a held request, and otherwise the channel for the next pause.
func (r Reply) heldError() (<-chan struct{}, error) {
	defer r.tab.run.lock()()
	t := r.tab.tab
	if r.mayFetch {
		if refusal := t.space.heldSinceLocked(r.pauses); refusal != nil {
			return nil, refusal
		}
	}
	return t.space.guard.nextPauseLocked(), t.heldNavigationLocked()
}
