package sandbox

import (
	"context"
	"time"

	"run-browser/internal/wire"
)

// Asks returns the open approval requests, oldest first.
func (s *Sandbox) Asks() []wire.Ask {
	defer s.lock()()
	return s.approvals.Open()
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
	unlock := s.lock()
	entry, err := s.approvals.Answer(id, approve, forSpace)
	unlock()
	if err == nil {
		s.record(entry)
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
