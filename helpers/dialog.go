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
		options: []param{{"accept", "boolean", "required: OK or Cancel"}, {"text", "string", "a prompt's answer"}},
		doc: "Answers the confirm or prompt that blocks the page, and waits for the navigation that follows. " +
			"Alerts, and warnings about leaving a page, are accepted for you with a notice.",
		example: "const { dialog } = await click('text=Empty the basket')\nawait handleDialog({ accept: dialog.message.includes('Empty') })",
		run:     handleDialog,
	}}
}

func handleDialog(ctx context.Context, c *call) (any, error) {
	if !c.Has("accept") && !c.Has("text") {
		return nil, c.helper.badArgument("say { accept: true } or { accept: false }")
	}
	a, accept := c.action, c.Bool("accept", true)
	// Cancel is open to every mode, as the dialog would else block its page for good.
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
		return nil, wire.Errorf(wire.NotFound, "no dialog is open").WithHint("A dialog that is part of the page shows in snapshotText(): click its button.")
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
	// What the page does with the answer comes only now.
	g := a.newGesture()
	if doc, ready := c.tab.MainFrame().ReadyDocument(); ready {
		g.guarded = []sandbox.Document{doc}
	}
	g.finish(ctx, nil, func(reports) bool { return true })
	return nil, nil
}
