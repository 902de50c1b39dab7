package sandbox

import (
	"context"
	"errors"

	"run-browser/sandbox/internal/cdp"
)

// Reply is the answer to come of a command.
type Reply struct {
	tab     Tab
	refusal error
	pending *cdp.Pending
	// dialog was open when the command was sent; blocked is closed when one opens later.
	dialog  *Dialog
	blocked <-chan struct{}
	// paused is closed when a request is paused for approval, and pauses is the space's count of those before the call
	// acted. mayFetch is set if the command may be waiting for a request.
	paused   <-chan struct{}
	pauses   int
	mayFetch bool
}

// Refusal returns why the command was not sent, or nil if it was.
func (r Reply) Refusal() error { return r.refusal }

// Wait decodes the answer into result, which may be nil. It fails with
// dialog_open rather than wait behind a dialog, and with approval_required rather than wait for a paused request.
func (r Reply) Wait(ctx context.Context, result any) error {
	if r.refusal != nil {
		return r.refusal
	}
	if r.dialog != nil {
		return r.dialog.blocks()
	}
	select {
	case <-r.pending.Done():
	case <-ctx.Done():
	case <-r.paused:
		var err error
		if r.paused, err = r.pausedError(); err != nil && !r.pending.IsDone() {
			return err
		}
		return r.Wait(ctx, result)
	case <-r.blocked:
		if err := r.tab.Blocked(); err != nil && !r.pending.IsDone() {
			return err
		}
	}
	err := cdp.Translate(r.pending.Wait(ctx, result))
	if errors.Is(err, ErrDocumentGone) {
		defer r.tab.run.lock()()
		if unusable := r.tab.checkUsableLocked(); unusable != nil {
			return unusable
		}
	}
	return err
}

// Send sends a helper's command to the tab, without waiting for its answer.
func (t Tab) Send(ctx context.Context, method string, params any) Reply {
	return t.send(ctx, t.session(), byHelper, method, params)
}

// Call sends a helper's command to the tab, and decodes its answer.
func (t Tab) Call(ctx context.Context, method string, params, result any) error {
	return t.Send(ctx, method, params).Wait(ctx, result)
}

// CallForScript is Call for a command that carries a script's own code.
func (d Document) CallForScript(ctx context.Context, method string, params, result any) error {
	return d.Frame.Tab.send(ctx, d.document.session, byScript, method, params).Wait(ctx, result)
}
