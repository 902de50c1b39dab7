package runtime

import (
	"encoding/base64"
	"encoding/json"
	"slices"

	"github.com/dop251/goja"

	"run-browser/internal/wire"
)

const missingAwait = "[Promise: an await is missing]"

// stringify is JSON.stringify that also handles Maps, Sets, Errors and BigInts. The special function may return a
// replacement for an object. Its circular argument is set if the object contains itself.
func (m *machine) stringify(value goja.Value, special func(object *goja.Object, circular bool) goja.Value) string {
	if units, ok := value.(goja.String); ok && units.Length() > wire.MaxMessage {
		panic(m.failure(tooLarge("a string")))
	}
	// These track the path from the root: the original objects, and the replacement of each.
	var originals, holders []*goja.Object
	replacer := func(call goja.FunctionCall) goja.Value {
		value := call.Argument(1)
		object, isObject := value.(*goja.Object)
		if !isObject {
			if goja.IsBigInt(value) {
				return m.vm.ToValue(value.String())
			}
			return value
		}
		depth := len(holders)
		for depth > 0 && holders[depth-1] != call.This {
			depth--
		}
		if depth >= maxValueDepth {
			panic(m.failure(tooDeep()))
		}
		originals, holders = originals[:depth], holders[:depth]
		if value = special(object, slices.Contains(originals, object)); value == nil {
			value = m.plain(object)
		}
		if holder, ok := value.(*goja.Object); ok {
			originals, holders = append(originals, object), append(holders, holder)
		}
		return value
	}
	encoded := must(m.builtin.stringify(goja.Undefined(), value, m.vm.ToValue(replacer)))
	if goja.IsUndefined(encoded) {
		return "null"
	}
	if units, ok := encoded.(goja.String); ok && units.Length() > wire.MaxMessage {
		panic(m.failure(tooLarge("a value's JSON")))
	}
	return encoded.String()
}

// plain returns a plain value with the content of an object that JSON would otherwise lose.
func (m *machine) plain(object *goja.Object) goja.Value {
	if show, ok := goja.AssertFunction(object.GetSymbol(m.showKey)); ok {
		return must(show(object))
	}
	switch {
	case object.ClassName() == "Array":
		return object
	case m.isA(object, m.builtin.errorType):
		fields := m.vm.NewObject()
		for _, key := range append([]string{"name", "message"}, object.Keys()...) {
			check(fields.Set(key, object.Get(key)))
		}
		return fields
	case m.isA(object, m.builtin.mapType):
		return m.plainMap(object)
	case m.isA(object, m.builtin.setType):
		return must(m.builtin.arrayFrom(goja.Undefined(), object))
	}
	return object
}

