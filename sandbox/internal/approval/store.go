// Package approval keeps the approval requests that wait for the user, and the grants
// that approved requests become. It has no lock: its caller checks a grant and claims
// it under one mutex.
package approval

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

const (
	// openLifetime is how long a request stays open after it was last raised.
	openLifetime = time.Hour
	// answerLifetime is how long a denial or a one-use grant waits for its call.
	answerLifetime = 15 * time.Minute
	// standingLifetime is the longest that a grant for a whole space lasts.
	standingLifetime = 12 * time.Hour
	maxOpen          = 100
)

// Subject is what a decision is about, in addition to its Key. A grant covers one
// Origin, Role and Name. A one-use grant also covers only one Code.
type Subject struct {
	Origin, Role, Name, Code string
	// Values binds a one-use grant as Code does, but is not shown.
	Values string
	// URL, Tab and Box are only shown to the user.
	URL, Tab string
	Box      *wire.Box
	// Review is shown to the user, and never to a script.
	Review wire.Review
}

// binding is what a one-use grant is bound to, in addition to its question.
func (s Subject) binding() [sha256.Size]byte {
	return sha256.Sum256([]byte(s.Code + "\x00" + s.Values))
}

// question is the part of a request that a grant must match.
type question struct{ key, origin, role, name string }

func questionOf(d policy.Decision, subject Subject) question {
	// A host, a login or a file is the whole question, whichever page led to it.
	aboutPage := strings.HasPrefix(d.Key, "act:") || strings.HasPrefix(d.Key, "tool:")
	if isPaused(d.Key) || !aboutPage && subject.Role == "" && subject.Name == "" {
		return question{key: d.Key}
	}
	return question{d.Key, subject.Origin, subject.Role, subject.Name}
}

type state int

const (
	open state = iota
	granted
	denied
	// used is an answer that has had its effect. It is kept for waitForApproval.
	used
)

// request is a question for the user, and later their answer.
type request struct {
	wire.Ask
	question
	review wire.Review
	// confirm is the user's choice for a loan.
	confirm string
	// dropped says why a paused request was dropped before the user answered.
	dropped string
	scope   Scope
	code    [sha256.Size]byte
	state   state
	// approved is the user's answer. A standing grant serves any number of calls.
	approved, standing bool
	// claimedBy is the call that is using a one-use grant. Once spent is set,
	// a network request has gone out on the grant, and the call can't give it back.
	claimedBy *Call
	spent     bool
}

// AddressRole is the role of a subject whose name is a URL's path and query.
const AddressRole = "address"

// AuditTarget names a subject in the audit log, which contains no path or query.
func AuditTarget(role, name string) string {
	if role == AddressRole {
		return role
	}
	return fmt.Sprintf("%s %q", role, name)
}

func (r *request) auditEntry(kind audit.Kind, detail string) audit.Entry {
	target := plain.Line(r.key, 200)
	if r.review.Paused {
		target = r.review.Method + " " + r.Origin
	} else if r.Role != "" || r.Name != "" {
		target = AuditTarget(r.Role, r.Name)
	}
	return audit.Entry{Kind: kind, Space: r.Space, Origin: r.Origin, Target: target, Rule: r.Rule, Ask: r.ID, Detail: detail}
}

func (r *request) denial() *wire.Error {
	refusal := wire.Errorf(wire.Denied, "the user denied approval request %s: %s", r.ID, r.Action).
		WithHint("Don't try it another way; tell the user what is left undone.").WithEffect(wire.None)
	refusal.Ask = r.ID
	return refusal
}

// Store holds the requests and grants of one daemon. The zero value is empty.
type Store struct {
	all     []*request
	changed chan struct{}
}

// Changed returns a channel that is closed when a request is next raised, answered or dropped.
func (s *Store) Changed() <-chan struct{} {
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

func (s *Store) broadcast() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *Store) drop(matches func(*request) bool) {
	before := len(s.all)
	if s.all = slices.DeleteFunc(s.all, matches); len(s.all) != before {
		s.broadcast()
	}
}

// unexpired drops the expired requests, and returns the others.
func (s *Store) unexpired() []*request {
	s.drop(func(r *request) bool { return r.claimedBy == nil && time.Now().After(r.Expires) })
	return s.all
}

func (s *Store) find(matches func(*request) bool) *request {
	if i := slices.IndexFunc(s.unexpired(), matches); i >= 0 {
		return s.all[i]
	}
	return nil
}

func (s *Store) findOpen(id string) *request {
	return s.find(func(r *request) bool { return r.ID == id && r.state == open })
}

// Empty reports whether there is no request, grant or denial.
func (s *Store) Empty() bool { return len(s.unexpired()) == 0 }

// IsOpen reports whether a request is waiting for the user.
func (s *Store) IsOpen(id string) bool { return s.findOpen(id) != nil }

// Open returns the requests that are waiting for the user, oldest first.
func (s *Store) Open() []wire.Ask {
	list := []wire.Ask{}
	for _, r := range s.unexpired() {
		if r.state == open {
			list = append(list, r.Ask)
		}
	}
	return list
}

