package sandbox

import (
	"context"
	"fmt"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// A browser that stops answering may only be short of memory or CPU, and killing it would lose every space's state.
// So it is reported and left running, unless the daemon is about to exit.

// unresponsiveAfter is how long a browser may leave a ping unanswered before we stop waiting for it.
const unresponsiveAfter = 4 * time.Second

// monitor runs until the connection ends. It ends the connection itself if the browser keeps the daemon from exiting.
func (b *browser) monitor() {
	b.conn.Monitor(func() {
		if b.sandbox.exiting.Load() && b.conn.Stalled() >= unresponsiveAfter {
			b.conn.Close()
		}
	})
}

// BeginExit tells the sandbox that Close will follow once all runs have ended. From then on, an unresponsive browser
// is disconnected, and killed if we launched it.
func (s *Sandbox) BeginExit() { s.exiting.Store(true) }

func (s *Sandbox) currentBrowser() *browser {
	defer s.lock()()
	return s.browser
}

// unresponsive returns an error if the browser has left a ping unanswered for that long. The browser may be nil.
func (b *browser) unresponsive(after time.Duration) *wire.Error {
	if b == nil || b.conn.Stalled() < after {
		return nil
	}
	name, hint := "the browser", "Ask the user to check the browser, or disconnect from it with `run stop`."
	if b.process != nil {
		name, hint = fmt.Sprintf("the browser (process %d)", b.process.PID()), "Wait and try again, or end it and all spaces with `run stop`."
	}
	return wire.Errorf(wire.BrowserUnavailable, "%s is not responding", name).WithHint("%s", hint)
}

// whileResponsive returns a context that ends, with an error that names the browser, if the browser stops answering.
func (s *Sandbox) whileResponsive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(cdp.PingInterval):
			}
			if err := s.currentBrowser().unresponsive(unresponsiveAfter); err != nil {
				cancel(err)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// PingBrowser waits a few seconds at most, and returns an error if there is a browser and it is not responding.
func (s *Sandbox) PingBrowser(ctx context.Context) *wire.Error {
	b := s.currentBrowser()
	if b == nil {
		return nil
	}
	ctx, cancel := s.whileResponsive(ctx)
	defer cancel()
	_ = b.conn.Ping().Wait(ctx, nil)
	return b.unresponsive(unresponsiveAfter)
}

// StalledBrowser returns at once, with an error if the browser is the likely cause of a timeout that has just passed.
func (r *Run) StalledBrowser() *wire.Error {
	return r.sandbox.currentBrowser().unresponsive(time.Second)
}
