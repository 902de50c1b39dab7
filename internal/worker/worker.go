package worker

import (
	"bytes"
	"context"
	"os/exec"
	"strings"

	"run-browser/internal/wire"
)

// Worker is one process that runs scripts. Nothing that it sends is trusted.
type Worker struct {
	command *exec.Cmd
	conn    *wire.Conn
	stderr  headBuffer

	ready    chan struct{}
	confined wire.Ready
	messages chan wire.FromWorker
	killed   context.Context
	kill     context.CancelFunc
	exited   chan struct{}
}

func start(command *exec.Cmd, setup wire.Setup) (*Worker, error) {
	w := &Worker{command: command, ready: make(chan struct{}), messages: make(chan wire.FromWorker), exited: make(chan struct{})}
	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	command.Stderr = &w.stderr
	if err := command.Start(); err != nil {
		return nil, err
	}
	w.killed, w.kill = context.WithCancel(context.Background())
	w.conn = wire.NewConn(stdout, stdin)
	// If this fails, the process has died, which read notices.
	_ = w.conn.Send(wire.ToWorker{Setup: &setup})
	go w.read()
	return w, nil
}

func (w *Worker) read() {
	defer func() {
		w.Kill()
		_ = w.command.Wait()
		close(w.exited)
	}()
	var first wire.FromWorker
	if w.conn.Receive(&first) != nil || first.Ready == nil {
		return
	}
	w.confined = *first.Ready
	close(w.ready)
	for {
		var message wire.FromWorker
		if w.conn.Receive(&message) != nil {
			return
		}
		select {
		case w.messages <- message:
		case <-w.killed.Done():
			return
		}
	}
}

// Kill ends the process at once.
func (w *Worker) Kill() {
	w.kill()
	_ = w.command.Process.Kill()
}

func (w *Worker) alive() bool { return w.killed.Err() == nil }

// Confinement reports what the OS enforces on the worker.
func (w *Worker) Confinement(ctx context.Context) (wire.Ready, error) {
	select {
	case <-w.ready:
		return w.confined, nil
	case <-w.exited:
		return wire.Ready{}, w.exitError()
	case <-ctx.Done():
		return wire.Ready{}, context.Cause(ctx)
	}
}

// exitError explains an exit without a result. It never includes Go's stack trace.
func (w *Worker) exitError() *wire.Error {
	words := w.stderr.String()
	switch {
	case strings.Contains(words, "out of memory"), strings.Contains(words, "cannot allocate"):
		return wire.Errorf(wire.Limit, "the script used more than 512 MB of memory").WithHint("Work on less at a time, or reduce the data in the page with js().")
	case strings.Contains(words, "stack overflow"), strings.Contains(words, "stack exceeds"):
		return wire.Errorf(wire.Limit, "the script or its data is nested too deeply").WithHint("Use a loop in place of recursion.")
	case words == "":
		return wire.Errorf(wire.Limit, "the script's process was killed from outside (%s)", w.command.ProcessState)
	}
	return wire.Errorf(wire.Limit, "the JavaScript engine failed on this script").WithHint("Write the last step in a simpler way.")
}

// headBuffer keeps the start of a crash report, which contains its cause.
type headBuffer struct{ kept bytes.Buffer }

func (f *headBuffer) Write(p []byte) (int, error) {
	const keep = 512
	f.kept.Write(p[:min(len(p), keep-f.kept.Len())])
	return len(p), nil
}

func (f *headBuffer) String() string { return f.kept.String() }
