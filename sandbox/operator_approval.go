package sandbox

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// Asks returns the open approval requests, oldest first, as an agent may see them.
func (s *Sandbox) Asks() []wire.Ask {
	defer s.lock()()
	return s.approvals.Open()
}

// Reviews is Asks for the user: each request has its Review.
func (s *Sandbox) Reviews() []wire.Ask {
	defer s.lock()()
	return s.approvals.Reviews()
}

// Grants returns the standing grants, oldest first.
func (s *Sandbox) Grants() []wire.Grant {
	defer s.lock()()
	return s.approvals.Grants()
}

// Withdraw ends a standing grant.
func (s *Sandbox) Withdraw(id string) error {
	unlock := s.lock()
	entry, err := s.approvals.Withdraw(id)
	unlock()
	if err == nil {
		s.audit.Write(entry)
	}
	return err
}

// AsksChanged returns a channel that is closed when an approval request is next
// opened, answered or dropped. Call it before Asks.
func (s *Sandbox) AsksChanged() <-chan struct{} {
	defer s.lock()()
	return s.approvals.Changed()
}

// OnAsk calls watcher, on its own goroutine, with each new approval request.
func (s *Sandbox) OnAsk(watcher func(wire.Ask)) {
	defer s.lock()()
	s.onAsk = watcher
}

// Answer gives the user's answer to an open approval request. No script can reach it.
func (s *Sandbox) Answer(id string, approve, forSpace bool) error {
	return s.AnswerWith(wire.Answer{ID: id, Approve: approve, ForSpace: forSpace})
}

// AnswerWith is Answer with the user's choice for a loan.
func (s *Sandbox) AnswerWith(answer wire.Answer) error {
	unlock := s.lock()
	entry, err := s.approvals.Answer(answer)
	for _, sp := range s.spaces {
		sp.reviewPausedLocked()
	}
	unlock()
	if err == nil {
		s.audit.Write(entry)
	}
	return err
}

// AwaitAnswer waits for the user to answer an approval request, and lets other runs use the
// space meanwhile. It returns false at the timeout, and an error if the user denies the request.
func (r *Run) AwaitAnswer(ctx context.Context, id string, timeout time.Duration) (bool, error) {
	expired := time.After(timeout)
	for {
		unlock := r.lock()
		answered, err := r.sandbox.approvals.Result(id)
		if answered || err != nil {
			unlock()
			if err == nil {
				r.awaitSent(ctx, id)
			}
			return err == nil, err
		}
		r.releaseSpaceLocked()
		changed := r.sandbox.approvals.Changed()
		unlock()
		select {
		case <-changed:
		case <-expired:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// addTitleLocked adds the title of the tab's page to an approval request. The browser answers even while the page can't.
func (t *tab) addTitleLocked(id string) {
	sp := t.space
	t.main.session.browser.conn.SendThen("", target.CommandGetTargetInfo, target.GetTargetInfoParams{TargetID: t.id}, func(answer jsontext.Value) {
		defer sp.sandbox.lock()()
		sp.sandbox.approvals.SetTitle(id, sp.logins.Secrets().Text(cdp.Field(answer, "targetInfo", "title")))
	})
}
