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

// maxPaused limits the requests of a space that wait for approval. One more drops the oldest.
const maxPaused = 20

// pausedWrite is a request that stays paused in the browser until the user answers. Only reviewPausedLocked sends one.
type pausedWrite struct {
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

// pauseForApprovalLocked opens an approval request for a paused request.
func (r *pausedRequest) pauseForApprovalLocked(a *risk.Assessment, decision policy.Decision) requestAction {
	sp, g, t := r.space, &r.space.guard, cmp.Or(r.tab, r.space.current)
	if t == nil {
		return r.failLocked(sp.sandbox.refuseLocked(attempt{space: sp, host: policy.Origin(r.Request.URL), subresource: true}, decision))
	}
	sp.reviewPausedLocked()
	subject := Subject{Origin: policy.Origin(r.Request.URL), Tab: Tab{tab: t}, review: sp.reviewOfLocked(a), values: digest(sp.id, r.Request.URL, a.Fields, a.Body())}
	if step := t.risk.last; step.document == t.main.document {
		subject.Role, subject.Name, subject.review.Key, subject.review.Question = step.role, step.name, step.key, step.question
	}
	subject.review.Paused, subject.review.Kind = true, sp.logins.Secrets().Text(a.Pattern())
	refusal := sp.sandbox.refuseLocked(attempt{Subject: subject, space: sp}, decision)
	g.pauses++
	if g.nextPause != nil {
		close(g.nextPause)
		g.nextPause = nil
	}
	// The same request is already waiting, and its approval must send only one.
	if i := slices.IndexFunc(g.paused, func(w *pausedWrite) bool { return w.refusal.Ask == refusal.Ask }); i >= 0 {
		g.paused[i].number = g.pauses
		return abort
	}
	f := cmp.Or(t.frames[proto.FrameID(r.FrameID)], t.main)
	w := &pausedWrite{pausedRequest: r, decision: decision, refusal: refusal, frame: f, loader: f.navigation.Loader, number: g.pauses}
	g.paused = append(g.paused, w)
	sp.dropPausedLocked("too many were waiting", func(other *pausedWrite) bool { return len(g.paused) > maxPaused && other == g.paused[0] })
	go w.dropAtExpiry()
	return waiting
}

// dropAtExpiry returns once the request's approval request is no longer open. Nothing announces an expiry.
func (w *pausedWrite) dropAtExpiry() {
	s := w.space.sandbox
	for {
		unlock := s.lock()
		open, changed := s.approvals.IsOpen(w.refusal.Ask), s.approvals.Changed()
		w.space.reviewPausedLocked()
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
func (w *pausedWrite) isAbandonedLocked() bool {
	f, t := w.frame, w.frame.tab
	switch {
	case w.session != "" && w.browser.sessions[w.session] == nil && w.browser.workers[w.session] == nil:
	case t.frames[f.id] != f || f.crashed || t.logs.Request(w.NetworkID).Error != "":
	case w.Type == network.ResourceTypeDocument:
		return w.NetworkID != "" && f.navigation.Pending != "" && string(f.navigation.Pending) != w.NetworkID
	default:
		return f.navigation.Loader != w.loader
	}
	return true
}

// reviewPausedLocked sends the paused requests that the user has approved, and drops those that can no longer be.
func (sp *space) reviewPausedLocked() {
	book := &sp.sandbox.approvals
	sp.dropPausedLocked("its page was left, or gave up on it", (*pausedWrite).isAbandonedLocked)
	for _, w := range slices.Clone(sp.guard.paused) {
		if book.Approved(w.refusal.Ask) || book.IsOpen(w.refusal.Ask) && book.HasStandingGrant(sp.requester, w.decision) {
			book.Close(w.refusal.Ask, "")
			sp.guard.paused, sp.guard.sent = without(sp.guard.paused, w), w
			w.clearLocked(true)
			w.answerLocked(proceed)
		}
	}
	sp.dropPausedLocked("it was denied or has expired", func(w *pausedWrite) bool { return !book.IsOpen(w.refusal.Ask) })
}

// dropPausedLocked fails the paused requests that match, or all of them if matches is nil. It must be called before a session
// ends, because the browser then releases what the session has paused.
func (sp *space) dropPausedLocked(why string, matches func(*pausedWrite) bool) {
	for _, w := range slices.Clone(sp.guard.paused) {
		if matches != nil && !matches(w) {
			continue
		}
		if sp.sandbox.approvals.IsOpen(w.refusal.Ask) {
			sp.notifyLocked("ask", "the paused request of %s was dropped unsent, because %s", w.refusal.Ask, why)
		}
		sp.guard.paused = without(sp.guard.paused, w)
		sp.sandbox.approvals.Close(w.refusal.Ask, why)
		w.answerLocked(abort)
	}
}

func (t *tab) dropPausedLocked(why string) {
	t.space.dropPausedLocked(why, func(w *pausedWrite) bool { return w.frame.tab == t })
}

// pausedSinceLocked returns the error for the first paused request that a page has made since that count of pauses, or nil.
func (sp *space) pausedSinceLocked(pauses int) *wire.Error {
	for _, w := range sp.guard.paused {
		if w.number > pauses {
			w.reported = true
			return w.refusal
		}
	}
	return nil
}

// pausedNavigationLocked returns an error if the tab's navigation is paused. The browser delivers no command to the page meanwhile.
func (t *tab) pausedNavigationLocked() error {
	for _, w := range t.space.guard.paused {
		f := w.frame
		viaWorker := w.tab == nil && f.navigation.Pending != "" && t.logs.Request(string(f.navigation.Pending)).URL == w.Request.URL
		if f.tab == t && (viaWorker || w.Type == network.ResourceTypeDocument && (f == t.main || f.session != nil && f.session.root == f)) {
			w.reported = true
			return w.refusal
		}
	}
	return nil
}

// nextPauseLocked returns a channel that is closed when a request is next paused.
func (g *guardState) nextPauseLocked() <-chan struct{} {
	if g.nextPause == nil {
		g.nextPause = make(chan struct{})
	}
	return g.nextPause
}

// reportPaused returns the error for a request that was paused after the call began to act. Other paused requests get a notice.
func (r *Run) reportPaused(call *Trace) (refusal *wire.Error) {
	defer r.lock()()
	sp := r.leasedSpaceLocked()
	if sp == nil {
		return nil
	}
	if call.actedIn == sp {
		refusal = sp.pausedSinceLocked(call.pauses)
	}
	for _, w := range sp.guard.paused {
		if !w.reported {
			w.reported = true
			sp.notifyLocked("ask", "%s; it is paused until `browserctl approve %s`", w.decision.Reason, w.refusal.Ask)
		}
	}
	return refusal
}

// awaitSent waits for the answer to the request that an approval has just sent, and for the page that follows.
func (r *Run) awaitSent(ctx context.Context, id string) {
	const maxWait = 15 * time.Second
	unlock := r.lock()
	var w *pausedWrite
	for _, sp := range r.sandbox.spaces {
		if sent := sp.guard.sent; sent != nil && sent.refusal.Ask == id {
			w = sent
		}
	}
	if unlock(); w == nil {
		return
	}
	t, n := w.frame.tab, &w.frame.navigation
	_, _ = w.space.awaitFor(ctx, maxWait, func() bool {
		// The end of a response is reported only once the page has read it.
		answered := t.logs.InFlight()[w.NetworkID] == nil || t.logs.Request(w.NetworkID).Status != 0
		return t.closed != nil || t.dialog != nil || t.pausedNavigationLocked() != nil || t.frames[w.frame.id] != w.frame ||
			answered && !n.InProgress() && (n.Parsed || w.frame != t.main)
	})
}

// disconnectLogins takes the spaces with logins off the network. A browser that exits releases its paused requests.
func (s *Sandbox) disconnectLogins() {
	unlock := s.lock()
	var closers []func()
	for _, sp := range s.spaces {
		if sp.dropPausedLocked("the daemon stopped", nil); sp.route != nil && sp.policy.GuardsRequests() {
			closers = append(closers, sp.route.Close)
		}
	}
	unlock()
	for _, disconnect := range closers {
		disconnect()
	}
}

// checkPausedLocked refuses a command that would wait behind a paused navigation, and lets a later pause end the wait for its reply.
func (o *outgoing) checkPausedLocked(reply *Reply) error {
	t, g := o.tab.tab, &o.tab.tab.space.guard
	switch {
	case o.Class == policy.Navigate && o.InBrowser:
		t.dropPausedLocked("its page was left")
	case o.InBrowser || o.Class == policy.Input:
		return nil
	}
	if t.space.logins.Count() > 0 {
		reply.paused = g.nextPauseLocked()
	}
	// A script's code, or its fetch, may be waiting for a request that its call has caused.
	if call := traceOf(o.ctx); call != nil && call.actedIn == t.space && (o.Class == policy.Script || len(t.fetches) > 0) {
		reply.pauses, reply.mayFetch = call.pauses, true
		if refusal := t.space.pausedSinceLocked(call.pauses); refusal != nil {
			return refusal
		}
	}
	return t.pausedNavigationLocked()
}

// pausedError returns an error if the reply may be waiting for a paused request, and otherwise the channel for the next pause.
func (r Reply) pausedError() (<-chan struct{}, error) {
	defer r.tab.run.lock()()
	t := r.tab.tab
	if r.mayFetch {
		if refusal := t.space.pausedSinceLocked(r.pauses); refusal != nil {
			return nil, refusal
		}
	}
	return t.space.guard.nextPauseLocked(), t.pausedNavigationLocked()
}
