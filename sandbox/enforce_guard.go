package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// This file decides which requests of a login need approval. enforce_paused.go keeps them paused until the user answers.

// guardState is what the guard knows about a space.
type guardState struct {
	// acted is set once a script has sent input or code to the space's pages in a login.
	acted bool
	// choices has the user's choice for each site's loan. It is replaced, never modified, as policies share it.
	choices map[string]string
	// signingIn is the tab in which login() is submitting a form.
	signingIn *tab
	pass      approval.Pass

	paused []*pausedWrite
	// pauses counts the requests that have been paused, and nextPause is closed at the next one.
	pauses    int
	nextPause chan struct{}
	// sent is the latest request that an approval has sent.
	sent *pausedWrite

	// frames are the frames and workers that have made requests in a login, and cleared are the requests that may leave.
	// checkReleasedLocked needs both.
	frames, cleared map[string]bool
}

// checkWriteLocked pauses a request that needs approval for what it does. It is the last check, so approval sends the request.
func (r *pausedRequest) checkWriteLocked() requestAction {
	sp, g := r.space, &r.space.guard
	if !sp.policy.GuardsRequests() {
		return undecided
	}
	g.noteFrame(r.FrameID)
	assessment, decision := r.decideWriteLocked()
	switch {
	case assessment == nil:
		return undecided
	case decision.Allowed() || r.isUsersOwnLocked(assessment):
	case decision.Verdict == policy.Deny:
		return r.failLocked(sp.checkSubresourceLocked(decision, weburl.CutToOrigin(r.Request.URL)))
	// The server chose where an allowed request leads. A redirect that repeats a write is judged like a new request.
	case g.cleared[string(r.Redirected)] && !risk.IsWrite(r.Request.Method):
	case sp.sandbox.approvals.HasStandingGrant(sp.requester, decision), g.pass.Use(r.Request.URL):
	default:
		return r.pauseForApprovalLocked(assessment, decision)
	}
	r.clearLocked(!decision.Allowed())
	return undecided
}

// decideWriteLocked returns a nil assessment for a request that plainly only reads.
func (r *pausedRequest) decideWriteLocked() (*risk.Assessment, policy.Decision) {
	sp, method := r.space, r.Request.Method
	u, err := policy.ParseURL(r.Request.URL)
	if err != nil || !weburl.IsWeb(u) || !risk.IsWrite(method) && u.RawQuery == "" || risk.IsWrite(method) && sp.policy.IsRead(method, u) {
		return nil, allow
	}
	request := r.Request.Decode(u)
	for name, value := range r.addedHeaders {
		request.Header.Set(name, value)
	}
	if r.oversized {
		request.Body, request.Incomplete = nil, true
	}
	t := cmp.Or(r.tab, sp.current)
	request.LivePage = t != nil && t.risk.live != nil && t.risk.live == t.main.document
	a := risk.Assess(request)
	if a.Kind == risk.Unreadable && sp.logins.Of(policy.Site(u.Hostname())) == nil {
		// Analytics are often compressed, and go to other sites.
		a.Kind = risk.None
	}
	if a.Kind == risk.None && !risk.IsWrite(a.Method) {
		return nil, allow
	}
	return a, sp.policy.Send(policy.PageRequest{Method: a.Method, Host: weburl.Host(u), Writes: risk.IsWrite(a.Method), Risk: string(a.Kind), Pattern: a.Pattern()})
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
	// The user can work in a tab that they have lent. Nothing says whose input caused a request, so every-write doesn't guess.
	return t.loan != nil && r.agentIsAwayLocked() && (!sp.guard.acted || !sp.policy.ConfirmsEveryWrite())
}

// agentIsAwayLocked reports whether no script can have caused what a borrowed tab has just done.
func (r *pausedRequest) agentIsAwayLocked() bool {
	return r.space.lessee == nil && r.browser.attachment.pauseUntil.IsZero() && !r.space.logins.Scripted()
}

func (g *guardState) noteFrame(id string) {
	if g.frames == nil {
		g.frames = map[string]bool{}
	}
	g.frames[id] = true
}

// identity is the same in each session that pauses the request.
func (r *pausedRequest) identity() string {
	return fmt.Sprint(r.NetworkID, " ", r.Request.Method, " ", digest(r.Request.URL))
}

// clearLocked records that the request may leave.
func (r *pausedRequest) clearLocked(approved bool) {
	g := &r.space.guard
	if len(g.cleared) >= maxVisits-1 {
		g.cleared = nil
	}
	firstTime(&g.cleared, r.identity())
	if approved {
		firstTime(&g.cleared, string(r.RequestID))
	}
}

// checkReleasedLocked takes a request that the browser's own session has paused. When a tab, frame or worker ends, the
// browser releases its paused requests, and lets those of its unload handlers pass. They are stopped here.
func (r *pausedRequest) checkReleasedLocked() requestAction {
	for _, sp := range r.browser.spaces {
		if !sp.guard.frames[r.FrameID] || sp.guard.cleared[r.identity()] || sp.userPresentLocked() {
			continue
		}
		r.space = sp
		if _, decision := r.decideWriteLocked(); !decision.Allowed() {
			_ = sp.sandbox.refuseLocked(attempt{space: sp, host: weburl.CutToOrigin(r.Request.URL), subresource: true}, decision)
			return abort
		}
	}
	return proceed
}

// reviewOfLocked returns what the user is shown of a request or a form.
func (sp *space) reviewOfLocked(a *risk.Assessment) wire.Review {
	redact := sp.logins.Secrets().Text
	return wire.Review{Method: a.Method, URL: redact(a.Address()), Fields: a.Shown(redact)}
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
		call.actedIn, call.pauses = sp, sp.guard.pauses
	}
	closesSockets := !sp.guard.acted && sp.policy.ConfirmsEveryWrite()
	sp.guard.acted, sp.policy.Acted = true, true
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
		choices := map[string]string{}
		maps.Copy(choices, sp.guard.choices)
		choices[site] = choice
		sp.guard.choices, sp.policy.LoanChoices = choices, choices
	}
	return nil
}
