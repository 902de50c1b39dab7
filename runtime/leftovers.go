package runtime

import (
	"fmt"
	"time"

	"github.com/dop251/goja"
)

// intervalGrace is how long an interval that nothing waits for may go on.
const intervalGrace = time.Second

// leftovers decides which timers keep a run going after its body has settled.
// As in Node they all do, except that while no code waits on any promise the
// loser of a race doesn't, and an interval does only for a moment.
type leftovers struct {
	// waiting counts the awaits and thens that haven't resumed, but for those
	// that a race puts on its entrants.
	waiting int
	racing  bool
	// fresh holds the timers that promise executors started in this task.
	fresh    []*timer
	graceEnd time.Time
}

// Grab, Resumed and Exited make a goja.AsyncContextTracker.
func (l *leftovers) Grab() any {
	if l.racing {
		return nil
	}
	l.waiting++
	return l
}

func (l *leftovers) Resumed(grabbed any) {
	if grabbed == l {
		l.waiting--
	}
	l.fresh = nil
}

func (l *leftovers) Exited() {}

// hold reports whether any of the timers keeps the run going.
func (l *leftovers) hold(timers *timerQueue) bool {
	for _, t := range timers.items {
		if !t.unref && (l.waiting > 0 || !t.repeats && !t.raced) {
			return true
		}
	}
	if l.graceEnd.IsZero() {
		l.graceEnd = time.Now().Add(intervalGrace)
	}
	for _, t := range timers.items {
		if !t.unref && t.repeats && t.when.Before(l.graceEnd) {
			return true
		}
	}
	return false
}

// notice tells of an interval that the end of the run cuts short.
func (l *leftovers) notice(timers *timerQueue) string {
	for _, t := range timers.items {
		if !t.unref && t.repeats {
			return fmt.Sprintf("the setInterval of line %d was stopped as the script ended; await a promise to keep it going", t.line)
		}
	}
	return ""
}

// watchRaces wraps a combinator that settles with its first entrant.
func (m *machine) watchRaces(name string) {
	race := m.method("Promise", name)
	m.define(m.builtin.promise, name, m.function(name, func(call goja.FunctionCall) goja.Value {
		for _, t := range m.leftovers.fresh {
			t.raced = true
		}
		m.leftovers.fresh, m.leftovers.racing = nil, true
		defer func() { m.leftovers.racing = false }()
		return must(race(call.This, call.Arguments...))
	}))
}

// watchThens gives each then both of its handlers, as the VM reports no
// reaction that lacks one.
func (m *machine) watchThens() {
	defaults := [2]goja.Value{
		m.vm.ToValue(func(call goja.FunctionCall) goja.Value { return call.Argument(0) }),
		m.vm.ToValue(func(call goja.FunctionCall) goja.Value { panic(call.Argument(0)) }),
	}
	m.define(m.lookup("Promise", "prototype"), "then", m.function("then", func(call goja.FunctionCall) goja.Value {
		handlers := defaults
		for i := range handlers {
			if _, ok := goja.AssertFunction(call.Argument(i)); ok {
				handlers[i] = call.Argument(i)
			}
		}
		return must(m.builtin.then(call.This, handlers[:]...))
	}))
}

// inPromiseExecutor reports whether the native function that is running was
// called by the function given to new Promise.
func (m *machine) inPromiseExecutor() bool {
	if len(m.promiseSites) == 0 {
		return false
	}
	const (
		depth   = 8 // it counts frames that aren't returned
		creator = 2 // after the native function and the executor
	)
	stack := m.vm.CaptureCallStack(depth, nil)
	return len(stack) > creator && m.promiseSites[stack[creator].Position()]
}
