package sandbox

import (
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// Dialog is an alert, confirm, prompt or beforeunload of a page.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message"`

	defaultText string
}

// dialogOpenedLocked accepts an alert or a beforeunload dialog, which has only one useful answer. It doesn't if the
// user has control of the space, or if the tab is borrowed and no run is using it. Any other dialog blocks its page
// until it is answered.
func (s *session) dialogOpenedLocked(event page.EventJavascriptDialogOpening) {
	t := s.tab
	dialog := &Dialog{Type: string(event.Type), Message: plain.Line(event.Message, 500), defaultText: event.DefaultPrompt}
	t.events.dialog, t.logs.lastDialog = dialog, dialog
	userPresent := t.space.takeover != nil || t.loan != nil && t.space.leaseholder == nil
	if !userPresent && (event.Type == page.DialogTypeAlert || event.Type == page.DialogTypeBeforeunload) {
		sendInternal(s, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		t.space.notifyLocked("dialog", "%s %q was accepted", dialog.Type, dialog.Message)
		return
	}
	t.dialog = dialog
	t.inputs.Drop()
	close(t.blocked)
	t.blocked = make(chan struct{})
	t.space.notifyLocked("dialog", "%s %q is open; answer with handleDialog({ accept })", dialog.Type, dialog.Message)
}

func (s *session) dialogClosedLocked(proto.Empty) { s.tab.dialog = nil }

func (d *Dialog) blocks() error {
	return wire.Errorf(wire.DialogOpen, "a %s dialog blocks the page: %q", d.Type, plain.Line(d.Message, 200)).
		WithHint("Answer it with handleDialog({ accept: true }) or { accept: false }.")
}

// Dialog returns the dialog that is waiting for an answer, or nil.
func (t Tab) Dialog() *Dialog {
	defer t.run.lock()()
	return t.tab.dialog
}

// AlertAccepted reports whether the tab's last dialog needed no answer. It reports each dialog only once.
func (t Tab) AlertAccepted() bool {
	defer t.run.lock()()
	last := t.tab.logs.lastDialog
	t.tab.logs.lastDialog = nil
	return last != nil && last.Type != "confirm" && last.Type != "prompt"
}

// Blocked returns the dialog_open error if a dialog is waiting for an answer, or approval_required if the tab's navigation is.
func (t Tab) Blocked() error {
	if dialog := t.Dialog(); dialog != nil {
		return dialog.blocks()
	}
	defer t.run.lock()()
	return t.tab.pausedNavigationLocked()
}

// Answer closes the dialog. If text is nil, a prompt gets its default text.
func (t Tab) Answer(ctx context.Context, dialog *Dialog, accept bool, text *string) error {
	if text == nil {
		text = &dialog.defaultText
	}
	err := t.Call(ctx, page.CommandHandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept, PromptText: *text}, nil)
	if err != nil {
		return err
	}
	return t.tab.space.await(ctx, func() bool { return t.tab.dialog != dialog || t.tab.closed != nil })
}
