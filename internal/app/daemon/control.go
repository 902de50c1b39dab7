package daemon

import (
	"context"
	"encoding/json"

	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// spaces lists the spaces. Any agent may call it, so it omits the tabs of a space that the user controls.
func (d *daemon) spaces(context.Context, wire.Request) (any, error) {
	spaces := d.sandbox.Spaces()
	for i := range spaces {
		if spaces[i].Ownership != wire.AgentOwned {
			spaces[i].Tabs = nil
		}
	}
	return spaces, nil
}

func (d *daemon) control(_ context.Context, request wire.Request) (any, error) {
	var change wire.Control
	if err := json.Unmarshal(request.Params, &change); err != nil {
		return nil, err
	}
	switch key := (sandbox.SpaceKey{ID: change.Space}); {
	case change.Take:
		return nil, d.sandbox.Take(key)
	case change.Cancel:
		return nil, d.sandbox.CancelHelp(key, change.Note)
	default:
		return nil, d.sandbox.GiveBack(key, change.Note)
	}
}

// stopAll returns a warning for the user, or "".
func (d *daemon) stopAll(ctx context.Context, request wire.Request) (any, error) {
	// A client of another build may send different parameters. It is then not treated as the user.
	var stop wire.Stop
	_ = json.Unmarshal(request.Params, &stop)
	if err := d.sandbox.Stop(stop.ByPerson); err != nil {
		return nil, err
	}
	warning := ""
	if stalled := d.sandbox.PingBrowser(ctx); stalled != nil {
		warning = stalled.Message + ", so the daemon stopped without waiting for it"
	}
	d.stop(errStopped)
	d.stopListening()
	return warning, nil
}
