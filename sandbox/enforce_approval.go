package sandbox

import (
	"context"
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
	// askLife is how long an ask stays open after it was last raised.
	askLife = time.Hour
	// answerLife is how long a denial or a one-use grant waits for its call.
	answerLife = 15 * time.Minute
	// lastingLife ends a grant for the life of a space that lives on.
	lastingLife = 12 * time.Hour
	maxOpenAsks = 100
)

// Subject is what a decision is about, beyond its Key. A grant holds for one
// Origin, Role and Name; a one-use grant also for one Code.
type Subject struct {
	Origin string
	// Role and Name are the control's, so that a grant survives a reload.
	Role, Name string
	// Code is the script's code or parameters.
	Code string
	// URL, Tab and Box are only shown.
	URL string
	Tab Tab
	Box *wire.Box
}

// question is what makes two asks the same.
type question struct{ key, origin, role, name string }

type askState int

const (
	askOpen askState = iota
	askGranted
	askDenied
	// askOver is an answer that has been used, kept for waitForApproval.
	askOver
)

// ask is a question to a person, and then their answer.
type ask struct {
	wire.Ask
	question
	scope askScope
	code  [sha256.Size]byte
	// tab shows the control, if there is one.
	tab   *tab
	state askState
	// approved is the answer; lasting says that it holds for the life of the scope.
	approved, lasting bool
	// user is the call that has claimed a one-use grant. spent says that a
	// request has gone out on it, so that the call can't give it back.
	user  *Trace
	spent bool
	// picture is what a person is shown of the tab.
	picture       *TargetPicture
	photographing bool
}

// askBook holds the asks of a sandbox, under its lock.
type askBook struct {
	all     []*ask
	changed chan struct{}
	watcher func(wire.Ask)
}

