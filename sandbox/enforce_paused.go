package sandbox

import (
	"cmp"
	"context"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/guard"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// pausedWrite is a request that stays paused in the browser until the user answers.
type pausedWrite struct {
	*pausedRequest
	// frame made the request while it showed the page of that loader. A worker's request counts as the current tab's.
	frame  *frame
	loader proto.LoaderID
}

// pauseForApprovalLocked opens an approval request for a paused request.
func (r *pausedRequest) pauseForApprovalLocked(a *risk.Assessment, decision policy.Decision) requestAction {
	sp, t := r.space, cmp.Or(r.tab, r.space.current)
	sp.reviewPausedLocked()
	step, redact := t.guardedPageLocked().Last, sp.logins.Secrets().Text
	review := a.Review(redact)
	review.Key, review.Question, review.Paused, review.Kind = step.Key, step.Question, true, redact(a.Pattern())
	refusal := sp.sandbox.refuseLocked(attempt{space: sp, Subject: Subject{
		Origin: policy.Origin(r.Request.URL), Role: step.Role, Name: step.Name, Tab: Tab{tab: t},
		review: review, values: guard.Digest(sp.id, r.Request.URL, a.Body()),
	}}, decision)
	f := cmp.Or(t.frames[proto.FrameID(r.FrameID)], t.main)
	if !sp.guard.paused.AddLocked(&sp.sandbox.approvals, &pausedWrite{r, f, f.navigation.Loader}, decision, refusal) {
		return abort
	}
	go sp.dropAtExpiry(refusal.Ask)
	return waiting
}

// dropAtExpiry returns once an approval request is no longer open. Nothing announces an expiry.
func (sp *space) dropAtExpiry(id string) {
	s := sp.sandbox
	for {
		unlock := s.lock()
		open, changed := s.approvals.IsOpen(id), s.approvals.Changed()
		sp.reviewPausedLocked()
		if unlock(); !open {
			return
		}
		select {
		case <-changed:
		case <-time.After(time.Minute):
		}
	}
}

func (w *pausedWrite) AbandonedLocked() bool {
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

func (w *pausedWrite) SendLocked() {
	w.space.guard.NoteApproved(w.forGuardLocked(w.space))
	w.answerLocked(proceed)
}

func (w *pausedWrite) DropLocked(notice string) {
	if notice != "" {
		w.space.notifyLocked("ask", "%s", notice)
	}
	w.answerLocked(abort)
}

// reviewPausedLocked sends the paused requests that the user has approved, and drops those that can no longer be.
func (sp *space) reviewPausedLocked() {
	sp.guard.paused.ReviewLocked(&sp.sandbox.approvals, sp.requester)
}

// dropPausedLocked fails the paused requests that match, or all of them if matches is nil. It must be called before a session
// ends, because the browser then releases what the session has paused.
func (sp *space) dropPausedLocked(why string, matches func(*pausedWrite) bool) {
	sp.guard.paused.DropLocked(&sp.sandbox.approvals, why, matches)
}

func (t *tab) dropPausedLocked(why string) {
	t.space.dropPausedLocked(why, func(w *pausedWrite) bool { return w.frame.tab == t })
}

// pausedSinceLocked returns the error for the first paused request that a page has made since that count of pauses, or nil.
func (sp *space) pausedSinceLocked(pauses int) *wire.Error { return sp.guard.paused.Since(pauses) }

// pausedNavigationLocked returns an error if the tab's navigation is paused. The browser delivers no command to the page meanwhile.
func (t *tab) pausedNavigationLocked() error {
	if refusal := t.space.guard.paused.Find(func(w *pausedWrite) bool {
		f := w.frame
		viaWorker := w.tab == nil && f.navigation.Pending != "" && t.logs.Request(string(f.navigation.Pending)).URL == w.Request.URL
		return f.tab == t && (viaWorker || w.Type == network.ResourceTypeDocument && (f == t.main || f.session != nil && f.session.root == f))
	}); refusal != nil {
		return refusal
	}
	return nil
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
	sp.notifyEachLocked("ask", sp.guard.paused.TakeNotices())
	return refusal
}

// awaitSent waits for the answer to the request that an approval has just sent, and for the page that follows.
func (r *Run) awaitSent(ctx context.Context, id string) {
	const maxWait = 15 * time.Second
	unlock := r.lock()
	var w *pausedWrite
	for _, sp := range r.sandbox.spaces {
		if sent, found := sp.guard.paused.Sent(id); found {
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
	t := o.tab.tab
	switch {
	case o.Class == policy.Navigate && o.InBrowser:
		t.dropPausedLocked("its page was left")
	case o.InBrowser || o.Class == policy.Input:
		return nil
	}
	if t.space.logins.Count() > 0 {
		reply.paused = t.space.guard.paused.Next()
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
	return t.space.guard.paused.Next(), t.pausedNavigationLocked()
}
