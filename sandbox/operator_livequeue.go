package sandbox

import (
	"context"
	"slices"
	"time"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/liveinput"
)

// inputTimeout limits the wait for the reply to an input. A frame that hangs or is removed never replies.
const inputTimeout = 5 * time.Second

// inputQueue contains the user's inputs that are waiting for a tab.
type inputQueue struct {
	liveinput.Queue
	// answered is the last dialog that the user has answered.
	answered *Dialog
}

// untilAnswered returns the wait for an input that is complete once the browser has replied.
func untilAnswered(sent *cdp.Pending) func(context.Context) {
	return func(ctx context.Context) { _ = sent.Wait(ctx, nil) }
}

// queueInputLocked queues an input, and calls send under the mutex when its turn comes.
// Like a browser's window, it ignores input while a dialog is open.
func (t *tab) queueInputLocked(in LiveInput, send liveinput.Sender) error {
	if t.showsDialogLocked() {
		t.inputs.Skip(in, send)
		return nil
	}
	err := t.inputs.Add(in, send)
	if !t.inputs.Busy() {
		t.sendQueuedLocked()
	}
	return err
}

// showsDialogLocked reports whether a dialog is waiting for the user's answer.
func (t *tab) showsDialogLocked() bool { return t.dialog != nil && t.dialog != t.inputs.answered }

// sendQueuedLocked sends inputs up to the first that must be waited for, and continues in the background after that.
func (t *tab) sendQueuedLocked() {
	if t.closed != nil {
		t.inputs.Forget()
	}
	await := t.inputs.Flush()
	if await == nil {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), inputTimeout)
		defer cancel()
		await(ctx)
		defer t.space.sandbox.lock()()
		if t.sendQueuedLocked(); !t.inputs.Busy() {
			t.space.broadcastLocked()
		}
	}()
}

// awaitInputs lets the user's last inputs reach their pages before the takeover ends.
func (sp *space) awaitInputs() {
	_, _ = sp.awaitFor(context.Background(), inputTimeout, func() bool {
		return !slices.ContainsFunc(sp.tabs, func(t *tab) bool { return t.inputs.Busy() && !t.showsDialogLocked() })
	})
}
