package daemon

import (
	"context"
	"encoding/json"

	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func (d *daemon) saveTool(ctx context.Context, request wire.Request) (any, error) {
	var save wire.SaveTool
	if err := json.Unmarshal(request.Params, &save); err != nil {
		return nil, err
	}
	work := sandbox.WorkingFolder(request.Dir, request.Env, d.endpoint.Home, endpoint.SocketFolder())
	return d.learner.Save(ctx, save, work, request.Dir)
}
