package runtime

import (
	"crypto"
	"crypto/rand"
	_ "crypto/sha1" // the hashes of crypto.subtle.digest
	_ "crypto/sha256"
	_ "crypto/sha512"
	"time"

	"github.com/dop251/goja"

	"run-browser/internal/wire"
	"run-browser/runtime/internal/locale"
)

// newHost returns the Go functions that the modules in js/ use. Scripts never see them. js/host.d.ts declares them.
func (m *machine) newHost() *goja.Object {
	host := m.vm.NewObject()
	for name, value := range map[string]any{
		"show":    m.showKey,
		"print":   m.cliLog,
		"display": m.display,
		"json":    m.show,
		"now":     func() float64 { return float64(time.Since(m.started)) / float64(time.Millisecond) },

		"line":       m.line,
		"abort":      m.abort,
		"fetch":      m.sendFetch,
		"setTimeout": m.setTimeout,

		"call": func(name string, args []goja.Value, background bool) goja.Value {
			promise, _ := m.callAsync(&pendingCall{line: m.line(), background: background}, name, args)
			return promise
		},
		"callNow": func(name string, args []goja.Value, background bool) goja.Value {
			return m.callBlocking(&pendingCall{line: m.line(), background: background}, name, args)
		},

		"failure": func(code wire.Code, message, hint string) *goja.Object {
			return m.failure(&wire.Error{Code: code, Message: shorten(message), Hint: shorten(hint), Effect: wire.None})
		},
		"assertionFailure": func(message, hint string, line int) *goja.Object {
			return m.failure(&wire.Error{Code: wire.AssertionFailed, Message: shorten(message), Hint: shorten(hint), Line: line})
		},

		"random": func(view goja.Value) { _, _ = rand.Read(m.bytes(view)) }, // it never fails
		"digest": m.digest,

		"toBytes":      m.toBytes,
		"toText":       m.toText,
		"indexOf":      m.indexOf,
		"encodingName": encodingName,
		"newDecoder":   m.newDecoder,

		"parseURL": m.parseURL,
		"setURL":   m.setURL,

		"canonicalLocale": locale.Canonical,
		"numberSymbols":   func(tag string) goja.Value { return m.decode(must(wire.Marshal(locale.Numbers(tag)))) },
		"currency":        func(tag, code string) goja.Value { return m.decode(must(wire.Marshal(locale.Currency(tag, code)))) },
		"newCollator":     m.newCollator,
		"changeCase":      locale.ChangeCase,
	} {
		check(host.Set(name, value))
	}
	return host
}

// sendFetch returns the promise and the id of the call behind a fetch.
func (m *machine) sendFetch(request goja.Value, line int) goja.Value {
	promise, id := m.callAsync(&pendingCall{line: line}, wire.FetchHelper, []goja.Value{request})
	return m.vm.NewArray(promise, id)
}

func (m *machine) digest(name string, data goja.Value) goja.Value {
	for _, kind := range []crypto.Hash{crypto.SHA1, crypto.SHA256, crypto.SHA384, crypto.SHA512} {
		if kind.String() == name {
			hash := kind.New()
			hash.Write(m.bytes(data))
			return m.vm.ToValue(m.vm.NewArrayBuffer(hash.Sum(nil)))
		}
	}
	return goja.Null()
}

func (m *machine) newCollator(tag, sensitivity string, numeric bool) native {
	compare := locale.Collator(tag, sensitivity, numeric)
	return func(call goja.FunctionCall) goja.Value {
		return m.vm.ToValue(compare(call.Argument(0).String(), call.Argument(1).String()))
	}
}
