package chrome

import (
	"context"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// Attempt is a connection that is being made. It outlives the run that started it, because each new attempt
// would ask the user for consent again.
type Attempt struct {
	connect string
	cancel  context.CancelFunc
	done    chan struct{}

	transport cdp.Transport
	endpoint  Endpoint
	err       error
}

// Abandon ends the attempt, which may be nil, and closes its connection.
func (d *Attempt) Abandon() {
	if d == nil {
		return
	}
	d.cancel()
	<-d.done
	if d.transport != nil {
		_ = d.transport.Close()
	}
}

// Continue returns d if it connects to the same browser. Otherwise it abandons d, which may be nil, and starts again.
func (d *Attempt) Continue(ctx context.Context, connect string, env wire.Env) *Attempt {
	if d != nil && d.connect == connect {
		return d
	}
	d.Abandon()
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	next := &Attempt{connect: connect, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(next.done)
		defer cancel()
		next.transport, next.endpoint, next.err = Connect(detached, connect, env)
	}()
	return next
}

// Done is closed when the attempt has succeeded or failed.
func (d *Attempt) Done() <-chan struct{} { return d.done }

// Result may be called once Done is closed.
func (d *Attempt) Result() (cdp.Transport, Endpoint, error) { return d.transport, d.endpoint, d.err }
