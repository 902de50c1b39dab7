package helpers

import (
	"context"
	"errors"
	"time"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// pollInterval is the longest pause between two attempts. A DOM mutation or a browser event ends the pause early, but
// changes in layout or inside frames don't.
const pollInterval = 100 * time.Millisecond

// retryError is a failure that waiting may fix. Its message is only built if it persists.
type retryError struct {
	describe func(context.Context) *wire.Error
	// timeout, if set, is the longest that this failure is retried, even if the call's timeout is longer.
	timeout time.Duration
}

func (*retryError) Error() string { return "not yet" }

func isRetryable(err error) bool {
	_, pending := errors.AsType[*retryError](err)
	return pending
}

func retryable(describe func(context.Context) *wire.Error) error {
	return &retryError{describe: describe}
}

func retryableError(failure *wire.Error) error {
	return retryable(func(context.Context) *wire.Error { return failure })
}

// retryableBriefly is for a failure that either disappears with the next render or is permanent.
func retryableBriefly(describe func(context.Context) *wire.Error) error {
	return &retryError{describe: describe, timeout: time.Second}
}

// retry is the loop behind every action and wait. It calls attempt until that succeeds, returns an error that isn't
// retryable, or the deadline passes.
func (c *call) retry(ctx context.Context, deadline time.Time, attempt func(context.Context) error) error {
	ctx, cancel := c.withDeadline(ctx)
	defer cancel()
	var failingSince time.Time
	for {
		changed, began := c.tab.Changed(), time.Now()
		err := attempt(ctx)
		pending, _ := errors.AsType[*retryError](err)
		if pending == nil && !errors.Is(err, sandbox.ErrDocumentGone) {
			return err
		}
		if pending == nil || pending.timeout == 0 || failingSince.IsZero() {
			failingSince = time.Now()
		}
		if !time.Now().Before(deadline) || pending != nil && pending.timeout > 0 && time.Since(failingSince) > pending.timeout {
			if pending == nil {
				return wire.Errorf(wire.Timeout, "the page kept navigating for %v", c.timeout())
			}
			return pending.describe(ctx)
		}
		// Pause for as long as the attempt took, so that retries use at most half the time of a page that changes
		// constantly.
		if err := pause(ctx, min(time.Since(began), time.Until(deadline), pollInterval), nil); err != nil {
			return err
		}
		c.awaitChange(ctx, min(pollInterval, time.Until(deadline)), changed)
	}
}

func (c *call) awaitChange(ctx context.Context, longest time.Duration, changed <-chan struct{}) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	mutated := make(chan struct{})
	if doc, ready := c.tab.MainFrame().ReadyDocument(); ready {
		reply := dom.Send(ctx, doc, page.NextMutation, longest.Milliseconds())
		go func() {
			if err := reply.Wait(ctx, nil); err == nil || errors.Is(err, sandbox.ErrDocumentGone) {
				close(mutated)
			}
		}()
	}
	select {
	case <-mutated:
	case <-changed:
	case <-ctx.Done():
	}
}
