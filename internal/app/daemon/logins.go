package daemon

import (
	"context"
	"encoding/json"

	"run-browser/internal/wire"
)

func (d *daemon) vault(ctx context.Context, request wire.Request) (any, error) {
	var wanted wire.VaultRequest
	if err := json.Unmarshal(request.Params, &wanted); err != nil {
		return nil, err
	}
	return d.sandbox.Vault(ctx, wanted)
}

func (d *daemon) recall(ctx context.Context, request wire.Request) (any, error) {
	var site string
	if err := json.Unmarshal(request.Params, &site); err != nil {
		return nil, err
	}
	return nil, d.sandbox.RecallLogin(ctx, site)
}
