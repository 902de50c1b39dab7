package runtime

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"

	"run-browser/internal/wire"
	"run-browser/runtime/internal/source"
)

// machine is a VM and its event loop. One goroutine uses it.
type machine struct {
	vm       *goja.Runtime
	link     *link
	watchdog *watchdog
	builtin  builtins
	// helpers contains the functions that Setup named.
	helpers *goja.Object
	modules map[string]*goja.Object
	// failures contains the errors that carry a code. They are looked up by identity, so a script can't forge one.
	failures    map[*goja.Object]*wire.Error
	timerProto  *goja.Object
	timerKey    *goja.Symbol
	showKey     *goja.Symbol
	turns       int
	lastCall    int
	lastHandle  int
	lastTimerID int64
	// started is when the first run began.
	started time.Time
	*run
}

// run is the state of one Start.
type run struct {
	source      string
	interactive bool
	body        *goja.Promise
	calls       map[int]*pendingCall
	handles     map[int]goja.Callable
	timers      timerQueue
	leftovers   leftovers
	// promiseSites is copied from the source.Program.
	promiseSites map[file.Position]bool
	unhandled    []*goja.Promise
	// lastThrow records the line of a thrown value that has no stack.
	lastThrow struct {
		value goja.Value
		line  int
	}
	// helpTexts contains what help() has returned, and printed is set once the script has printed something.
	helpTexts []goja.Value
	printed   bool
	// done is set when the run is over.
	done *wire.Done
}

// builtins are captured before a script can replace them.
type builtins struct {
	stringify, functionText, isView, resolve, then, arrayFrom goja.Callable
	promise, errorType, mapType, setType, arrayBuffer         *goja.Object
}

func newMachine(link *link, setup *wire.Setup) *machine {
	vm := goja.New()
	vm.SetParserOptions(parser.WithDisableSourceMaps)
	vm.SetMaxCallStackSize(maxCallDepth)
	m := &machine{
		vm:       vm,
		link:     link,
		watchdog: &watchdog{link: link},
		helpers:  vm.NewObject(),
		modules:  map[string]*goja.Object{},
		failures: map[*goja.Object]*wire.Error{},
		timerKey: goja.NewSymbol("timer"),
		showKey:  goja.NewSymbol("show"),
	}
	m.builtin = builtins{
		stringify:    m.method("JSON", "stringify"),
		functionText: m.method("Function", "prototype", "toString"),
		isView:       m.method("ArrayBuffer", "isView"),
		resolve:      m.method("Promise", "resolve"),
		then:         m.method("Promise", "prototype", "then"),
		arrayFrom:    m.method("Array", "from"),
		promise:      m.lookup("Promise"),
		errorType:    m.lookup("Error"),
		mapType:      m.lookup("Map"),
		setType:      m.lookup("Set"),
		arrayBuffer:  m.lookup("ArrayBuffer"),
	}
	vm.SetPromiseRejectionTracker(m.trackRejection)
	m.installGlobals()
	m.installHelpers(setup)
	return m
}

// execute runs one Start to its end. The machine is unusable after a panic in the VM, or after it exceeds the memory
// limit.
func (m *machine) execute(start *wire.Start) (done *wire.Done, usable bool) {
	m.run = &run{source: start.Source, interactive: start.Interactive, calls: map[int]*pendingCall{}, handles: map[int]goja.Callable{}}
	m.vm.SetAsyncContextTracker(&m.leftovers)
	m.watchdog.wake()
	defer m.watchdog.rest()
	defer func() {
		if fault := recover(); fault != nil {
			done, usable = &wire.Done{Error: m.engineFault(fault), Ended: true}, false
		}
	}()

	program, syntaxErr := source.Compile(start)
	if syntaxErr != nil {
		return &wire.Done{Error: syntaxErr.Error, Incomplete: syntaxErr.Incomplete}, true
	}
	if start.CheckOnly {
		return &wire.Done{}, true
	}
	m.promiseSites = program.PromiseSites
	m.turn(func() { m.begin(start, program) })
	for m.done == nil {
		m.step()
	}
	if err := checkMemory(); err != nil {
		return &wire.Done{Error: err, Ended: true}, false
	}
	if start.Interactive {
		for id := range m.calls {
			m.link.post(wire.FromWorker{Abort: id})
		}
	}
	return m.done, true
}

func (m *machine) begin(start *wire.Start, program *source.Program) {
	if m.started.IsZero() {
		m.started = time.Now()
	}
	global := m.vm.GlobalObject()
	args := goja.Value(m.vm.NewObject())
	if len(start.Args) > 0 && string(start.Args) != "null" {
		args = m.decode(start.Args)
	}
	if len(start.Args) > 0 || global.Get("args") == nil {
		m.define(global, "args", args)
	}
	for _, name := range program.Globals {
		if global.Get(name) == nil {
			m.define(global, name, goja.Undefined())
		}
	}
	body, _ := goja.AssertFunction(must(m.vm.RunProgram(program.Code)))
	var arguments []goja.Value
	if start.Export != "" {
		arguments = []goja.Value{m.toolContext(), args}
	}
	m.body, _ = must(body(goja.Undefined(), arguments...)).Export().(*goja.Promise)
}

