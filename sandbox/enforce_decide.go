package sandbox

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// askScope says whom an answer is for. One field is set.
type askScope struct {
	// space names a space, which may be yet to be made.
	space string
	// group names a batch, for its throwaway spaces and its logins.
	group string
	// unnamed describes the other runs with a throwaway space. Such a space is
	// gone by the time that a person answers, so the answer is for the next.
	unnamed string
	// run is the one of those that has taken a grant for the life of its space.
	run string
}

func (s askScope) String() string {
	switch {
	case s.space != "":
		return s.space
	case s.group != "":
		return "(batch " + plain.Line(s.group, 40) + ")"
	}
	return "(" + plain.Line(s.unnamed, 300) + ")"
}

// asker is a run in a space. A space keeps that of its last holder for its pages.
type asker struct {
	scope      askScope
	group, run string
}

func (r *Run) askerInLocked(sp *space) asker {
	script := r.options.Script
	a := asker{group: script.Group, run: r.id}
	if sp == nil || sp.ended {
		if sp = nil; r.next != nil {
			sp, a.scope.space = r.sandbox.findSpaceLocked(*r.next), r.next.Name
		}
	}
	switch {
	case sp != nil && !sp.throwaway:
		a.scope.space = sp.name
	case a.scope.space != "":
	case script.Group != "":
		a.scope.group = script.Group
	default:
		a.scope.unnamed = "the next run with no named space in " + r.options.Dir
		for _, host := range script.Allow {
			a.scope.unnamed += " --allow " + host
		}
	}
	return a
}

func isLogin(d policy.Decision) bool { return strings.HasPrefix(d.Key, "login:") }

func (a asker) scopeFor(d policy.Decision) askScope {
	if a.group != "" && isLogin(d) {
		return askScope{group: a.group}
	}
	return a.scope
}

func questionOf(d policy.Decision, subject Subject) question {
	// A host, a login or a file is its own subject, whichever page led to it.
	if !strings.HasPrefix(d.Key, "act:") && !strings.HasPrefix(d.Key, "tool:") && subject.Role == "" && subject.Name == "" {
		return question{key: d.Key}
	}
	return question{d.Key, subject.Origin, subject.Role, subject.Name}
}

// grantLocked returns a grant that covers an Ask and is usable, a lasting one first.
func (s *Sandbox) grantLocked(asker asker, d policy.Decision, subject Subject, usable func(*ask) bool) *ask {
	q, scope := questionOf(d, subject), asker.scopeFor(d)
	covers := func(a *ask) bool {
		return a.state == askGranted && a.question == q && (a.scope == scope || a.scope == askScope{run: asker.run})
	}
	if a := s.asks.find(func(a *ask) bool { return covers(a) && a.lasting }); a != nil {
		if a.scope.unnamed != "" {
			a.scope = askScope{run: asker.run}
		}
		return a
	}
	return s.asks.find(func(a *ask) bool {
		return covers(a) && usable(a) && (a.user != nil || a.code == sha256.Sum256([]byte(subject.Code)))
	})
}

// Decide turns a decision into the script's error, or nil. Every decision about
// a script's call passes here. An Ask passes if a person's grant covers it, and
// otherwise opens an ask. A one-use grant serves the whole of the helper call
// that ctx belongs to, or with no such call this one decision.
func (r *Run) Decide(ctx context.Context, decision policy.Decision) error {
	return r.DecideOn(ctx, decision, Subject{})
}

// DecideOn is Decide for a decision about a page or a control.
func (r *Run) DecideOn(ctx context.Context, decision policy.Decision, subject Subject) error {
	switch decision.Verdict {
	case policy.Allow:
		return nil
	case policy.Deny:
		r.Audit(audit.Entry{Kind: audit.KindDenial, Origin: subject.Origin, Rule: decision.Rule, Code: wire.Denied})
		return decision.Err()
	default:
	}
	trace, s := traceOf(ctx), r.sandbox
	unlock := r.lock()
	asker := r.askerInLocked(r.space)
	a := s.grantLocked(asker, decision, subject, func(a *ask) bool { return a.user == nil || a.user == trace })
	if a == nil {
		refusal, entry := s.raiseLocked(asker, decision, subject)
		unlock()
		r.Audit(entry)
		return refusal
	}
	switch {
	case a.lasting || a.user != nil:
	case trace == nil || trace.ended:
		a.state = askOver
	default:
		a.user = trace
		trace.claimed.Store(true)
	}
	unlock()
	return nil
}

