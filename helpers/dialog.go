package helpers

import (
	"context"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

func dialogHelpers() []helper {
	return []helper{{
		name: "handleDialog", classes: reads, kind: acting, answersDialog: true, result: "Acted", errors: []wire.Code{wire.NotFound},
		options: []param{{"accept", "boolean", "required; true presses OK and false presses Cancel"}, {"text", "string", "the answer to a prompt"}},
		doc: "Answers the confirm or prompt dialog that blocks the page, and waits for any navigation that follows. " +
			"Alerts and warnings about leaving a page are accepted automatically, with a notice.",
		example: "const { dialog } = await click('text=Empty the basket')\nawait handleDialog({ accept: dialog.message.includes('Empty') })",
		run:     handleDialog,
	}}
}

func handleDialog(ctx context.Context, c *call) (any, error) {
	if !c.Has("accept") && !c.Has("text") {
		return nil, c.helper.badArgument("pass { accept: true } or { accept: false }")
	}
	a, accept := c.action, c.Bool("accept", true)
	// Dismissing is allowed in every mode, because the dialog would otherwise block its page forever.
	if accept {
		if err := c.run.Decide(ctx, c.run.Policy().Tool(c.helper.name, policy.Input)); err != nil {
			return nil, err
		}
	}
	if c.tab.Dialog() == nil && c.tab.AlertAccepted() {
		return nil, nil
	}
	a.watch.Await(ctx, time.Until(c.deadline), func(sandbox.Seen) bool { return false })
	dialog := c.tab.Dialog()
	if dialog == nil {
		return nil, wire.Errorf(wire.NotFound, "no dialog is open").WithHint("If the dialog is part of the page, find its button with snapshotText() and click it.")
	}
	a.control = dialog.Type
	var text *string
	if c.Has("text") {
		text = new(c.Text("text"))
	}
	if err := c.tab.Answer(ctx, dialog, accept, text); err != nil {
		return nil, err
	}
	a.effect = wire.Committed
	// The page only now reacts to the answer, so wait for that.
	g := a.newGesture()
	if doc, ready := c.tab.MainFrame().ReadyDocument(); ready {
		g.guarded = []sandbox.Document{doc}
	}
	g.finish(ctx, nil, func(reports) bool { return true })
	return nil, nil
}
