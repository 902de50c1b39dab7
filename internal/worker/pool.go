// Package worker starts and drives the processes that run scripts. One line of JavaScript can crash a Go process, so
// each script gets its own.
package worker

import (
	"os/exec"
	"sync"

	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
)

// Pool keeps one spare worker running, so that a script doesn't wait for one to start.
type Pool struct {
	executable string
	setup      wire.Setup

	mu     sync.Mutex
	spare  *Worker
	closed bool
}

// NewPool returns a pool whose workers run the `run` binary at executable.
func NewPool(executable string, setup wire.Setup) *Pool {
	return &Pool{executable: executable, setup: setup}
}

// Take returns a fresh worker, which the caller must Kill.
func (p *Pool) Take() (*Worker, error) {
	p.mu.Lock()
	spare := p.spare
	p.spare = nil
	p.mu.Unlock()
	if spare != nil && spare.alive() {
		return spare, nil
	}
	return p.start()
}

// Refill starts the spare worker, if there is none.
func (p *Pool) Refill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spare == nil && !p.closed {
		// If this fails, Take tries again and reports the error.
		p.spare, _ = p.start()
	}
}

// Close ends the spare worker.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.spare != nil {
		p.spare.Kill()
		<-p.spare.exited
		p.spare = nil
	}
}

func (p *Pool) start() (*Worker, error) {
	command := exec.Command(p.executable, endpoint.WorkerArg)
	command.Env = []string{}
	command.Dir = "/"
	w, err := start(command, p.setup)
	if err != nil {
		return nil, wire.Errorf(wire.Limit, "no process could be started for the script: %v", err).WithHint("See `run doctor`.")
	}
	return w, nil
}