// Decide is Run.DecideOn for the tab's page, whose origin it fills in if the subject has none.
func (t Tab) Decide(ctx context.Context, decision policy.Decision, subject Subject) error {
	if decision.Allowed() {
		return nil
	}
	if subject.Tab = t; subject.Origin == "" {
		subject.Origin = policy.Origin(t.URL())
	}
	return t.run.DecideOn(ctx, decision, subject)
}

// EndCall uses up the grants that a helper call has claimed. A call that got
// only as far as a further ask gives them back, so that one retry can pass both.
func (r *Run) EndCall(trace *Trace, failure *wire.Error) {
	if !trace.claimed.Load() {
		return
	}
	idle := failure != nil && failure.Code == wire.ApprovalRequired && !trace.Acted()
	defer r.lock()()
	trace.ended = true
	for _, a := range r.sandbox.asks.all {
		if a.user != trace {
			continue
		}
		if a.user = nil; !idle || a.spent {
			a.state = askOver
		}
	}
}

// spendLocked notes that a request has gone out on the call's grant for a host.
func (s *Sandbox) spendLocked(trace *Trace, key string) {
	for _, a := range s.asks.all {
		a.spent = a.spent || trace != nil && a.user == trace && a.key == key
	}
}

// admission is a tab's share of the one-use grants for hosts. One covers a
// navigation, with its redirects, and then what that page loads from the host.
type admission struct {
	// next is the key for a navigation that a call has sent and the browser hasn't begun.
	next string
	// page holds the keys of the tab's page, and underWay those of its navigation.
	page, underWay []string
	// address is the navigation's latest hop, and goal its host and port.
	address, goal string
}

// admitNext lets the navigation that a call sends outlive that call.
func (t Tab) admitNext(ctx context.Context, key string) {
	trace := traceOf(ctx)
	if trace == nil || !trace.claimed.Load() {
		return
	}
	defer t.run.lock()()
	if t.run.sandbox.asks.find(func(a *ask) bool { return a.user == trace && a.key == key }) != nil {
		t.tab.admission.next = key
		t.run.sandbox.spendLocked(trace, key)
	}
}

func (a *admission) beginLocked() {
	if a.underWay = nil; a.next != "" {
		a.underWay, a.next = []string{a.next}, ""
	}
}

func (a *admission) commitLocked() {
	a.page = slices.DeleteFunc(a.underWay, func(key string) bool { return key != policy.HostKey(a.goal) })
	a.underWay, a.goal = nil, ""
}

// admitLocked settles a decision on a hop of the tab's navigation, which no call may be waiting for.
func (t *tab) admitLocked(d policy.Decision, address string) *wire.Error {
	sp, s := t.space, t.space.sandbox
	if d.Verdict != policy.Ask {
		return wire.AsError(d.Err(), wire.Denied)
	}
	if slices.Contains(t.admission.underWay, d.Key) {
		return nil
	}
	subject := Subject{Origin: policy.Origin(address), URL: address}
	a := s.grantLocked(sp.asker, d, subject, func(a *ask) bool { return !a.spent })
	if a == nil {
		refusal, entry := s.raiseLocked(sp.asker, d, subject)
		sp.recordLocked(entry)
		return refusal
	}
	if !a.lasting {
		t.admission.underWay, a.spent = append(t.admission.underWay, d.Key), true
		if a.user == nil {
			a.state = askOver
		}
	}
	return nil
}

// grantedLocked reports whether a grant covers an Ask about what a page loads. Such a
// request opens no ask, and uses up no grant.
func (sp *space) grantedLocked(d policy.Decision) bool {
	if d.Verdict != policy.Ask {
		return false
	}
	for _, t := range sp.tabs {
		if slices.Contains(t.admission.page, d.Key) || slices.Contains(t.admission.underWay, d.Key) {
			return true
		}
	}
	a := sp.sandbox.grantLocked(sp.asker, d, Subject{}, func(a *ask) bool { return a.user != nil })
	if a != nil && !a.lasting {
		a.spent = true
	}
	return a != nil
}

// dropAsksLocked ends the asks and grants of a space that has ended.
func (sp *space) dropAsksLocked() {
	sp.sandbox.asks.drop(func(a *ask) bool {
		return a.scope == askScope{space: sp.name} || sp.throwaway && a.scope == askScope{run: sp.asker.run}
	})
}
