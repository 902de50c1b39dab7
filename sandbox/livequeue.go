package sandbox

import (
	"context"
	"slices"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

const (
	maxQueuedInputs = 1000
	// inputPatience bounds the wait for an input's answer, which a frame that hangs or goes never gives.
	inputPatience = 5 * time.Second
)

// inputQueue passes a person's inputs to a tab, each after the page has taken the last. The
// browser sends a key to the frame that has the focus then, so it would overtake a click that moves the focus.
type inputQueue struct {
	waiting []queuedInput
	busy    bool
}

type queuedInput struct {
	// control is the hold under which it was made. It is dropped if that has ended.
	control *control
	send    sender
}

// sender sends an input under the lock. It returns the wait that must come before the next one, or nil.
type sender func() (await func(context.Context))

// untilAnswered is the wait for an input that is done once the browser has answered it.
func untilAnswered(sent *cdp.Pending) func(context.Context) {
	return func(ctx context.Context) { _ = sent.Wait(ctx, nil) }
}

func (t *tab) queueInput(send sender) error {
	q := &t.inputs
	if len(q.waiting) >= maxQueuedInputs {
		return wire.Errorf(wire.Limit, "the page isn't taking input").WithHint("Wait for it, or reload it.")
	}
	q.waiting = append(q.waiting, queuedInput{t.space.control, send})
	if !q.busy {
		t.sendQueued()
	}
	return nil
}

// sendQueued sends up to the first input that must be waited for, and goes on after its answer.
func (t *tab) sendQueued() {
	q := &t.inputs
	var await func(context.Context)
	for await == nil && len(q.waiting) > 0 {
		next := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
		if next.control == t.space.control && t.closed == nil {
			await = next.send()
		}
	}
	if q.busy = await != nil; !q.busy {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), inputPatience)
		defer cancel()
		await(ctx)
		defer t.space.sandbox.lock()()
		if t.sendQueued(); !q.busy {
			t.space.announce()
		}
	}()
}

// awaitInputs lets a person's last inputs reach their pages, ahead of the end of their hold.
func (sp *space) awaitInputs() {
	_, _ = sp.awaitFor(context.Background(), inputPatience, func() bool {
		return !slices.ContainsFunc(sp.tabs, func(t *tab) bool { return t.inputs.busy && t.dialog == nil })
	})
}
