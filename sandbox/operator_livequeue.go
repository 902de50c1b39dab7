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
	// inputTimeout bounds the wait for an input's answer, which a frame that hangs or goes never gives.
	inputTimeout = 5 * time.Second
)

// inputQueue passes a person's inputs to a tab, each after the page has taken the last. The
// browser sends a key to the frame that has the focus then, so it would overtake a click that moves the focus.
type inputQueue struct {
	waiting []queuedInput
	busy    bool
	// down has the keys and buttons whose press was sent, and whose release was not.
	down map[string]bool
	// answered is the last dialog that the person has answered.
	answered *Dialog
}

type queuedInput struct {
	LiveInput
	send sender
}

// sender sends an input under the lock. It returns the wait that must come before the next one, or nil.
type sender func() (await func(context.Context))

// untilAnswered is the wait for an input that is done once the browser has answered it.
func untilAnswered(sent *cdp.Pending) func(context.Context) {
	return func(ctx context.Context) { _ = sent.Wait(ctx, nil) }
}

// queueInputLocked ignores input behind a dialog, as a browser's window does.
func (t *tab) queueInputLocked(in LiveInput, send sender) error {
	q, next := &t.inputs, queuedInput{in, send}
	last := len(q.waiting) - 1
	switch {
	case t.showsDialogLocked():
		q.sendIfOwed(next)
		return nil
	case in.Kind == "mouseMoved" && last >= 0 && q.waiting[last].Kind == in.Kind:
		q.waiting[last] = next
		return nil
	case len(q.waiting) >= maxQueuedInputs && !q.endsPress(in):
		return wire.Errorf(wire.Limit, "the page isn't taking input").WithHint("Wait for it, or reload it.")
	}
	q.waiting = append(q.waiting, next)
	if !q.busy {
		t.sendQueuedLocked()
	}
	return nil
}

// showsDialogLocked reports whether a dialog waits for the person's answer.
func (t *tab) showsDialogLocked() bool { return t.dialog != nil && t.dialog != t.inputs.answered }

// endsPress reports whether an input releases what the sent and the waiting ones leave pressed.
func (q *inputQueue) endsPress(in LiveInput) bool {
	name, pressed := in.press()
	if name == "" || pressed {
		return false
	}
	for _, earlier := range slices.Backward(q.waiting) {
		if same, pressed := earlier.press(); same == name {
			return pressed
		}
	}
	return q.down[name]
}

func (q *inputQueue) send(in queuedInput) (await func(context.Context)) {
	if name, pressed := in.press(); pressed {
		q.down[name] = true
	} else {
		delete(q.down, name)
	}
	return in.send()
}

// sendIfOwed sends only the release of what the page holds as pressed.
func (q *inputQueue) sendIfOwed(in queuedInput) {
	if name, pressed := in.press(); !pressed && q.down[name] {
		q.send(in)
	}
}

// drop empties the queue of a page that may stay, and so leaves it no key or button stuck.
func (q *inputQueue) drop() {
	for _, in := range q.waiting {
		q.sendIfOwed(in)
	}
	q.waiting = nil
}

// forget empties the queue of a page that has gone. What was typed for it is not for the next one.
func (q *inputQueue) forget() {
	q.waiting = nil
	clear(q.down)
}

// sendQueuedLocked sends up to the first input that must be waited for, and goes on after its answer.
func (t *tab) sendQueuedLocked() {
	q := &t.inputs
	var await func(context.Context)
	for await == nil && len(q.waiting) > 0 {
		next := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
		if t.closed == nil {
			await = q.send(next)
		}
	}
	if q.busy = await != nil; !q.busy {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), inputTimeout)
		defer cancel()
		await(ctx)
		defer t.space.sandbox.lock()()
		if t.sendQueuedLocked(); !q.busy {
			t.space.broadcastLocked()
		}
	}()
}

// awaitInputs lets a person's last inputs reach their pages, ahead of the end of their hold.
func (sp *space) awaitInputs() {
	_, _ = sp.awaitFor(context.Background(), inputTimeout, func() bool {
		return !slices.ContainsFunc(sp.tabs, func(t *tab) bool { return t.inputs.busy && !t.showsDialogLocked() })
	})
}
