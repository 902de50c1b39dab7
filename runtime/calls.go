package runtime

import (
	"encoding/json"

	"github.com/dop251/goja"

	"run-browser/internal/wire"
)

// pendingCall is a Call that awaits its Reply.
type pendingCall struct {
	id, line        int
	handles         []int
	resolve, reject func(any) error
	// background is set if the call only listens for the script. It doesn't keep the run alive once the body has settled,
	// and doesn't end the run while the user has control.
	background bool
}

func (m *machine) installHelpers(setup *wire.Setup) {
	add := func(name string, helper native) {
		function := m.function(name, helper)
		m.define(m.vm.GlobalObject(), name, function)
		check(m.helpers.Set(name, function))
	}
	for _, name := range setup.Helpers {
		if name == wire.FetchHelper {
			continue // The global fetch, in js/fetch.js, makes this call.
		}
		add(name, func(call goja.FunctionCall) goja.Value {
			promise, _ := m.callAsync(&pendingCall{line: m.line()}, name, call.Arguments)
			return promise
		})
	}
	for _, name := range setup.Blocking {
		add(name, func(call goja.FunctionCall) goja.Value {
			return m.callBlocking(&pendingCall{line: m.line()}, name, call.Arguments)
		})
	}
}

// toolContext returns the ctx of a site tool.
func (m *machine) toolContext() *goja.Object {
	ctx := m.vm.NewObject()
	for _, name := range m.helpers.Keys() {
		check(ctx.Set(name, m.helpers.Get(name)))
	}
	check(ctx.Set("cliLog", m.function("cliLog", m.cliLog)))
	m.defineLazy(ctx, "fetch", func() goja.Value { return m.require("fetch").Get("fetch") })
	for _, name := range []string{"page", "browser"} {
		refuse := m.vm.ToValue(func(goja.FunctionCall) goja.Value {
			panic(m.failure(wire.Errorf(wire.ScriptError, "TypeError: ctx.%s belongs to a newer ego-browser API, which isn't available here", name).
				WithHint("Use the global page, or the helpers on ctx: ctx.openOrReuseTab(url), ctx.js(fn), ctx.click(target).")))
		})
		check(ctx.DefineAccessorProperty(name, refuse, nil, goja.FLAG_TRUE, goja.FLAG_FALSE))
	}
	return ctx
}

// callAsync sends a Call, and returns the promise of its value and its id.
func (m *machine) callAsync(call *pendingCall, name string, args []goja.Value) (goja.Value, int) {
	promise, resolve, reject := m.vm.NewPromise()
	call.resolve, call.reject = resolve, reject
	if thrown := m.vm.Try(func() { m.sendCall(call, name, args) }); thrown != nil {
		m.release(call)
		check(reject(thrown.Value()))
	}
	return m.vm.ToValue(promise), call.id
}

// callBlocking sends a Call and waits for its value. Nothing else runs meanwhile.
func (m *machine) callBlocking(call *pendingCall, name string, args []goja.Value) goja.Value {
	defer m.release(call)
	m.sendCall(call, name, args)
	reply := m.link.next(func(message wire.ToWorker) bool {
		return message.Reply != nil && message.Reply.ID == call.id
	}).Reply
	switch {
	case m.endsRun(call, reply):
		m.vm.Interrupt(m.done.Error)
		return goja.Undefined()
	case reply.Error != nil:
		panic(m.replyFailure(call, reply))
	default:
		value := m.replyValue(reply)
		if name == "help" {
			m.helpTexts = append(m.helpTexts, value)
		}
		return value
	}
}

func (m *machine) sendCall(call *pendingCall, name string, args []goja.Value) {
	if len(m.calls) >= wire.MaxPendingCalls {
		// A rejection wouldn't stop a loop that never awaits.
		flood := wire.TooManyCalls(call.line)
		m.vm.Interrupt(flood)
		m.end(&wire.Done{Error: flood})
		panic(m.failure(flood))
	}
	encoded := make([]json.RawMessage, len(args))
	for i, arg := range args {
		encoded[i] = m.encodeArgument(call, name, arg)
	}
	m.lastCall++
	call.id = m.lastCall
	if m.link.send(wire.FromWorker{Call: &wire.Call{ID: call.id, Name: name, Args: encoded, Line: call.line, Turn: m.turns}}) != nil {
		panic(m.failure(tooLarge("the input of " + name).WithEffect(wire.None)))
	}
	m.calls[call.id] = call
}

