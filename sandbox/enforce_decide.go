package sandbox

import (
	"cmp"
	"context"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/policy"
)

// allow is the decision that lets something go ahead.
var allow = policy.Decision{Verdict: policy.Allow}

// Subject is what a decision is about, in addition to its Key. A grant covers one
// Origin, Role and Name. A one-use grant also covers only one Code.
type Subject struct {
	Origin string
	// Role and Name identify the control, so that a grant survives a reload.
	Role, Name string
	// Code is the script's code or parameters.
	Code string
	// URL, Tab and Box are only shown to the user.
	URL string
	Tab Tab
	Box *wire.Box

	// review is shown to the user alone. values binds a one-use grant as Code does, but is not shown.
	review wire.Review
	values string
}

func (s Subject) forApproval() approval.Subject {
	subject := approval.Subject{Origin: s.Origin, Role: s.Role, Name: s.Name, Code: s.Code, URL: s.URL, Box: s.Box, Review: s.review, Values: s.values}
	if s.Tab.tab != nil {
		subject.Tab = s.Tab.ID()
	}
	return subject
}

// attempt is something that a script or a page has tried to do.
type attempt struct {
	Subject
	// run is set for a script's attempt, with call if that is known.
	run  *Run
	call *Trace
	// space and host are set for a page's request.
	space *space
	host  string
	// subresource is set for a request that is not a navigation. It never opens an approval request.
	subresource bool
}

// refuseLocked makes every refusal. It opens an approval request if the decision calls
// for one, writes the audit entry, and returns the error for the script.
func (s *Sandbox) refuseLocked(a attempt, d policy.Decision) *wire.Error {
	refusal := wire.AsError(d.Err(), wire.Denied)
	entry := audit.Entry{Kind: audit.KindDenial, Origin: a.Origin, Target: a.target(), Rule: d.Rule, Code: wire.Denied}
	opensRequest := d.Verdict == policy.Ask && !a.subresource
	if opensRequest {
		raised := s.approvals.Raise(a.requesterLocked(), d, a.forApproval())
		refusal, entry = raised.Refusal, raised.Entry
		s.showRequestLocked(raised, a.Tab.tab)
		if raised.IsNew && a.Tab.tab != nil {
			a.Tab.tab.addTitleLocked(raised.Ask.ID)
		}
	}
	if a.run != nil {
		if a.call != nil {
			entry.Helper, a.call.refused = a.call.helperName(), true
		}
		a.run.lastRefusal = entry
		a.run.recordLocked(entry)
		return refusal
	}
	if r := a.space.leaseholder; r != nil {
		if !a.review.Paused {
			r.notices.AddBlocked(a.host, d.Rule)
		}
		if !a.subresource {
			r.lastRefusal = entry
		}
	}
	// A page may repeat a request without end, so each host and rule gets one entry in each run.
	if opensRequest || firstTime(&a.space.network.refused, a.host+" "+d.Rule) {
		entry.Detail = cmp.Or(entry.Detail, "a page's request")
		a.space.recordLocked(entry)
	}
	return refusal
}

// target names the control, host, file or method for the audit log.
func (a attempt) target() string {
	switch {
	case a.Role != "" || a.Name != "":
		return approval.AuditTarget(a.Role, a.Name)
	case a.call != nil && a.call.helper != nil:
		return a.call.helper.Target()
	}
	return a.host
}

func (a attempt) requesterLocked() approval.Requester {
	if a.run != nil {
		return a.run.requesterLocked(a.run.space)
	}
	return a.space.requester
}

// requesterLocked says which approvals apply to the run in a space, which may be nil.
func (r *Run) requesterLocked(sp *space) approval.Requester {
	script := r.options.Script
	by := approval.Requester{Group: script.Group, Run: r.id}
	if sp == nil || sp.ended {
		if sp = nil; r.next != nil {
			sp, by.Scope.Space = r.sandbox.findSpaceLocked(*r.next), r.next.Name
		}
	}
	switch {
	case sp != nil && !sp.throwaway:
		by.Scope.Space = sp.name
	case by.Scope.Space != "":
	case script.Group != "":
		by.Scope.Group = script.Group
	default:
		by.Scope.Unnamed = "the next run with no named space in " + r.options.Dir
		for _, host := range script.Allow {
			by.Scope.Unnamed += " --allow " + host
		}
	}
	return by
}