// step runs one iteration of the event loop. It ends the run, or handles a due timer and a message, or waits.
func (m *machine) step() {
	if m.finished() {
		m.turn(m.conclude)
		return
	}
	next := m.timers.first()
	due := next != nil && !next.when.After(time.Now())
	if due {
		m.turn(func() { m.fire(next) })
	}
	if m.done != nil {
		return
	}
	message, received := m.link.take(func(message wire.ToWorker) bool { return message.Start == nil })
	switch {
	case message.Reply != nil:
		m.turn(func() { m.settle(message.Reply) })
	case message.Invoke != nil:
		m.turn(func() { m.invoke(message.Invoke) })
	case !due && !received:
		m.sleep(next)
	}
}

// sleep returns when a message arrives or the timer, if any, is due.
func (m *machine) sleep(next *timer) {
	m.watchdog.rest()
	defer m.watchdog.wake()
	if next == nil {
		<-m.link.arrived
		return
	}
	alarm := time.NewTimer(time.Until(next.when))
	defer alarm.Stop()
	select {
	case <-m.link.arrived:
	case <-alarm.C:
	}
}

// finished reports whether the run has nothing left to wait for.
func (m *machine) finished() bool {
	if m.body.State() == goja.PromiseStatePending {
		return len(m.calls) == 0 && m.timers.first() == nil
	}
	for _, call := range m.calls {
		if !call.background {
			return false
		}
	}
	return !m.leftovers.keepAlive(&m.timers)
}

func (m *machine) conclude() {
	if m.body.State() == goja.PromiseStatePending {
		m.end(&wire.Done{Error: wire.Errorf(wire.ScriptError,
			"the script awaits a promise that can never settle, as no helper or timer is pending").
			WithHint("Call resolve or reject on every path of each new Promise.")})
		return
	}
	var value json.RawMessage
	switch result := m.body.Result(); {
	case m.interactive && (goja.IsNaN(result) || goja.IsInfinity(result) || goja.IsBigInt(result)):
		// JSON would show these as null or as a string.
		m.cliLog(goja.FunctionCall{Arguments: []goja.Value{result}})
	case !goja.IsUndefined(result):
		value = json.RawMessage(m.show(result))
	case !m.interactive && !m.printed && len(m.helpTexts) == m.lastCall:
		// A script that calls only help() and drops the result means to read it.
		for _, text := range m.helpTexts {
			m.cliLog(goja.FunctionCall{Arguments: []goja.Value{text}})
		}
	}
	m.end(&wire.Done{Value: value, Notice: m.leftovers.notice(&m.timers)})
}

func (m *machine) end(done *wire.Done) {
	if m.done == nil {
		m.done = done
	}
}

// turn runs one task and the promise jobs that follow from it, and ends the
// run if they leave an exception or a rejection unhandled.
func (m *machine) turn(task func()) {
	m.turns++
	m.leftovers.fresh = nil
	err := m.enter(task)
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		m.fail(thrown.Value(), scriptLine(thrown.Stack()))
	} else if overflow, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		m.end(&wire.Done{Error: stackOverflow(scriptLine(overflow.Stack()))})
	} else if err != nil {
		m.end(&wire.Done{Error: wire.AsError(err, wire.Limit)})
	}
	if m.body != nil && m.body.State() == goja.PromiseStateRejected {
		m.fail(m.body.Result(), 0)
	}
	if len(m.unhandled) > 0 {
		m.fail(m.unhandled[0].Result(), 0)
	}
}

// enter runs task inside the VM, where it may throw by panicking, and then
// drains the promise jobs.
func (m *machine) enter(task func()) error {
	call, _ := goja.AssertFunction(m.vm.ToValue(func(goja.FunctionCall) goja.Value {
		task()
		return goja.Undefined()
	}))
	_, err := call(goja.Undefined())
	m.vm.ClearInterrupt()
	return err
}

func (m *machine) trackRejection(promise *goja.Promise, operation goja.PromiseRejectionOperation) {
	if operation == goja.PromiseRejectionReject {
		m.unhandled = append(m.unhandled, promise)
		return
	}
	for i := len(m.unhandled) - 1; i >= 0; i-- {
		if m.unhandled[i] == promise {
			m.unhandled = append(m.unhandled[:i], m.unhandled[i+1:]...)
			return
		}
	}
}

// must returns value, or throws err in the VM.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// check throws err in the VM, which treats a panic as an exception.
func check(err error) {
	if err != nil {
		panic(err)
	}
}
