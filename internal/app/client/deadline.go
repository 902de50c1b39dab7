package client

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"time"

	"run-browser/internal/wire"
)

// The daemon enforces time limits. The deadlines here apply only if the daemon itself has stopped responding.
const (
	// answerGrace is how long after a script's time limit the daemon's answer is due.
	answerGrace = 1500 * time.Millisecond
	// lastChance is how long each read may still take after that. It lets a client that was itself suspended, or
	// blocked on its output, read what the daemon sent in time.
	lastChance = 300 * time.Millisecond
	// freeWait is how much of the wait for a daemon does not count against a script's time limit. It covers a normal start.
	freeWait = 500 * time.Millisecond
	// promptTimeout limits the commands that must finish within ten seconds.
	promptTimeout = 9500 * time.Millisecond
)

const unresponsiveHint = "Find the `run __daemon` process with ps, and resume or kill it. The next run starts a new one."

// overdueReader reads from a socket whose deadline is when the answer is due.
type overdueReader struct {
	socket net.Conn
	due    time.Time
}

func (r *overdueReader) Read(p []byte) (int, error) {
	_ = r.socket.SetReadDeadline(r.due)
	n, err := r.socket.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = r.socket.SetReadDeadline(time.Now().Add(lastChance))
		return r.socket.Read(p)
	}
	return n, err
}

// timeLimit returns a script's time limit, or zero for nil.
func timeLimit(script *wire.Script) time.Duration {
	if script == nil {
		return 0
	}
	return time.Duration(cmp.Or(script.Timeout, wire.DefaultTimeout) * float64(time.Second))
}

// withinTimeLimit returns a context for reaching a daemon, which ends soon after the script's time limit. The script
// may be nil.
func (c *Client) withinTimeLimit(ctx context.Context, script *wire.Script) (context.Context, context.CancelFunc) {
	if script == nil {
		return context.WithCancel(ctx)
	}
	limit := timeLimit(script)
	return context.WithTimeoutCause(ctx, limit+answerGrace,
		wire.Errorf(wire.Limit, "the script was not run, because no daemon could start within its time limit of %v", limit).
			WithHint("The daemon of another build of `run` may still be finishing its scripts. Run the script again later. The lock is %s.", c.endpoint.DaemonLock()).
			WithEffect(wire.None))
}

// startClock makes the answer due after the script's time limit. Other requests have no deadline.
func (s *Session) startClock() {
	if s.timeout > 0 {
		s.reader.due = time.Now().Add(s.timeout + answerGrace)
	}
}

func overdue(timeout time.Duration, acted bool) wire.Result {
	result := lost(acted)
	result.Error = wire.Errorf(wire.Limit, "the script exceeded its time limit of %v, and the daemon is not responding", timeout).
		WithHint(unresponsiveHint).WithEffect(result.Effect)
	return result
}

// promptly runs work, and blames the daemon if it has not finished after promptTimeout.
func promptly(ctx context.Context, work func(context.Context) error) error {
	unresponsive := wire.Errorf(wire.BrowserUnavailable, "the daemon is not responding").WithHint(unresponsiveHint)
	ctx, cancel := context.WithTimeoutCause(ctx, promptTimeout, unresponsive)
	defer cancel()
	err := work(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return context.Cause(ctx)
	}
	return err
}

// Doctor returns the daemon's checks within ten seconds.
func (c *Client) Doctor(ctx context.Context) (checks []wire.Check, err error) {
	err = promptly(ctx, func(ctx context.Context) error { return c.Do(ctx, wire.OpDoctor, nil, &checks) })
	return checks, err
}
