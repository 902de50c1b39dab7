package helpers

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

// action is the state of a call that sends input.
type action struct {
	call *call
	// effect is always up to date. It is Unknown from just before input is sent until the page confirms or blocks it.
	effect wire.Effect
	watch  *sandbox.Watch
	// origin and control identify the target in the audit log.
	origin, control string
	// secrets are the passwords and card details that the action has typed.
	secrets []string
	// uploadsFolder is set if the action gives the page a folder instead of files.
	uploadsFolder bool
	// token identifies the action to the page code.
	token    string
	reaction reaction
	// settleBy is the end of the wait for the requests that the input caused, once that wait has begun.
	settleBy time.Time

	// These channels order actions. An action joins its tab's queue (queued) after the script's previous action has
	// joined one (previousQueued). It starts when the action ahead of it is done.
	previousQueued, queued chan struct{}
	ahead, done            chan struct{}
}

// actionResult is what an action returns to the script.
type actionResult struct {
	Effect wire.Effect `json:"effect"`
	sandbox.Outcome
	consequences
	Value any `json:"value,omitempty"`
}

func (s *Session) newAction(c *call) *action {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := &action{call: c, effect: wire.None, token: rand.Text()[:8], previousQueued: s.lastQueued, queued: make(chan struct{}), done: make(chan struct{})}
	s.lastQueued = a.queued
	return a
}

// waitForTurn waits for the script's earlier actions in the same tab, so that their input never interleaves.
func (a *action) waitForTurn(ctx context.Context) error {
	c, s := a.call, a.call.session
	if err := awaitClosed(ctx, a.previousQueued); err != nil {
		return err
	}
	if err := c.chooseTab(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	a.ahead, s.lastDone[c.tab.ID()] = s.lastDone[c.tab.ID()], a.done
	s.mu.Unlock()
	close(a.queued)
	a.queued = nil
	return awaitClosed(ctx, a.ahead)
}

// leaveQueue lets later actions start once all earlier ones have finished.
func (a *action) leaveQueue() {
	go func() {
		if a.queued != nil {
			_ = awaitClosed(context.Background(), a.previousQueued)
			close(a.queued)
		}
		_ = awaitClosed(context.Background(), a.ahead)
		close(a.done)
	}()
}

func awaitClosed(ctx context.Context, signal chan struct{}) error {
	if signal == nil {
		return nil
	}
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// perform runs the helper, and then waits for the work that it caused.
func (a *action) perform(ctx context.Context) (any, error) {
	c := a.call
	if err := a.waitForTurn(ctx); err != nil {
		return nil, err
	}
	if err := a.checkTabReady(); err != nil {
		return nil, err
	}
	c.startClock()
	a.origin, a.watch = policy.Origin(c.tab.URL()), c.tab.Watch()
	a.watch.BeginInput()
	defer a.watch.End()
	value, err := c.helper.run(ctx, c)
	result := actionResult{Effect: a.effect, Value: value}
	if a.effect == wire.Committed && err == nil {
		result.Outcome, result.consequences, err = a.settle(ctx)
	}
	a.noteBlurredFields()
	if _, lost := errors.AsType[sandbox.Lost](err); lost {
		a.effect = wire.Unknown
	}
	if a.effect == wire.Unknown {
		c.tab.SetUnconfirmed(true)
		return nil, a.unconfirmed(err)
	}
	return result, err
}

func (a *action) checkTabReady() error {
	c := a.call
	if c.helper.answersDialog {
		return nil
	}
	if err := c.tab.Blocked(); err != nil {
		return err
	}
	if c.tab.Unconfirmed() {
		return wire.Errorf(wire.EffectUnknown, "%s was not sent, because an earlier action in this tab may or may not have happened", c.helper.name).
			WithHint("Check the page with snapshotText() or getText(), and then decide whether to repeat it.")
	}
	return nil
}

func (a *action) unconfirmed(cause error) error {
	why := "the page did not confirm it in time"
	if failure, known := errors.AsType[*wire.Error](cause); known && failure.Code != wire.Timeout {
		why = failure.Message
	} else if errors.Is(cause, sandbox.ErrDocumentGone) {
		why = "the page navigated before confirming it"
	}
	return wire.Errorf(wire.EffectUnknown, "the input of %s was sent, but %s", a.call.helper.name, why).
		WithHint("It may have worked. Check with snapshotText() before you repeat it.")
}

// attempt calls try in the retry loop, each time the page is ready for input. Input with an unknown effect is never
// sent again.
func (a *action) attempt(ctx context.Context, try func(context.Context) error) error {
	c := a.call
	var final error
	err := c.retry(ctx, c.deadline, func(ctx context.Context) error {
		if err := c.tab.AwaitCommit(ctx, time.Until(c.deadline)+replyGrace); err != nil {
			return err
		}
		if err := c.tab.Blocked(); err != nil {
			return err
		}
		c.tab.AwaitDrawn(ctx)
		err := try(ctx)
		if err != nil && a.effect == wire.Unknown {
			final = err
			return nil
		}
		return err
	})
	return errors.Join(final, err)
}
