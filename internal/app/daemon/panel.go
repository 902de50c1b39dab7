package daemon

import (
	"context"

	"run-browser/internal/app/panel"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// newPanel counts each open panel as a client, so that the daemon isn't idle while the user is watching.
func (d *daemon) newPanel() *panel.Panel {
	return panel.New(panel.Options{Sandbox: d.sandbox, AuditFolder: sandbox.AuditFolder(d.endpoint.Home), Enter: d.enter, Leave: d.leave})
}

func (d *daemon) panelLink(context.Context, wire.Request) (any, error) { return d.panel.Link() }
