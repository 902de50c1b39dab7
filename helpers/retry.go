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

// pollInterval is the longest pause between two tries. A change of the DOM or
// an event of the browser ends it sooner; layout and frames give no such sign.
const pollInterval = 100 * time.Millisecond

// retryError is a failure that waiting may mend. It is put into words only if it lasts.
type retryError struct {
	describe func(context.Context) *wire.Error
	// patience, if set, is how long it may last, whatever the timeout.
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

// retryableBriefly is notYet for what passes with a re-render, or else stays.
func retryableBriefly(describe func(context.Context) *wire.Error) error {
	return &retryError{describe: describe, timeout: time.Second}
}

// retry is the one loop behind every action and wait: it tries until attempt
// succeeds, fails for good, or is still pending at the deadline.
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
				return wire.Errorf(wire.Timeout, "the page kept being replaced for %v", c.timeout())
			}
			return pending.describe(ctx)
		}
		// On a page that never rests, trying may take half of its time and no more.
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