// plainMap returns an object if all the keys are strings, and else the entries.
func (m *machine) plainMap(object *goja.Object) goja.Value {
	entries := must(m.builtin.arrayFrom(goja.Undefined(), object))
	fields := m.vm.NewObject()
	result := goja.Value(fields)
	m.vm.ForOf(entries, func(entry goja.Value) bool {
		pair := entry.ToObject(m.vm)
		if !goja.IsString(pair.Get("0")) {
			result = entries
			return false
		}
		check(fields.DefineDataProperty(pair.Get("0").String(), pair.Get("1"), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
		return true
	})
	return result
}

// show returns any value as JSON for display.
func (m *machine) show(value goja.Value) string {
	return m.stringify(value, func(object *goja.Object, circular bool) goja.Value {
		if circular {
			return m.vm.ToValue("[Circular]")
		}
		if label, ok := m.label(object); ok {
			return m.vm.ToValue(label)
		}
		if !m.isBinary(object) {
			return nil
		}
		if object.Get("length") == nil {
			object = m.newBytes(m.bytes(object))
		}
		return must(m.builtin.arrayFrom(goja.Undefined(), object))
	})
}

// label returns the text for an object that has no content to show as JSON.
func (m *machine) label(object *goja.Object) (string, bool) {
	if _, ok := goja.AssertFunction(object); ok {
		if name := text(object, "name"); name != "" {
			return "[Function " + name + "]", true
		}
		return "[Function]", true
	}
	if object.ClassName() == "RegExp" {
		return object.String(), true
	}
	return missingAwait, m.isA(object, m.builtin.promise)
}

// display returns a value as cliLog prints it.
func (m *machine) display(value goja.Value) string {
	if symbol, ok := value.(*goja.Symbol); ok {
		return "Symbol(" + symbol.String() + ")"
	}
	object, ok := value.(*goja.Object)
	if !ok {
		return value.String()
	}
	if known := m.failures[object]; known != nil && known.Code != wire.ScriptError {
		return string(known.Code) + ": " + text(object, "message")
	}
	if m.isA(object, m.builtin.errorType) {
		return errorText(object)
	}
	if label, ok := m.label(object); ok {
		return label
	}
	return m.show(object)
}

// encodeArgument encodes an argument of a helper for a wire.Call.
func (m *machine) encodeArgument(call *pendingCall, helper string, value goja.Value) json.RawMessage {
	refuse := func(what, hint string) {
		panic(m.failure(wire.Errorf(wire.BadArgument, "an argument of %s %s", helper, what).WithHint("%s", hint).WithEffect(wire.None)))
	}
	special := func(object *goja.Object, circular bool) goja.Value {
		if circular {
			refuse("contains itself", "Pass plain data, which JSON can express.")
		}
		if m.isA(object, m.builtin.promise) {
			refuse("contains a promise", "An await is missing before the call that made it.")
		}
		return m.wireSpecial(call, object)
	}
	if object, ok := value.(*goja.Object); ok && m.isBinary(object) {
		// Check this before stringify, which would call a Buffer's toJSON.
		return must(wire.Marshal(wire.Special{Bytes: new(m.bytes(object))}))
	}
	return json.RawMessage(m.stringify(value, special))
}

// wireSpecial returns the fields of the wire.Special for an object, or nil.
func (m *machine) wireSpecial(call *pendingCall, object *goja.Object) goja.Value {
	fields := m.vm.NewObject()
	function, isFunction := goja.AssertFunction(object)
	switch {
	case isFunction:
		m.lastHandle++
		m.handles[m.lastHandle] = function
		call.handles = append(call.handles, m.lastHandle)
		check(fields.Set("$function", must(m.builtin.functionText(object))))
		check(fields.Set("$handle", m.lastHandle))
	case object.ClassName() == "RegExp":
		check(fields.Set("$regexp", object.Get("source")))
		check(fields.Set("$flags", object.Get("flags")))
	case m.isBinary(object):
		check(fields.Set("$bytes", base64.StdEncoding.EncodeToString(m.bytes(object))))
	default:
		return nil
	}
	return fields
}

// isA is instanceof, using only the prototype chain. The value may be nil.
func (m *machine) isA(value goja.Value, class *goja.Object) bool {
	object, ok := value.(*goja.Object)
	if !ok {
		return false
	}
	prototype := class.Get("prototype")
	for range maxValueDepth { // A Proxy's chain may be endless.
		if object = object.Prototype(); object == nil || object == prototype {
			return object != nil
		}
	}
	return false
}

func (m *machine) isBinary(object *goja.Object) bool {
	return m.isA(object, m.builtin.arrayBuffer) || must(m.builtin.isView(goja.Undefined(), object)).ToBoolean()
}

// bytes returns the memory of an ArrayBuffer or of a view of one. It never returns nil.
func (m *machine) bytes(value goja.Value) []byte {
	var data []byte
	if object, ok := value.(*goja.Object); !ok || !m.isBinary(object) || m.vm.ExportTo(value, &data) != nil {
		panic(m.vm.NewTypeError("expected an ArrayBuffer, a Buffer or a typed array"))
	}
	if data == nil {
		return []byte{}
	}
	return data
}

// newBytes returns a Uint8Array over data.
func (m *machine) newBytes(data []byte) *goja.Object {
	return must(m.vm.New(m.lookup("Uint8Array"), m.vm.ToValue(m.vm.NewArrayBuffer(data))))
}
