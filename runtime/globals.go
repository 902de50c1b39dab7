package runtime

import (
	"embed"
	"path"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"run-browser/internal/wire"
	"run-browser/runtime/internal/source"
)

//go:embed js/*.js js/playwright/*.js
var modules embed.FS

type native = func(goja.FunctionCall) goja.Value

// installGlobals defines the globals other than the language's own and the helpers. Those written in JavaScript are
// compiled on first use.
func (m *machine) installGlobals() {
	global := m.vm.GlobalObject()
	for name, function := range map[string]native{
		"cliLog":         m.cliLog,
		"setTimeout":     m.setTimeout,
		"setInterval":    m.setInterval,
		"setImmediate":   m.setImmediate,
		"clearTimeout":   m.clearTimer,
		"clearInterval":  m.clearTimer,
		"clearImmediate": m.clearTimer,
		"queueMicrotask": m.queueMicrotask,
		"require":        m.refuseRequire,
		source.ThrowHook: m.noteThrow,
	} {
		m.define(global, name, m.function(name, function))
	}
	m.define(global, "global", global)
	check(global.Delete("GoError"))
	m.defineLazy(global, "console", m.newConsole)
	for module, names := range map[string]string{
		"buffer":   "Buffer",
		"clone":    "structuredClone",
		"crypto":   "crypto",
		"encoding": "TextEncoder TextDecoder atob btoa",
		"events":   "AbortController AbortSignal DOMException Event EventTarget",
		"expect":   "expect",
		"fetch":    "fetch Request Response",
		"forms":    "Blob File FormData",
		"headers":  "Headers",
		"intl":     "Intl",
		"extras":   "performance",
		"url":      "URL URLSearchParams",

		"playwright/context": "page context",
	} {
		for name := range strings.FieldsSeq(names) {
			m.defineLazy(global, name, func() goja.Value { return m.require(module).Get(name) })
		}
	}
	m.defineLazyMethods("extras", m.lookup("Array"), "", "fromAsync")
	m.defineLazyMethods("extras", m.builtin.errorType, "", "captureStackTrace")
	m.defineLazyMethods("intl", m.lookup("Number", "prototype"), "number", "toLocaleString")
	m.defineLazyMethods("intl", m.lookup("BigInt", "prototype"), "number", "toLocaleString")
	m.defineLazyMethods("intl", m.lookup("Array", "prototype"), "array", "toLocaleString")
	m.defineLazyMethods("intl", m.lookup("String", "prototype"), "string", "localeCompare", "toLocaleLowerCase", "toLocaleUpperCase")
	m.defineLazyMethods("intl", m.lookup("Date", "prototype"), "date", "toLocaleString", "toLocaleDateString", "toLocaleTimeString")
	m.watchThens()
	m.watchRaces("race")
	m.watchRaces("any")
}

// require returns the exports of a file in js/, each a CommonJS module.
func (m *machine) require(name string) *goja.Object {
	if exports := m.modules[name]; exports != nil {
		return exports
	}
	if name == "host" {
		m.modules[name] = m.newHost()
		return m.modules[name]
	}
	code := string(must(modules.ReadFile("js/" + name + ".js")))
	tree := must(goja.Parse("runtime:"+name, "(function (module, exports, require) {"+code+"\n})", parser.WithDisableSourceMaps))
	load, _ := goja.AssertFunction(must(m.vm.RunProgram(must(goja.CompileAST(tree, true)))))
	module := m.vm.NewObject()
	check(module.Set("exports", m.vm.NewObject()))
	must(load(goja.Undefined(), module, module.Get("exports"), m.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		return m.require(path.Join(path.Dir(name), strings.TrimSuffix(call.Argument(0).String(), ".js")))
	})))
	m.modules[name] = module.Get("exports").ToObject(m.vm)
	return m.modules[name]
}

// lookup returns the built-in object at a path from the global object.
func (m *machine) lookup(names ...string) *goja.Object {
	object := m.vm.GlobalObject()
	for _, name := range names {
		object = object.Get(name).ToObject(m.vm)
	}
	return object
}

func (m *machine) method(names ...string) goja.Callable {
	return m.callback(m.lookup(names...))
}

// function returns a JavaScript function with the given name instead of its Go name.
func (m *machine) function(name string, body native) *goja.Object {
	function := m.vm.ToValue(body).ToObject(m.vm)
	check(function.DefineDataProperty("name", m.vm.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

// define sets a property the way built-ins are set: writable, and not enumerable.
func (m *machine) define(object *goja.Object, name string, value goja.Value) {
	check(object.DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// defineLazy defines a property whose value is created when it is first read.
func (m *machine) defineLazy(object *goja.Object, name string, create func() goja.Value) {
	get := m.vm.ToValue(func(goja.FunctionCall) goja.Value {
		value := create()
		m.define(object, name, value)
		return value
	})
	set := m.vm.ToValue(func(call goja.FunctionCall) goja.Value {
		m.define(object, name, call.Argument(0))
		return goja.Undefined()
	})
	check(object.DefineAccessorProperty(name, get, set, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// defineLazyMethods defines methods that load a module on first use, and call its exports of the same names. If group
// is set, they call the members of that export instead.
func (m *machine) defineLazyMethods(module string, object *goja.Object, group string, names ...string) {
	for _, name := range names {
		var method goja.Callable
		m.define(object, name, m.function(name, func(call goja.FunctionCall) goja.Value {
			if method == nil {
				exports := m.require(module)
				if group != "" {
					exports = exports.Get(group).ToObject(m.vm)
				}
				method = m.callback(exports.Get(name))
			}
			return must(method(call.This, call.Arguments...))
		}))
	}
}

func (m *machine) cliLog(call goja.FunctionCall) goja.Value {
	parts := make([]string, len(call.Arguments))
	for i, value := range call.Arguments {
		parts[i] = m.display(value)
	}
	m.printed = true
	line := strings.Join(parts, " ") + "\n"
	if len(line) > wire.MaxMessage || m.link.send(wire.FromWorker{Output: line}) != nil {
		panic(m.failure(tooLarge("the text to print")))
	}
	return goja.Undefined()
}

// newConsole returns the console. Plain logging compiles no JavaScript.
func (m *machine) newConsole() goja.Value {
	console := m.vm.NewObject()
	for name := range strings.FieldsSeq("log info warn error debug trace") {
		m.define(console, name, m.function(name, func(call goja.FunctionCall) goja.Value {
			first := call.Argument(0)
			formats := len(call.Arguments) > 1 && goja.IsString(first) && strings.Contains(first.String(), "%")
			if !formats && m.modules["console"] == nil {
				return m.cliLog(call)
			}
			return must(m.callback(m.require("console").Get("log"))(console, call.Arguments...))
		}))
	}
	m.defineLazyMethods("console", console, "",
		strings.Fields("assert clear count countReset dir group groupCollapsed groupEnd table time timeEnd timeLog")...)
	return console
}
