package runtime

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"run-browser/internal/wire"
	"run-browser/runtime/internal/source"
)

// maxMessage is the maximum number of characters kept from an exception's text.
const maxMessage = 600

// engineSizeError is what the VM throws instead of building a huge string.
const engineSizeError = "RangeError: Invalid array or string length"

// line returns the line of the script that is running, or 0.
func (m *machine) line() int {
	const depth = 32
	return scriptLine(m.vm.CaptureCallStack(depth, nil))
}

func scriptLine(stack []goja.StackFrame) int {
	for i := range stack {
		if stack[i].SrcName() == source.Name {
			return stack[i].Position().Line
		}
	}
	return 0
}

// stackLine is scriptLine for the text of an error's stack.
func stackLine(stack string) int {
	for frame := range strings.Lines(stack) {
		if _, position, ok := strings.Cut(frame, source.Name+":"); ok && strings.HasPrefix(frame, "\tat ") {
			digits, _, _ := strings.Cut(position, ":")
			line, _ := strconv.Atoi(digits)
			return line
		}
	}
	return 0
}

// atLine returns a copy of err with the line set, unless it already has one.
func atLine(err *wire.Error, line int) *wire.Error {
	placed := *err
	placed.Line = cmp.Or(err.Line, line)
	return &placed
}

// failure returns a JavaScript Error that ends the run with err if nothing catches it.
func (m *machine) failure(err *wire.Error) *goja.Object {
	err = atLine(err, m.line())
	object := must(m.vm.New(m.builtin.errorType, m.vm.ToValue(err.Message)))
	m.define(object, "stack", m.vm.ToValue(fmt.Sprintf("Error: %s\n\tat %s:%d:1\n", err.Message, source.Name, err.Line)))
	field := func(name string, value any) {
		if value != "" && value != 0 {
			check(object.DefineDataProperty(name, m.vm.ToValue(value), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
		}
	}
	field("code", string(err.Code))
	field("hint", err.Hint)
	field("effect", string(err.Effect))
	field("ask", err.Ask)
	field("status", err.Status)
	field("line", err.Line)
	m.failures[object] = err
	return object
}

// throw throws one of the standard errors, such as a RangeError.
func (m *machine) throw(kind, message string) {
	panic(must(m.vm.New(m.lookup(kind), m.vm.ToValue(message))))
}

// fail ends the run with a thrown value. line is used if the value has no line of its own.
func (m *machine) fail(thrown goja.Value, line int) {
	if m.done != nil {
		return
	}
	// Describing a value can run the script's getters, which can throw in turn.
	if m.enter(func() { m.end(m.describe(thrown, line)) }) != nil {
		m.end(&wire.Done{Error: atLine(wire.Errorf(wire.ScriptError, "the script threw a value that can't be shown"), line)})
	}
}

func (m *machine) describe(thrown goja.Value, line int) *wire.Done {
	object, _ := thrown.(*goja.Object)
	if known := m.failures[object]; known != nil {
		err := atLine(known, line)
		if message := text(object, "message"); message != known.Message {
			err.Message = shorten(message)
		}
		return &wire.Done{Error: err}
	}
	err := &wire.Error{Code: wire.ScriptError, Line: line}
	if !m.isA(thrown, m.builtin.errorType) {
		err.Message = shorten("Uncaught " + m.display(thrown))
		err.Line = cmp.Or(line, m.throwLine(thrown))
		return &wire.Done{Error: err}
	}
	err.Message = errorText(object)
	err.Line = cmp.Or(stackLine(text(object, "stack")), line)
	if err.Message == engineSizeError {
		return &wire.Done{Error: atLine(outOfMemory(), err.Line)}
	}
	err.Hint = shorten(text(object, "hint"))
	done := &wire.Done{Error: err}
	m.addHint(done)
	if cause := object.Get("cause"); m.isA(cause, m.builtin.errorType) {
		err.Message += " (cause: " + errorText(cause.ToObject(m.vm)) + ")"
	}
	err.Message = shorten(err.Message)
	return done
}

// throwLine returns the line that threw a value that isn't an Error, or 0.
func (m *machine) throwLine(thrown goja.Value) int {
	if m.lastThrow.value != nil && m.lastThrow.value.SameAs(thrown) {
		return m.lastThrow.line
	}
	return 0
}

// noteThrow is called by each throw statement, and returns what it throws.
func (m *machine) noteThrow(call goja.FunctionCall) goja.Value {
	m.lastThrow.value, m.lastThrow.line = call.Argument(0), m.line()
	return call.Argument(0)
}

// errorText returns an Error's name and message.
func errorText(err *goja.Object) string {
	name, message := cmp.Or(text(err, "name"), "Error"), text(err, "message")
	if message == "" {
		return name
	}
	return name + ": " + message
}

// text returns a property if it is a string.
func text(object *goja.Object, name string) string {
	if value := object.Get(name); value != nil && goja.IsString(value) {
		return value.String()
	}
	return ""
}

func shorten(message string) string {
	count := 0
	for offset := range message {
		if count++; count > maxMessage {
			return message[:offset] + "…"
		}
	}
	return message
}

func stackOverflow(line int) *wire.Error {
	return atLine(wire.Errorf(wire.Limit, "the call stack is more than %d calls deep", maxCallDepth).
		WithHint("Look for a recursion that never ends."), line)
}

// engineFault describes a Go panic inside the VM.
func (m *machine) engineFault(fault any) *wire.Error {
	cause := fmt.Sprint(fault)
	if strings.Contains(cause, "makeslice") || strings.Contains(cause, "growslice") || strings.Contains(cause, "too large") {
		return outOfMemory()
	}
	hint := "Write the last step in another way."
	if strings.Contains(m.source, "?.") && strings.Contains(m.source, "...") {
		hint = "A spread in an optional call, as in a?.f(...list), can cause this: test a with if instead."
	}
	return wire.Errorf(wire.Limit, "the JavaScript engine failed on this script").WithHint("%s", hint)
}
