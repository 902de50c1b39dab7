package worker

import (
	"context"

	"run-browser/internal/wire"
)

// Once runs one script in a fresh worker. A script that is only checked needs no host.
func (p *Pool) Once(ctx context.Context, script wire.Start, host Host) wire.Done {
	w, err := p.Take()
	if err != nil {
		return wire.Done{Error: wire.AsError(err, wire.Limit)}
	}
	defer w.Kill()
	return w.Run(ctx, script, host)
}
