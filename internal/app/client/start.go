package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
)

const lockRetry = 3 * time.Millisecond

func (c *Client) dial(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.endpoint.Socket())
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, syscall.ENOTSOCK):
		return nil, cmp.Or(c.endpoint.CheckTmp(), ErrNoDaemon)
	}
	return nil, endpoint.Blocked("the daemon's socket can't be reached", err)
}

// connect dials the daemon. Of several clients that find none, one starts it.
func (c *Client) connect(ctx context.Context) (net.Conn, error) {
	conn, err := c.dial(ctx)
	if !errors.Is(err, ErrNoDaemon) {
		return conn, err
	}
	err = whileLocked(ctx, c.endpoint.StartLock(), func() (err error) {
		if conn, err = c.dial(ctx); !errors.Is(err, ErrNoDaemon) {
			return err
		}
		if err := c.spawn(ctx); err != nil {
			return err
		}
		conn, err = c.dial(ctx)
		return err
	})
	return conn, err
}

// spawn starts a daemon that shares nothing with this process, and waits until it listens.
func (c *Client) spawn(ctx context.Context) error {
	log, err := os.OpenFile(c.endpoint.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return endpoint.Blocked("the daemon's log can't be opened", err)
	}
	defer log.Close()
	ready, readyEnd, err := os.Pipe()
	if err != nil {
		return endpoint.Blocked("the daemon can't be started", err)
	}
	defer ready.Close()

	keepDescriptorsFromChildren()
	daemon := exec.Command(c.executable, endpoint.DaemonArg)
	daemon.Dir = "/"
	daemon.Env = append(slices.Clip(c.Env), "RUN_HOME="+c.endpoint.Home)
	daemon.Stderr = log
	daemon.ExtraFiles = []*os.File{readyEnd}
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = daemon.Start()
	_ = readyEnd.Close()
	if err != nil {
		return endpoint.Blocked("the daemon can't be started", err)
	}
	go func() { _ = daemon.Wait() }()

	defer context.AfterFunc(ctx, func() { _ = ready.Close() })()
	var started wire.Result
	if err := wire.NewConn(ready, io.Discard).Receive(&started); err != nil {
		if ctx.Err() != nil {
			return wire.Errorf(wire.BrowserUnavailable, "the wait for a new daemon was cut short").
				WithHint("An earlier daemon may still be finishing its scripts, or listen in a /tmp that a sandbox hides. It has locked %s.", c.endpoint.DaemonLock())
		}
		return wire.Errorf(wire.BrowserUnavailable, "the daemon exited as it started").WithHint("See %s.", c.endpoint.Log())
	}
	if started.Error != nil {
		return started.Error
	}
	return nil
}

// keepDescriptorsFromChildren covers descriptors that the shell handed down:
// a pipe that the daemon held would hang whoever waits for its end.
func keepDescriptorsFromChildren() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