func (b *askBook) broadcast() {
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

func (b *askBook) nextChange() <-chan struct{} {
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

func (b *askBook) drop(gone func(*ask) bool) {
	before := len(b.all)
	if b.all = slices.DeleteFunc(b.all, gone); len(b.all) != before {
		b.broadcast()
	}
}

// live returns the asks that haven't expired.
func (b *askBook) live() []*ask {
	if len(b.all) > 0 {
		now := time.Now()
		b.drop(func(a *ask) bool { return a.user == nil && now.After(a.Expires) })
	}
	return b.all
}

func (b *askBook) find(matches func(*ask) bool) *ask {
	if i := slices.IndexFunc(b.live(), matches); i >= 0 {
		return b.all[i]
	}
	return nil
}

// Asks returns the open asks, oldest first.
func (s *Sandbox) Asks() []wire.Ask {
	defer s.lock()()
	open := []wire.Ask{}
	for _, a := range s.asks.live() {
		if a.state == askOpen {
			open = append(open, a.Ask)
		}
	}
	return open
}

// AsksChanged returns what is closed when an ask is next made, answered or
// dropped. Take it before calling Asks.
func (s *Sandbox) AsksChanged() <-chan struct{} {
	defer s.lock()()
	return s.asks.nextChange()
}

// OnAsk has watcher called, on a goroutine of its own, with each new ask.
func (s *Sandbox) OnAsk(watcher func(wire.Ask)) {
	defer s.lock()()
	s.asks.watcher = watcher
}

// Answer gives a person's answer to an open ask. No script has a way here.
func (s *Sandbox) Answer(id string, approve, forSpace bool) error {
	unlock := s.lock()
	a := s.asks.find(func(a *ask) bool { return a.ID == id && a.state == askOpen })
	if a == nil {
		unlock()
		return wire.NoSuchAsk(id)
	}
	entry := a.entry(audit.KindPerson, "denied")
	a.state, a.approved, a.Expires = askDenied, approve, time.Now().Add(answerLife)
	if approve {
		a.state, entry.Detail = askGranted, "approved"
	}
	if approve && (forSpace || a.Shared) {
		a.lasting, a.Expires, entry.Detail = true, time.Now().Add(lastingLife), "approved for the space"
	}
	s.asks.broadcast()
	unlock()
	s.record(entry)
	return nil
}

func (a *ask) entry(kind audit.Kind, detail string) audit.Entry {
	target := plain.Line(a.key, 200)
	if a.Role != "" || a.Name != "" {
		target = fmt.Sprintf("%s %q", a.Role, a.Name)
	}
	return audit.Entry{Kind: kind, Space: a.Space, Origin: a.Origin, Target: target, Rule: a.Rule, Ask: a.ID, Detail: detail}
}

// raiseLocked returns the refusal for an Ask that no grant covers, with the entry
// for the audit log. It opens an ask unless a person has just denied the same.
func (s *Sandbox) raiseLocked(asker asker, d policy.Decision, subject Subject) (*wire.Error, audit.Entry) {
	q, code, scope := questionOf(d, subject), sha256.Sum256([]byte(subject.Code)), asker.scopeFor(d)
	a := s.asks.find(func(a *ask) bool {
		return a.scope == scope && a.question == q && a.code == code && (a.state == askOpen || a.state == askDenied)
	})
	if a != nil && a.state == askDenied {
		a.state = askOver
		return a.denial(), a.entry(audit.KindDenial, "denied by a person")
	}
	isNew := a == nil
	if isNew {
		s.asks.makeRoom()
		a = &ask{question: q, scope: scope, code: code, Ask: wire.Ask{
			ID: strings.ToLower(rand.Text()[:8]), Space: scope.String(), Created: time.Now(),
			Action: plain.Line(d.Reason, 400), Rule: plain.Line(d.Rule, 200), Origin: plain.Line(subject.Origin, 200),
			Role: plain.Line(subject.Role, 40), Name: plain.Line(subject.Name, 200),
			Detail: plain.Line(subject.Code+" "+subject.URL, 2000), Shared: scope.group != "" && isLogin(d),
		}}
		s.asks.all = append(s.asks.all, a)
	}
	a.Expires, a.Box, a.Tab = time.Now().Add(askLife), subject.Box, ""
	if a.tab = subject.Tab.tab; a.tab != nil {
		a.Tab = string(a.tab.id)
	}
	a.takeScreenshotLocked()
	if isNew && s.asks.watcher != nil {
		go s.asks.watcher(a.Ask)
	}
	s.asks.broadcast()

	refusal := wire.AsError(d.Err(), wire.ApprovalRequired)
	refusal.Ask = a.ID
	refusal.Hint = fmt.Sprintf("Ask the user to run `browserctl approve %s`; then waitForApproval('%s'), and repeat the call.", a.ID, a.ID)
	if other, found := strings.CutPrefix(d.Change, "approve it, or "); found {
		refusal.Hint += " Or they can " + other + "."
	}
	return refusal, a.entry(audit.KindAsk, "")
}

// makeRoom drops the oldest open ask if there are too many for a person to read.
func (b *askBook) makeRoom() {
	open := slices.DeleteFunc(slices.Clone(b.all), func(a *ask) bool { return a.state != askOpen })
	if len(open) >= maxOpenAsks {
		b.all = without(b.all, open[0])
	}
}

func (a *ask) denial() *wire.Error {
	refusal := wire.Errorf(wire.Denied, "a person denied ask %s: %s", a.ID, a.Action).
		WithHint("Don't try it another way; tell the user what is left undone.").WithEffect(wire.None)
	refusal.Ask = a.ID
	return refusal
}

// AwaitAnswer waits for a person's answer to an ask, and lets others use the
// run's space meanwhile. It is false at the timeout, and fails if they deny it.
func (r *Run) AwaitAnswer(ctx context.Context, id string, timeout time.Duration) (bool, error) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for {
		changed, err := r.answerTo(id)
		if changed == nil {
			return err == nil, err
		}
		select {
		case <-changed:
		case <-timer.C:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// answerTo returns what to wait for while the ask is open.
func (r *Run) answerTo(id string) (<-chan struct{}, error) {
	defer r.lock()()
	book := &r.sandbox.asks
	switch a := book.find(func(a *ask) bool { return a.ID == id }); {
	case a == nil:
		return nil, wire.NoSuchAsk(id).WithHint("It has expired, or its space has ended. Repeat the call for a new one.")
	case a.state == askOpen:
		r.releaseSpaceLocked()
		return book.nextChange(), nil
	case a.approved:
		return nil, nil
	default:
		a.state = askOver
		return nil, a.denial()
	}
}
