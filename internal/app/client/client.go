// Package client talks to the daemon, and starts it when need be.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"

	"run-browser/internal/config"
	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
)

// ErrNoDaemon is the answer to a Query when no daemon runs.
var ErrNoDaemon = errors.New("no daemon is running")

// Client reaches one daemon. It is safe for concurrent use.
type Client struct {
	// Dir and Env are the caller's working folder and environment.
	Dir string
	Env wire.Env

	endpoint   endpoint.Endpoint
	executable string
}

// New returns a client of this process's RUN_HOME, whose daemon is the `run` at executable.
func New(executable string) (*Client, error) {
	home, err := config.Home()
	if err != nil {
		return nil, err
	}
	return At(home, executable)
}

// At is New for a given state folder.
func At(home, executable string) (*Client, error) {
	at, err := endpoint.Prepare(home)
	if err != nil {
		return nil, err
	}
	// A working folder that is gone only means that scripts have none.
	dir, _ := os.Getwd()
	return &Client{Dir: dir, Env: os.Environ(), endpoint: at, executable: executable}, nil
}

// Home returns the state folder.
func (c *Client) Home() string { return c.endpoint.Home }

// Run runs a script, and gives each event before the result to onEvent. An
// Acting event is acknowledged when onEvent returns. Ending ctx cancels the script.
func (c *Client) Run(ctx context.Context, script wire.Script, onEvent func(wire.Event)) wire.Result {
	session, result := c.Open(ctx, script, onEvent)
	session.Close()
	return result
}

// Open is Run for an Interactive script: the session takes further lines.
// It is never nil, and must be closed.
func (c *Client) Open(ctx context.Context, script wire.Script, onEvent func(wire.Event)) (*Session, wire.Result) {
	return c.exchange(ctx, wire.Request{Op: wire.OpScript, Script: &script}, c.connect, onEvent)
}

// Do performs an operation, and decodes its value into result, which may be nil.
func (c *Client) Do(ctx context.Context, op wire.Op, params, result any) error {
	return c.do(ctx, op, params, result, c.connect)
}

// Query is Do, but starts a daemon only if spaces have outlasted the last one. Else it returns ErrNoDaemon.
func (c *Client) Query(ctx context.Context, op wire.Op, params, result any) error {
	conn, err := c.dial(ctx)
	if errors.Is(err, ErrNoDaemon) && c.endpoint.HasSavedSpaces() {
		conn, err = c.connect(ctx)
	}
	if err != nil {
		return err
	}
	return c.do(ctx, op, params, result, func(ctx context.Context) (net.Conn, error) {
		if first := conn; first != nil {
			conn = nil
			return first, nil
		}
		return c.connect(ctx)
	})
}

// Stop ends the daemon and its browser, and returns when both are gone or ten seconds have passed.
// It prints a warning to stderr if the browser was not responding.
func (c *Client) Stop(ctx context.Context, params any, stderr io.Writer) error {
	return promptly(ctx, func(ctx context.Context) error { return c.stop(ctx, params, stderr) })
}

func (c *Client) stop(ctx context.Context, params any, stderr io.Writer) error {
	var warning string
	if err := c.Query(ctx, wire.OpStop, params, &warning); err != nil {
		if errors.Is(err, ErrNoDaemon) {
			return nil
		}
		return err
	}
	if warning != "" {
		fmt.Fprintln(stderr, "browser:", warning)
	}
	// No other daemon can start, and take the lock that we wait for, while we hold this one.
	return whileLocked(ctx, c.endpoint.StartLock(), func() error {
		if conn, err := c.dial(ctx); err == nil {
			return conn.Close()
		}
		return whileLocked(ctx, c.endpoint.DaemonLock(), func() error { return nil })
	})
}

func (c *Client) do(ctx context.Context, op wire.Op, params, result any, connect connector) error {
	encoded, err := wire.Marshal(params)
	if err != nil {
		return err
	}
	session, answer := c.exchange(ctx, wire.Request{Op: op, Params: encoded}, connect, func(wire.Event) {})
	session.Close()
	if answer.Error != nil {
		return answer.Error
	}
	if result == nil || answer.Value == nil {
		return nil
	}
	return json.Unmarshal(answer.Value, result)
}

type connector func(context.Context) (net.Conn, error)

// exchange sends the request until a daemon of this build takes it.
func (c *Client) exchange(ctx context.Context, request wire.Request, connect connector, onEvent func(wire.Event)) (*Session, wire.Result) {
	const attempts = 5
	var err error
	if request.Build, err = endpoint.Build(c.executable); err != nil {
		return &Session{}, unreachable(err)
	}
	request.Dir, request.Env = c.Dir, c.Env
	began := time.Now()
	connecting, cancel := c.withinTimeLimit(ctx, request.Script)
	defer cancel()
	for range attempts {
		conn, err := connect(connecting)
		if err != nil {
			if cause := context.Cause(connecting); wire.HasCode(cause, wire.Limit) {
				err = cause
			}
			return &Session{}, unreachable(err)
		}
		request.Waited = max(0, time.Since(began)-freeWait)
		session := newSession(conn, request.Script)
		if result, taken := session.exchange(ctx, request, onEvent); taken {
			return session, result
		}
		session.Close()
	}
	return &Session{}, unreachable(wire.Errorf(wire.BrowserUnavailable, "the daemon keeps exiting").
		WithHint("Is another build of `run` in use with this RUN_HOME? See %s.", c.endpoint.Log()))
}

func unreachable(err error) wire.Result {
	return wire.Result{Error: wire.AsError(err, wire.BrowserUnavailable), Effect: wire.None, Ended: true}
}

func whileLocked(ctx context.Context, path string, work func() error) error {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return endpoint.Blocked("the daemon's lock can't be taken", err)
	}
	defer lock.Close()
	return work()
}
