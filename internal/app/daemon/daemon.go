// Package daemon serves clients. It runs their scripts in workers, which all share one sandbox.
package daemon

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"run-browser/helpers"
	"run-browser/internal/app/panel"
	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
	"run-browser/internal/worker"
	"run-browser/sandbox"
)

// DefaultIdle is how long a daemon lives with no client and no space.
const DefaultIdle = 5 * time.Minute

// Options configure a daemon.
type Options struct {
	Home string
	// Executable is the path of the `run` binary. It identifies the daemon's build, and workers are started from it.
	Executable string
	Idle       time.Duration
	// Ready is called once: with nil when a daemon is listening, or with the reason why none is.
	Ready func(error)
}

type daemon struct {
	options  Options
	endpoint endpoint.Endpoint
	build    string
	sandbox  *sandbox.Sandbox
	workers  *worker.Pool
	learner  *helpers.Learner
	panel    *panel.Panel
	// stop ends every run. retire ends only the REPL sessions that are waiting for a line.
	stop, retire     context.CancelCauseFunc
	running, current context.Context
	clients          sync.WaitGroup

	mu       sync.Mutex
	listener *net.UnixListener
	busy     int
	lastUsed time.Time
}

var errStopped = wire.Errorf(wire.BrowserUnavailable, "the daemon was stopped")

// Serve runs the daemon of a state folder until ctx ends, or the daemon is stopped, replaced or idle. If another daemon
// serves the folder, it returns immediately.
func Serve(ctx context.Context, options Options) error {
	d := &daemon{options: options, lastUsed: time.Now()}
	d.running, d.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	d.current, d.retire = context.WithCancelCause(d.running)
	defer d.stop(nil)
	defer context.AfterFunc(ctx, func() { d.stop(errStopped) })()

	lock, err := d.start(ctx)
	if lock == nil {
		options.Ready(err)
		return err
	}
	defer lock.Close()
	defer d.endpoint.AnnounceTmp()()
	options.Ready(nil)
	d.workers.Refill()
	d.watch()

	d.stopListening()
	d.sandbox.BeginExit()
	d.clients.Wait()
	d.panel.Close()
	d.workers.Close()
	return d.sandbox.Close()
}

func (d *daemon) start(ctx context.Context) (lock *flock.Flock, err error) {
	if d.endpoint, err = endpoint.Prepare(d.options.Home); err != nil {
		return nil, err
	}
	if d.build, err = endpoint.Build(d.options.Executable); err != nil {
		return nil, err
	}
	if lock, err = d.takeLock(ctx); lock == nil {
		return nil, err
	}
	d.workers = worker.NewPool(d.options.Executable, helpers.Setup())
	d.learner = helpers.NewLearner(d.endpoint.Home, d.workers)
	d.sandbox, err = sandbox.New(sandbox.Options{
		Home: d.endpoint.Home, Private: []string{endpoint.SocketFolder()},
		Helpers: helpers.Governed(), WorldScript: helpers.WorldScript(), Env: os.Environ(),
	})
	if wire.HasCode(err, wire.Usage) {
		return nil, errors.Join(err, lock.Close())
	}
	if err != nil {
		return nil, errors.Join(endpoint.Blocked("the proxy can't listen on loopback", err), lock.Close())
	}
	d.panel = d.newPanel()
	if err := d.listen(); err != nil {
		return nil, errors.Join(err, d.sandbox.Close(), lock.Close())
	}
	return lock, nil
}

// takeLock waits for an earlier daemon to exit. It returns nil if that daemon is still serving.
func (d *daemon) takeLock(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(d.endpoint.DaemonLock())
	retry := time.NewTicker(10 * time.Millisecond)
	defer retry.Stop()
	for {
		if taken, err := lock.TryLock(); taken {
			return lock, nil
		} else if err != nil {
			return nil, endpoint.Blocked("the daemon's lock can't be taken", err)
		}
		if conn, err := net.Dial("unix", d.endpoint.Socket()); err == nil {
			return nil, conn.Close()
		}
		select {
		case <-retry.C:
		case <-ctx.Done():
			return nil, errStopped
		}
	}
}

// listen may replace an existing socket file, because the lock shows that no other daemon is running.
func (d *daemon) listen() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current.Err() != nil {
		return errStopped
	}
	if d.listener != nil {
		_ = d.listener.Close()
	}
	_ = os.Remove(d.endpoint.Socket())
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: d.endpoint.Socket()})
	if err != nil {
		return endpoint.Blocked("the daemon can't listen", err)
	}
	d.listener = listener
	if err := os.Chmod(d.endpoint.Socket(), 0o600); err != nil {
		return errors.Join(endpoint.Blocked("the socket can't be made private", err), listener.Close())
	}
	d.clients.Go(func() { d.accept(listener) })
	return nil
}

func (d *daemon) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			d.clients.Go(func() { d.serve(conn) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			// The process is out of file descriptors until a client disconnects.
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func (d *daemon) stopListening() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.retire(errStopped)
	_ = d.listener.Close()
}

// watch returns when the daemon should exit. It also recreates the socket if a cleaner of /tmp has removed it.
func (d *daemon) watch() {
	ticker := time.NewTicker(min(time.Second, d.options.Idle))
	defer ticker.Stop()
	var freed time.Time
	for {
		select {
		case <-d.current.Done():
			return
		case <-ticker.C:
		}
		if _, err := os.Stat(d.endpoint.DaemonLock()); errors.Is(err, os.ErrNotExist) {
			d.stop(errStopped)
			return
		}
		d.sandbox.ExpireIdle()
		if used, resting := d.restingSince(); resting && used.After(freed) {
			// An idle daemon never collects, so it would keep the garbage of its last runs.
			debug.FreeOSMemory()
			freed = used
		}
		if d.idle() {
			return
		}
		if _, err := os.Lstat(d.endpoint.Socket()); err != nil {
			if _, err := endpoint.Prepare(d.endpoint.Home); err != nil || d.listen() != nil {
				return
			}
		}
	}
}

// restingSince returns when the daemon was last used, and whether it has had no client for a second.
func (d *daemon) restingSince() (time.Time, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lastUsed, d.busy == 0 && time.Since(d.lastUsed) > time.Second
}

// idle retires the daemon if nothing needs it. The check and the change happen under one lock.
func (d *daemon) idle() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.busy > 0 || time.Since(d.lastUsed) < d.options.Idle || !d.sandbox.Idle() {
		return false
	}
	d.retire(errStopped)
	return true
}

// enter registers a client, and returns false if the daemon is exiting.
func (d *daemon) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current.Err() != nil {
		return false
	}
	d.busy++
	return true
}

func (d *daemon) leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.busy--
	d.lastUsed = time.Now()
}
