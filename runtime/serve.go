// Package runtime runs scripts. It is everything in a worker process: a JavaScript VM, its event loop and its globals.
// A script can reach the outside only through messages to the daemon.
package runtime

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"run-browser/internal/wire"
	"run-browser/runtime/internal/confine"
)

// Serve makes this process a worker that reads the daemon's messages from in and writes its own to out. It confines and
// limits the whole process permanently. It may return while a script is still running, so the caller must exit
// immediately with the returned status.
func Serve(in io.Reader, out io.Writer) int {
	link := &link{
		conn:    wire.NewConn(in, out),
		arrived: make(chan struct{}, 1),
		status:  make(chan int, 1),
	}
	go link.receive()
	go work(link)
	return <-link.status
}

// work answers Setup, and then each Start.
func work(link *link) {
	setup := link.next(nil).Setup
	if setup == nil {
		link.quit(errors.New("the first message isn't Setup"))
		return
	}
	limitProcess()
	m := newMachine(link, setup)
	_ = checkMemory() // The first call is slow, so make it before a script is waiting.
	confined, unconfined := confine.Process()
	link.post(wire.FromWorker{Ready: &wire.Ready{Confined: confined, Unconfined: unconfined}})
	if link.empty() {
		warmUp()
	}
	for {
		start := link.next(nil).Start
		if start == nil {
			continue // The message was meant for a run that has ended.
		}
		done, usable := m.execute(start)
		if !usable || !start.Interactive {
			link.last(done)
			return
		}
		link.finish(done)
	}
}

// warmUp runs a small script in a separate VM and discards the result, so that the code that the real script needs is
// already in memory.
func warmUp() {
	discard := &link{conn: wire.NewConn(nil, io.Discard), queue: []wire.ToWorker{{Reply: &wire.Reply{ID: 1, Value: []byte(`{"a":1}`)}}}}
	done, _ := newMachine(discard, &wire.Setup{Helpers: []string{"helper"}}).execute(&wire.Start{Source: "return await helper('a', { b: 1 })"})
	discard.finish(done)
}

// link is the worker's connection to the daemon. Its queue is unbounded, so that the end of input is noticed even while
// a script never yields.
type link struct {
	conn    *wire.Conn
	arrived chan struct{}
	status  chan int

	queueMu sync.Mutex
	queue   []wire.ToWorker

	// sendMu is never released after the last Done, so nothing follows it.
	sendMu sync.Mutex
}

func (l *link) receive() {
	for {
		var message wire.ToWorker
		if err := l.conn.Receive(&message); err != nil {
			l.quit(err)
			return
		}
		l.queueMu.Lock()
		l.queue = append(l.queue, message)
		l.queueMu.Unlock()
		select {
		case l.arrived <- struct{}{}:
		default:
		}
	}
}

func (l *link) empty() bool {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	return len(l.queue) == 0
}

// take removes and returns the oldest message that wanted accepts. A nil wanted accepts any message.
func (l *link) take(wanted func(wire.ToWorker) bool) (wire.ToWorker, bool) {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	for i, message := range l.queue {
		if wanted == nil || wanted(message) {
			copy(l.queue[1:], l.queue[:i])
			l.queue[0] = wire.ToWorker{}
			l.queue = l.queue[1:]
			return message, true
		}
	}
	return wire.ToWorker{}, false
}

// next is like take, but waits until there is such a message.
func (l *link) next(wanted func(wire.ToWorker) bool) wire.ToWorker {
	for {
		if message, ok := l.take(wanted); ok {
			return message
		}
		<-l.arrived
	}
}

// send fails only if the message is too large. A broken pipe ends the worker.
func (l *link) send(message wire.FromWorker) error {
	l.sendMu.Lock()
	defer l.sendMu.Unlock()
	return l.sendLocked(message)
}

func (l *link) sendLocked(message wire.FromWorker) error {
	err := l.conn.Send(message)
	if err != nil && !errors.Is(err, wire.ErrTooLarge) {
		l.quit(err)
		return nil
	}
	return err
}

// post sends a message that is known to be small.
func (l *link) post(message wire.FromWorker) {
	if err := l.send(message); err != nil {
		l.quit(err)
	}
}

// finish sends a Done, after which more runs may follow.
func (l *link) finish(done *wire.Done) {
	l.sendMu.Lock()
	defer l.sendMu.Unlock()
	l.finishLocked(done)
}

// last sends a Done and ends the worker.
func (l *link) last(done *wire.Done) {
	l.sendMu.Lock()
	l.finishLocked(done)
	l.quit(nil)
}

func (l *link) finishLocked(done *wire.Done) {
	if l.sendLocked(wire.FromWorker{Done: done}) != nil {
		_ = l.sendLocked(wire.FromWorker{Done: &wire.Done{Error: tooLarge("the returned value")}})
	}
}

func (l *link) quit(cause error) {
	status := 0
	if cause != nil && !errors.Is(cause, io.EOF) {
		fmt.Fprintln(os.Stderr, "worker:", cause)
		status = 1
	}
	select {
	case l.status <- status:
	default:
	}
}
