package sandbox

import (
	"cmp"
	"context"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/guard"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// This file applies package guard to a login's requests. enforce_paused.go keeps them paused until the user answers.

// guardState is what the guard knows about a space.
type guardState struct {
	guard.State
	paused guard.Queue[*pausedWrite]
	// signingIn is the tab in which login() is submitting a form.
	signingIn *tab
}

// checkWriteLocked pauses a request that needs approval for what it does. It is the last check, so approval sends the request.
func (r *pausedRequest) checkWriteLocked() requestAction {
	sp := r.space
	granted := func(d policy.Decision) bool { return sp.sandbox.approvals.HasStandingGrant(sp.requester, d) }
	switch assessment, decision := sp.guard.Check(sp.policy, r.forGuardLocked(sp), r.isUsersOwnLocked, granted); {
	case decision.Allowed():
		return undecided
	case decision.Verdict == policy.Ask && cmp.Or(r.tab, sp.current) != nil:
		return r.pauseForApprovalLocked(assessment, decision)
	default:
		return r.failLocked(r.refuseLocked(sp, decision))
	}
}

func (r *pausedRequest) forGuardLocked(sp *space) guard.Request {
	var page guard.Page
	if t := cmp.Or(r.tab, sp.current); t != nil {
		page = *t.guardedPageLocked()
	}
	return guard.Request{
		PausedRequest: r.Request, ID: string(r.RequestID), Redirected: string(r.Redirected), NetworkID: r.NetworkID, FrameID: r.FrameID,
		AddedHeaders: r.addedHeaders, Oversized: r.oversized, Page: page,
	}
}

// refuseLocked refuses the request without an approval request.
func (r *pausedRequest) refuseLocked(sp *space, decision policy.Decision) *wire.Error {
	return sp.sandbox.refuseLocked(attempt{space: sp, host: weburl.CutToOrigin(r.Request.URL), subresource: true}, decision)
}

// isUsersOwnLocked reports whether the user made the request, or login() is signing in with their password.
func (r *pausedRequest) isUsersOwnLocked(a *risk.Assessment) bool {
	sp, t := r.space, r.tab
	switch {
	case sp.userPresentLocked():
		return true
	case t == nil:
		return false
	case t == sp.guard.signingIn:
		return a.MaySignIn()
	}
	return t.loan != nil && r.agentIsAwayLocked() && sp.guard.IsUsersInBorrowedTab(sp.policy)
}

// agentIsAwayLocked reports whether no script can have caused what a borrowed tab has just done.
func (r *pausedRequest) agentIsAwayLocked() bool {
	return r.space.leaseholder == nil && !r.browser.attachment.PausesLocked() && !r.space.logins.Scripted()
}

// checkReleasedLocked takes a request that the browser's own session has paused, and stops it if no other check has passed it.
func (r *pausedRequest) checkReleasedLocked() requestAction {
	for _, sp := range r.browser.spaces {
		if decision := sp.guard.CheckReleased(sp.policy, r.forGuardLocked(sp)); !decision.Allowed() && !sp.userPresentLocked() {
			_ = r.refuseLocked(sp, decision)
			return abort
		}
	}
	return proceed
}

// forgetGuardedContextLocked is called when the space's browser context has ended.
func (sp *space) forgetGuardedContextLocked() {
	sp.guard.ForgetContext()
	sp.guard.ApplyTo(&sp.policy)
	sp.guard.signingIn = nil
}

// endSignInThen returns a function that ends the exception for login(), and then calls release.
func (sp *space) endSignInThen(release func()) func() {
	return func() {
		unlock := sp.sandbox.lock()
		sp.guard.signingIn = nil
		unlock()
		release()
	}
}

// noteActing records that a call is about to send input or code to the run's space. Under every-write, the first such
// call closes the space's WebSockets.
func (r *Run) noteActing(ctx context.Context) {
	unlock := r.lock()
	sp, call := r.leasedSpaceLocked(), traceOf(ctx)
	if sp == nil || sp.logins.Count() == 0 || sp.guard.signingIn != nil {
		unlock()
		return
	}
	if call != nil && call.actedIn != sp {
		call.actedIn, call.pauses = sp, sp.guard.paused.Count()
	}
	closesSockets := sp.guard.NoteActing() && sp.policy.ConfirmsEveryWrite()
	sp.guard.ApplyTo(&sp.policy)
	if unlock(); closesSockets {
		sp.applyPolicy(ctx)
	}
}

// decideLoan decides on borrowing a site's login for that long, and applies the limit that the user chose when approving.
func (r *Run) decideLoan(ctx context.Context, decision policy.Decision, subject Subject, site string, length time.Duration) error {
	subject.review.Loan = &wire.LoanTerms{Site: site, Seconds: int(length.Seconds()), Choices: r.Policy().LoanOptions(site)}
	subject.values = length.String()
	unlock := r.lock()
	sp := r.leasedSpaceLocked()
	choice := r.sandbox.approvals.LoanChoice(r.requesterLocked(sp), decision, subject.forApproval(), traceOf(ctx).grantHolder())
	unlock()
	if err := r.DecideOn(ctx, decision, subject); err != nil || sp == nil {
		return err
	}
	defer r.lock()()
	// An approval that only extends a loan keeps its limit.
	if choice != "" || sp.logins.Of(site) == nil {
		sp.guard.LimitLoan(site, choice)
		sp.guard.ApplyTo(&sp.policy)
	}
	return nil
}