func (m *machine) release(call *pendingCall) {
	delete(m.calls, call.id)
	for _, handle := range call.handles {
		delete(m.handles, handle)
	}
}

// abort cancels a pending Call, whose promise resolves to undefined.
func (m *machine) abort(id int) {
	if call := m.calls[id]; call != nil {
		m.release(call)
		m.link.post(wire.FromWorker{Abort: id})
		check(call.resolve(goja.Undefined()))
	}
}

func (m *machine) settle(reply *wire.Reply) {
	call := m.calls[reply.ID]
	if call == nil {
		return
	}
	m.release(call)
	switch {
	case m.endsRun(call, reply):
	case reply.Error != nil:
		check(call.reject(m.replyFailure(call, reply)))
	default:
		check(call.resolve(m.replyValue(reply)))
	}
}

// endsRun ends the run if the user has taken control. A script must not be able to catch that error.
func (m *machine) endsRun(call *pendingCall, reply *wire.Reply) bool {
	if reply.Error == nil || reply.Error.Code != wire.UserInControl || call.background {
		return false
	}
	m.end(&wire.Done{Error: atLine(reply.Error, call.line)})
	return true
}

func (m *machine) replyFailure(call *pendingCall, reply *wire.Reply) *goja.Object {
	return m.failure(atLine(reply.Error, call.line))
}

func (m *machine) replyValue(reply *wire.Reply) goja.Value {
	if len(reply.Value) == 0 {
		return goja.Undefined()
	}
	if !reply.Binary {
		return m.decode(reply.Value)
	}
	var data []byte
	if err := json.Unmarshal(reply.Value, &data); err != nil {
		panic(m.vm.NewTypeError("a helper's binary result isn't base64"))
	}
	buffer := m.require("buffer").Get("Buffer")
	return must(m.vm.New(buffer, m.vm.ToValue(m.vm.NewArrayBuffer(data))))
}

// invoke calls a function of the script for the daemon, and answers with its
// awaited result.
func (m *machine) invoke(request *wire.Invoke) {
	answer := func(reply wire.Reply) {
		reply.ID = request.ID
		if m.link.send(wire.FromWorker{Reply: &reply}) != nil {
			m.link.post(wire.FromWorker{Reply: &wire.Reply{ID: request.ID, Error: tooLarge("the function's result")}})
		}
	}
	function := m.handles[request.Handle]
	if function == nil {
		answer(wire.Reply{Error: wire.Errorf(wire.BadArgument, "the function's helper call has ended")})
		return
	}
	rejected := func(reason goja.Value) { answer(wire.Reply{Error: m.describe(reason, 0).Error}) }
	fulfilled := func(value goja.Value) {
		var reply wire.Reply
		if !goja.IsUndefined(value) {
			if thrown := m.vm.Try(func() { reply.Value = json.RawMessage(m.show(value)) }); thrown != nil {
				rejected(thrown.Value())
				return
			}
		}
		answer(reply)
	}
	args := make([]goja.Value, len(request.Args))
	for i, arg := range request.Args {
		args[i] = m.decode(arg)
	}
	if thrown := m.vm.Try(func() { m.await(must(function(goja.Undefined(), args...)), fulfilled, rejected) }); thrown != nil {
		rejected(thrown.Value())
	}
}

// await calls one of the two functions once value has settled.
func (m *machine) await(value goja.Value, fulfilled, rejected func(goja.Value)) {
	reaction := func(react func(goja.Value)) goja.Value {
		return m.vm.ToValue(func(call goja.FunctionCall) goja.Value {
			react(call.Argument(0))
			return goja.Undefined()
		})
	}
	promise := must(m.builtin.resolve(m.builtin.promise, value))
	must(m.builtin.then(promise, reaction(fulfilled), reaction(rejected)))
}
