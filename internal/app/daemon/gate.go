package daemon

import (
	"context"
	"encoding/json"

	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// begin starts a run without a script, using the flags in the request's parameters.
func (d *daemon) begin(request wire.Request) (*sandbox.Run, error) {
	var flags wire.Script
	if err := json.Unmarshal(request.Params, &flags); err != nil {
		return nil, err
	}
	return d.sandbox.Begin(sandbox.RunOptions{Script: flags, Dir: request.Dir, Env: request.Env, Notice: func(string) {}})
}

func (d *daemon) preflight(ctx context.Context, request wire.Request) (any, error) {
	run, err := d.begin(request)
	if err != nil {
		return nil, err
	}
	defer run.End()
	// The report includes the reason for a failure.
	report, _ := run.Preflight(ctx)
	return report, nil
}

// checkPreflight runs the preflight if the script's flags ask for it.
func (e *execution) checkPreflight(ctx context.Context) *wire.Error {
	if !e.script.Gate && e.script.ExpectBrowser == "" {
		return nil
	}
	_, err := e.run.Preflight(ctx)
	if err == nil {
		return nil
	}
	failure := wire.AsError(err, wire.BrowserUnavailable).WithEffect(wire.None)
	failure.Code, failure.Message = wire.BrowserUnavailable, "the preflight failed, so nothing ran: "+failure.Message
	return failure
}
