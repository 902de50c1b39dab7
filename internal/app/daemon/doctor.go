package daemon

import (
	"context"
	"fmt"
	"os"
	"strings"

	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// doctor tries each part that a script depends on.
func (d *daemon) doctor(ctx context.Context, request wire.Request) (any, error) {
	checks := []wire.Check{
		{Name: "daemon", OK: true, Detail: fmt.Sprintf("process %d, on %s", os.Getpid(), d.endpoint.Socket())},
		d.checkWorker(ctx),
	}
	run, err := d.sandbox.Begin(sandbox.RunOptions{
		Script: wire.Script{Throwaway: true}, Dir: request.Dir, Env: request.Env,
		Notice: func(string) {}, Acting: func(context.Context) error { return nil },
	})
	if err != nil {
		return append(checks, wire.Fault("config", err)), nil
	}
	defer run.End()
	return append(checks, run.Checks(ctx)...), nil
}

func (d *daemon) checkWorker(ctx context.Context) wire.Check {
	w, err := d.workers.Take()
	if err != nil {
		return wire.Fault("worker", err)
	}
	defer d.workers.Refill()
	defer w.Kill()
	ready, err := w.Confinement(ctx)
	if err != nil {
		return wire.Fault("worker", err)
	}
	check := wire.Check{Name: "worker", OK: true, Detail: "not confined by the OS", Mend: strings.Join(ready.Unconfined, "; ")}
	if len(ready.Confined) > 0 {
		check.Detail = "confined by " + strings.Join(ready.Confined, " and ")
	}
	return check
}