// Decide turns a decision about a script's call into an error, or nil. A decision that needs
// approval passes if a grant covers it. A one-use grant serves the whole helper call that ctx
// belongs to.
func (r *Run) Decide(ctx context.Context, decision policy.Decision) error {
	return r.DecideOn(ctx, decision, Subject{})
}

// DecideOn is Decide for a decision about a page or a control.
func (r *Run) DecideOn(ctx context.Context, decision policy.Decision, subject Subject) error {
	if decision.Allowed() {
		return nil
	}
	a := attempt{Subject: subject, run: r, call: traceOf(ctx)}
	defer r.awaitScreenshots(ctx)
	defer r.lock()()
	if decision.Verdict == policy.Ask && r.sandbox.approvals.Claim(a.requesterLocked(), decision, a.forApproval(), a.call.grantHolder()) {
		return nil
	}
	return r.sandbox.refuseLocked(a, decision)
}

// Decide is Run.DecideOn for the tab's page. It fills in the page's origin if the subject has none.
func (t Tab) Decide(ctx context.Context, decision policy.Decision, subject Subject) error {
	if decision.Allowed() {
		return nil
	}
	if subject.Tab = t; subject.Origin == "" {
		subject.Origin = policy.Origin(t.URL())
	}
	return t.run.DecideOn(ctx, decision, subject)
}

// deny refuses something that no setting allows, with a hint that says what to do instead.
func (r *Run) deny(ctx context.Context, reason, hint string) *wire.Error {
	return wire.AsError(r.Decide(ctx, policy.Never("%s", reason)), wire.Denied).WithHint("%s", hint)
}

// LastRefusal returns the rule behind the run's latest refusal, and the id of its approval request if it has one.
func (r *Run) LastRefusal() (rule, ask string) {
	defer r.lock()()
	return r.lastRefusal.Rule, r.lastRefusal.Ask
}

// checkNavigationLocked applies a decision to one hop of the tab's navigation, which no call may be waiting for.
func (t *tab) checkNavigationLocked(d policy.Decision, host, address string) *wire.Error {
	sp := t.space
	a := attempt{Subject: Subject{Origin: policy.Origin(address), URL: address}, space: sp, host: host}
	if d.Allowed() || d.Verdict == policy.Ask && sp.sandbox.approvals.AdmitNavigation(sp.requester, d, a.forApproval(), &t.grants) {
		return nil
	}
	return sp.sandbox.refuseLocked(a, d)
}

// checkSubresourceLocked applies a decision to any other request of the space's pages or workers.
func (sp *space) checkSubresourceLocked(d policy.Decision, host string) *wire.Error {
	if d.Allowed() || sp.grantCoversLocked(d) {
		return nil
	}
	return sp.sandbox.refuseLocked(attempt{space: sp, host: host, subresource: true}, d)
}

// grantCoversLocked reports whether the user has approved the host that a decision asks about.
func (sp *space) grantCoversLocked(d policy.Decision) bool {
	if d.Verdict != policy.Ask {
		return false
	}
	for _, t := range sp.tabs {
		if t.grants.Covers(d.Key) {
			return true
		}
	}
	return sp.sandbox.approvals.CoversSubresource(sp.requester, d)
}

// dropAsksLocked ends the approval requests and grants of a space that has ended.
func (sp *space) dropAsksLocked() {
	sp.sandbox.approvals.DropScope(approval.Scope{Space: sp.name})
	if sp.throwaway {
		sp.sandbox.approvals.DropScope(approval.Scope{Run: sp.requester.Run})
	}
}
