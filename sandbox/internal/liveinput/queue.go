package liveinput

import (
	"context"
	"slices"

	"run-browser/internal/wire"
)

const maxWaiting = 1000

// Sender sends one input. It returns a function that waits until the next input may be sent, or nil if it may follow at once.
type Sender func() (await func(context.Context))

// Queue passes a user's inputs to a page, each after the page has taken the one before. The browser sends a key to
// the frame that has the focus at that moment, so without the queue a key could overtake a click that moves the focus.
// The zero value is empty. It is not safe for concurrent use.
type Queue struct {
	waiting []queued
	busy    bool
	// down contains the keys and buttons whose press has been sent and whose release has not.
	down map[string]bool
}

type queued struct {
	Input
	send Sender
}

// Add appends an input, and merges consecutive mouse moves. A full queue accepts only the release of what is pressed.
func (q *Queue) Add(in Input, send Sender) error {
	last := len(q.waiting) - 1
	switch {
	case in.Kind == "mouseMoved" && last >= 0 && q.waiting[last].Kind == in.Kind:
		q.waiting[last] = queued{in, send}
	case len(q.waiting) >= maxWaiting && !q.endsPress(in):
		return wire.Errorf(wire.Limit, "the page isn't taking input").WithHint("Wait for it, or reload it.")
	default:
		q.waiting = append(q.waiting, queued{in, send})
	}
	return nil
}

// Flush sends the waiting inputs, up to the first that must be waited for, and returns that wait.
// If it is not nil, the queue is busy until the caller has waited and called Flush again.
func (q *Queue) Flush() (await func(context.Context)) {
	for await == nil && len(q.waiting) > 0 {
		next := q.waiting[0]
		q.waiting = slices.Delete(q.waiting, 0, 1)
		await = q.send(next)
	}
	q.busy = await != nil
	return await
}

// Busy reports whether the page has yet to take the last input that was sent.
func (q *Queue) Busy() bool { return q.busy }

// Skip discards an input, unless it releases a key or button that the page considers pressed. That is sent at once.
func (q *Queue) Skip(in Input, send Sender) {
	if name, pressed := in.press(); !pressed && q.down[name] {
		q.send(queued{in, send})
	}
}

// Drop empties the queue for a page that may stay open, without leaving a key or button stuck.
func (q *Queue) Drop() {
	for _, in := range q.waiting {
		q.Skip(in.Input, in.send)
	}
	q.waiting = nil
}

// Forget empties the queue for a page that is gone, so that the next page does not get what was typed for it.
func (q *Queue) Forget() { q.waiting, q.down = nil, nil }

// endsPress reports whether an input releases something that the sent and waiting inputs leave pressed.
func (q *Queue) endsPress(in Input) bool {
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

func (q *Queue) send(in queued) (await func(context.Context)) {
	if q.down == nil {
		q.down = map[string]bool{}
	}
	if name, pressed := in.press(); pressed {
		q.down[name] = true
	} else {
		delete(q.down, name)
	}
	return in.send()
}
