package runtime

import (
	"fmt"
	"time"

	"github.com/dop251/goja"
)

// intervalGrace is how long an interval may keep running after the script has nothing else to wait for.
const intervalGrace = time.Second

// leftovers decides which timers keep a run alive after its body has settled. As in Node, all of them do, with two
// exceptions while no code is waiting on a promise: a timer that lost a Promise.race doesn't, and an interval does only
// for intervalGrace.
type leftovers struct {
	// waiting counts the awaits and thens that haven't resumed, except those that Promise.race adds to its arguments.
	waiting int
	racing  bool
	// fresh contains the timers that promise executors started in this task.
	fresh    []*timer
	graceEnd time.Time
}

// Grab, Resumed and Exited implement goja.AsyncContextTracker.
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

// keepAlive reports whether any of the timers keeps the run alive.
func (l *leftovers) keepAlive(timers *timerQueue) bool {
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

// notice returns a message about an interval that the end of the run stops, or "".
func (l *leftovers) notice(timers *timerQueue) string {
	for _, t := range timers.items {
		if !t.unref && t.repeats {
			return fmt.Sprintf("the setInterval of line %d was stopped as the script ended; await a promise to keep it going", t.line)
		}
	}
	return ""
}

// watchRaces wraps Promise.race or Promise.any, to mark the timers of the promises that are passed to it.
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

// watchThens passes both handlers to every then, because the VM doesn't report a reaction that has no handler.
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
		depth   = 8 // The depth also counts frames that aren't returned.
		creator = 2 // after the native function and the executor
	)
	stack := m.vm.CaptureCallStack(depth, nil)
	return len(stack) > creator && m.promiseSites[stack[creator].Position()]
}
