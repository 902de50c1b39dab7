package approval

import (
	"strings"

	"run-browser/internal/plain"
	"run-browser/sandbox/policy"
)

// Scope says which runs an answer applies to. Exactly one field is set.
type Scope struct {
	// Space names a space, which may not exist yet.
	Space string
	// Group names a batch. It covers the batch's throwaway spaces and its logins.
	Group string
	// Unnamed describes other runs with a throwaway space. That space is gone
	// by the time the user answers, so the answer applies to the next such run.
	Unnamed string
	// Run is the run that has taken over a standing grant of an Unnamed scope.
	Run string
}

func (s Scope) String() string {
	switch {
	case s.Space != "":
		return s.Space
	case s.Group != "":
		return "(batch " + plain.Line(s.Group, 40) + ")"
	}
	return "(" + plain.Line(s.Unnamed, 300) + ")"
}

// Requester is a run in a space.
type Requester struct {
	Scope Scope
	// Group is the run's batch, if it is part of one, and Run is its id.
	Group, Run string
}

func isLogin(d policy.Decision) bool { return strings.HasPrefix(d.Key, "login:") }

// scopeFor lets one approval of a login serve a whole batch.
func (by Requester) scopeFor(d policy.Decision) Scope {
	if by.Group != "" && isLogin(d) {
		return Scope{Group: by.Group}
	}
	return by.Scope
}

// Call is one helper call. A one-use grant serves every decision of the call that claims it.
type Call struct{ ended bool }

// findGrant returns a standing grant that covers the decision, or else a one-use grant that is usable.
func (s *Store) findGrant(by Requester, d policy.Decision, subject Subject, usable func(*request) bool) *request {
	q, scope := questionOf(d, subject), by.scopeFor(d)
	covers := func(r *request) bool {
		return r.state == granted && r.question == q && (r.scope == scope || r.scope == Scope{Run: by.Run})
	}
	if r := s.find(func(r *request) bool { return covers(r) && r.standing }); r != nil {
		if r.scope.Unnamed != "" {
			r.scope = Scope{Run: by.Run}
		}
		return r
	}
	return s.find(func(r *request) bool {
		return covers(r) && usable(r) && (r.claimedBy != nil || r.code == subject.binding())
	})
}

// Claim reports whether a grant covers a decision about a helper call, and reserves a
// one-use grant for that call. With a nil or ended call, it uses the grant up at once.
func (s *Store) Claim(by Requester, d policy.Decision, subject Subject, call *Call) bool {
	r := s.findGrant(by, d, subject, func(r *request) bool { return r.claimedBy == nil || r.claimedBy == call })
	switch {
	case r == nil || r.standing || r.claimedBy != nil:
	case call == nil || call.ended:
		r.state = used
	default:
		r.claimedBy = call
	}
	return r != nil
}

// LoanChoice returns the limit that the user chose when they approved the loan that Claim would grant, or "".
func (s *Store) LoanChoice(by Requester, d policy.Decision, subject Subject, call *Call) string {
	if r := s.findGrant(by, d, subject, func(r *request) bool { return r.claimedBy == nil || r.claimedBy == call }); r != nil {
		return r.confirm
	}
	return ""
}

// Spend notes that a network request has gone out on the call's grant for a key. It reports whether the call has such a grant.
func (s *Store) Spend(call *Call, key string) (found bool) {
	for _, r := range s.all {
		if call != nil && r.claimedBy == call && r.key == key {
			r.spent, found = true, true
		}
	}
	return found
}

// EndCall uses up the grants that the call has claimed. With giveBack, those that are not spent can be claimed again.
func (s *Store) EndCall(call *Call, giveBack bool) {
	call.ended = true
	for _, r := range s.all {
		if r.claimedBy != call {
			continue
		}
		if r.claimedBy = nil; !giveBack || r.spent {
			r.state = used
		}
	}
}

// HasOneUseGrant reports whether any one-use grant is waiting or in use.
func (s *Store) HasOneUseGrant() bool {
	return s.find(func(r *request) bool { return r.state == granted && !r.standing }) != nil
}

// CoversSubresource reports whether a standing grant, or one that a call has claimed, covers something that a page loads.
func (s *Store) CoversSubresource(by Requester, d policy.Decision) bool {
	r := s.findGrant(by, d, Subject{}, func(r *request) bool { return r.claimedBy != nil })
	if r != nil && !r.standing {
		r.spent = true
	}
	return r != nil
}
