package daemon

import (
	"context"

	"run-browser/internal/wire"
)

func (d *daemon) policy(_ context.Context, request wire.Request) (any, error) {
	run, err := d.begin(request)
	if err != nil {
		return nil, err
	}
	defer run.End()
	return run.StartingPolicy().Describe(), nil
}
