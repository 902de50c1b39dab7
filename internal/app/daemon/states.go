package daemon

import (
	"context"
	"encoding/json"

	"run-browser/internal/wire"
)

func (d *daemon) states(context.Context, wire.Request) (any, error) { return d.sandbox.States().List() }

func (d *daemon) removeState(_ context.Context, request wire.Request) (any, error) {
	var name string
	if err := json.Unmarshal(request.Params, &name); err != nil {
		return nil, err
	}
	return nil, d.sandbox.States().Remove(name)
}
