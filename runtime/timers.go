package runtime

import (
	"container/heap"
	"math"
	"time"

	"github.com/dop251/goja"
)

type timer struct {
	id       int64
	when     time.Time
	delay    time.Duration
	callback goja.Callable
	args     []goja.Value
	handle   *goja.Object
	line     int
	repeats  bool
	unref    bool
	cleared  bool
	// raced is set if the timer belongs to a promise that was passed to Promise.race or Promise.any.
	raced bool
	// index is the timer's place in the queue, while it is there.
	index int
}

// timerQueue is a heap of timers, the soonest first.
type timerQueue struct {
	items []*timer
	byID  map[int64]*timer
}

func (q *timerQueue) Len() int { return len(q.items) }

func (q *timerQueue) Less(i, j int) bool {
	a, b := q.items[i], q.items[j]
	return a.when.Before(b.when) || a.when.Equal(b.when) && a.id < b.id
}

func (q *timerQueue) Swap(i, j int) {
	q.items[i], q.items[j] = q.items[j], q.items[i]
	q.items[i].index, q.items[j].index = i, j
}

func (q *timerQueue) Push(item any) {
	t, _ := item.(*timer)
	t.index = len(q.items)
	q.items = append(q.items, t)
}

func (q *timerQueue) Pop() any {
	last := q.items[len(q.items)-1]
	q.items = q.items[:len(q.items)-1]
	return last
}

func (q *timerQueue) first() *timer {
	if len(q.items) == 0 {
		return nil
	}
	return q.items[0]
}

// schedule sets a timer to fire after its delay from now.
func (q *timerQueue) schedule(t *timer) {
	q.remove(t)
	if q.byID == nil {
		q.byID = map[int64]*timer{}
	}
	t.when = time.Now().Add(t.delay)
	q.byID[t.id] = t
	heap.Push(q, t)
}

func (q *timerQueue) remove(t *timer) {
	if q.byID[t.id] != nil {
		delete(q.byID, t.id)
		heap.Remove(q, t.index)
	}
}

func (m *machine) fire(t *timer) {
	if t.repeats {
		m.timers.schedule(t)
	} else {
		m.timers.remove(t)
	}
	must(t.callback(t.handle, t.args...))
}

func (m *machine) setTimeout(call goja.FunctionCall) goja.Value {
	return m.startTimer(&timer{delay: timerDelay(call.Argument(1))}, call, 2)
}

func (m *machine) setInterval(call goja.FunctionCall) goja.Value {
	return m.startTimer(&timer{delay: timerDelay(call.Argument(1)), repeats: true, line: m.line()}, call, 2)
}

func (m *machine) setImmediate(call goja.FunctionCall) goja.Value {
	return m.startTimer(&timer{}, call, 1)
}

// timerDelay reads milliseconds as Node does: a value that is out of range becomes 1.
func timerDelay(value goja.Value) time.Duration {
	if ms := value.ToFloat(); ms >= 1 && ms <= math.MaxInt32 {
		return time.Duration(ms * float64(time.Millisecond))
	}
	return time.Millisecond
}

// startTimer schedules the call's first argument. It will be called with the arguments from firstArg on.
func (m *machine) startTimer(t *timer, call goja.FunctionCall, firstArg int) goja.Value {
	t.callback = m.callback(call.Argument(0))
	t.args = append(t.args, call.Arguments[min(firstArg, len(call.Arguments)):]...)
	m.lastTimerID++
	t.id = m.lastTimerID
	t.handle = m.vm.CreateObject(m.timerPrototype())
	check(t.handle.DefineDataPropertySymbol(m.timerKey, m.vm.ToValue(t), goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
	m.timers.schedule(t)
	if !t.repeats && m.inPromiseExecutor() {
		m.leftovers.fresh = append(m.leftovers.fresh, t)
	}
	return t.handle
}

func (m *machine) callback(value goja.Value) goja.Callable {
	function, ok := goja.AssertFunction(value)
	if !ok {
		panic(m.vm.NewTypeError("the callback must be a function; to pause, use await wait(seconds)"))
	}
	return function
}

// timerOf returns the timer behind a handle or its number, or nil.
func (m *machine) timerOf(value goja.Value) *timer {
	handle, ok := value.(*goja.Object)
	if !ok {
		return m.timers.byID[value.ToInteger()]
	}
	if slot := handle.GetSymbol(m.timerKey); slot != nil {
		t, _ := slot.Export().(*timer)
		return t
	}
	return nil
}

func (m *machine) clearTimer(call goja.FunctionCall) goja.Value {
	if t := m.timerOf(call.Argument(0)); t != nil {
		t.cleared = true
		m.timers.remove(t)
	}
	return goja.Undefined()
}

func (m *machine) timerPrototype() *goja.Object {
	if m.timerProto != nil {
		return m.timerProto
	}
	method := func(body func(*timer) any) goja.Value {
		return m.vm.ToValue(func(call goja.FunctionCall) goja.Value {
			t := m.timerOf(call.This)
			if t == nil {
				panic(m.vm.NewTypeError("not a timer"))
			}
			return m.vm.ToValue(body(t))
		})
	}
	m.timerProto = m.vm.NewObject()
	m.define(m.timerProto, "ref", method(func(t *timer) any { t.unref = false; return t.handle }))
	m.define(m.timerProto, "unref", method(func(t *timer) any { t.unref = true; return t.handle }))
	m.define(m.timerProto, "hasRef", method(func(t *timer) any { return !t.unref }))
	m.define(m.timerProto, "refresh", method(func(t *timer) any {
		if !t.cleared {
			m.timers.schedule(t)
		}
		return t.handle
	}))
	check(m.timerProto.SetSymbol(goja.SymToPrimitive, method(func(t *timer) any { return t.id })))
	return m.timerProto
}

func (m *machine) queueMicrotask(call goja.FunctionCall) goja.Value {
	task := m.callback(call.Argument(0))
	m.await(goja.Undefined(), func(goja.Value) { must(task(goja.Undefined())) }, nil)
	return goja.Undefined()
}