// Reviews is Open for the user: each request has its Review.
func (s *Store) Reviews() []wire.Ask {
	list := s.Open()
	for i, ask := range list {
		if r := s.findOpen(ask.ID); r != nil {
			list[i].Review = new(r.review)
		}
	}
	return list
}

// DropScope removes the requests and grants of a scope that has ended.
func (s *Store) DropScope(scope Scope) { s.drop(func(r *request) bool { return r.scope == scope }) }

// Raised is the result of Raise.
type Raised struct {
	Ask wire.Ask
	// IsNew is set if the user has not been asked this yet.
	IsNew bool
	// Refusal is the error for the script: approval_required, or denied if the user has just said no.
	Refusal *wire.Error
	Entry   audit.Entry
}

// Raise opens a request for a decision that needs approval and that no grant covers. It
// reuses an open request for the same thing, and uses up the user's denial of one.
func (s *Store) Raise(by Requester, d policy.Decision, subject Subject) Raised {
	q, code, scope := questionOf(d, subject), subject.binding(), by.scopeFor(d)
	r := s.find(func(r *request) bool {
		return r.scope == scope && r.question == q && r.code == code && (r.state == open || r.state == denied)
	})
	if r != nil && r.state == denied {
		r.state = used
		return Raised{Ask: r.Ask, Refusal: r.denial(), Entry: r.auditEntry(audit.KindDenial, "denied by a person")}
	}
	isNew := r == nil
	if isNew {
		if waiting := s.Open(); len(waiting) >= maxOpen {
			s.drop(func(r *request) bool { return r.ID == waiting[0].ID })
		}
		r = &request{question: q, scope: scope, code: code, review: cleanReview(subject.Review), Ask: wire.Ask{
			ID: strings.ToLower(rand.Text()[:8]), Space: scope.String(), Created: time.Now(),
			Action: plain.Line(d.Reason, 400), Rule: plain.Line(d.Rule, 200), Origin: plain.Line(subject.Origin, 200),
			Role: plain.Line(subject.Role, 40), Name: plain.Line(subject.Name, 200),
			Detail: plain.Line(subject.Code+" "+subject.URL, 2000), Code: exactText(subject.Code), Shared: scope.Group != "" && isLogin(d),
		}}
		s.all = append(s.all, r)
	}
	r.Expires, r.Box, r.Tab = time.Now().Add(openLifetime), subject.Box, subject.Tab
	s.broadcast()

	refusal := wire.AsError(d.Err(), wire.ApprovalRequired)
	refusal.Ask = r.ID
	refusal.Hint = fmt.Sprintf("Ask the user to run `browserctl approve %s`; then waitForApproval('%[1]s'), and repeat the call.", r.ID)
	if other, found := strings.CutPrefix(d.Change, "approve it, or "); found {
		refusal.Hint += " Or they can " + other + "."
	}
	if r.review.Paused {
		refusal.Hint = pausedHint(r)
	}
	return Raised{Ask: r.Ask, IsNew: isNew, Refusal: refusal, Entry: r.auditEntry(audit.KindAsk, "")}
}

// Answer records the user's answer to an open request, and returns its audit entry.
func (s *Store) Answer(answer wire.Answer) (audit.Entry, error) {
	r := s.findOpen(answer.ID)
	if r == nil {
		return audit.Entry{}, wire.NoSuchAsk(answer.ID)
	}
	if loan := r.review.Loan; answer.Confirm != "" && (loan == nil || !slices.Contains(loan.Choices, answer.Confirm)) {
		return audit.Entry{}, wire.Errorf(wire.Usage, "approval request %s doesn't offer the choice %.40q", r.ID, answer.Confirm)
	}
	approve, forSpace := answer.Approve, answer.ForSpace
	r.confirm = answer.Confirm
	detail, lifetime := "approved", answerLifetime
	r.state, r.approved, r.standing = granted, approve, approve && (forSpace || r.Shared)
	switch {
	case !approve:
		r.state, detail = denied, "denied"
	case r.standing:
		detail, lifetime = "approved for the space", standingLifetime
	}
	if r.review.Paused && !r.standing {
		r.state = used
	}
	if approve && r.confirm != "" {
		detail += ", " + r.confirm
	}
	r.Expires = time.Now().Add(lifetime)
	s.broadcast()
	return r.auditEntry(audit.KindPerson, detail), nil
}

// Result reports whether the user has answered a request. It fails if they denied it, which uses up the denial.
func (s *Store) Result(id string) (answered bool, err error) {
	switch r := s.find(func(r *request) bool { return r.ID == id }); {
	case r == nil:
		return false, wire.NoSuchAsk(id).WithHint("It has expired, or its space has ended. Repeat the call for a new one.")
	case r.state == open:
		return false, nil
	case r.approved:
		return true, nil
	case r.dropped != "":
		return true, r.errDropped()
	default:
		r.state = used
		return true, r.denial()
	}
}
