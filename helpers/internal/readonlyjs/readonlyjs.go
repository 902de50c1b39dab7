// Package readonlyjs runs a script's code in a page so that it can read the page but not change it.
//
// Package purejs rewrites the code to pass V8's side-effect check. If the page's own functions must not run, the code
// runs in a separate read-only world, with copies of the page's data.
package readonlyjs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/purejs"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// Code is JavaScript from a script.
type Code struct {
	Source     string
	IsFunction bool
	// Args are the function's arguments as JSON.
	Args []json.RawMessage
}

// ThrownError is the message of an exception that the code threw, or of its syntax error.
type ThrownError string

func (e ThrownError) Error() string { return string(e) }

// methodsOf returns the methods that a script replaces with side-effect-free versions.
func methodsOf(script string) (names []string) {
	for _, match := range regexp.MustCompile(`case '(\w+)':`).FindAllStringSubmatch(page.Standalone(script), -1) {
		names = append(names, match[1])
	}
	return names
}

var (
	shimmedMethods = sync.OnceValue(func() []string { return append(methodsOf("pure.js"), methodsOf("pure-queries.js")...) })

	// These match the code that needs pure-dom.js and pure-queries.js, which are slow to set up under the check.
	namesDOMClass = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`FormData|createTreeWalker|createNodeIterator`) })
	namesQuery    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("DOMParser|XMLSerializer|" + strings.Join(methodsOf("pure-queries.js"), "|"))
	})
)

var pureExport = sync.OnceValues(func() (purejs.Code, error) {
	return purejs.Rewrite(page.Standalone("export.js"), true, shimmedMethods())
})

// Run runs the code without side effects. It fails with sandbox.ErrSideEffect if the code needs any.
func (code Code) Run(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID, purity sandbox.Purity) (json.RawMessage, error) {
	rewritten, err := purejs.Rewrite(code.Source, code.IsFunction, shimmedMethods())
	if err != nil {
		return nil, code.whyNotRewritten(ctx, doc)
	}
	id, world := doc.Main()
	if purity == sandbox.Confined {
		if id, world, err = doc.ReadingWorld(ctx); err == nil && !doc.KnowsPassword() {
			err = code.copyPageData(ctx, doc, world, rewritten)
		}
		if err != nil {
			return nil, err
		}
	}
	subject, done, err := dom.NodeHandle(ctx, doc, node, id)
	if err != nil {
		return nil, err
	}
	defer done()
	a := &attempt{code: code, doc: doc, world: world, subject: subject}
	if purity == sandbox.Confined {
		a.answers = "$answers" + rand.Text()
	}
	defer a.forgetAnswers(ctx)
	defer func() {
		if ctx.Err() != nil {
			dom.InterruptIfBusy(context.WithoutCancel(ctx), doc)
		}
	}()
	answer, err := a.run(ctx, rewritten, 0)
	var value json.RawMessage
	if err == nil {
		value, err = resultOf(answer, rewritten.WasAsync || a.answered || purity == sandbox.Watched)
	}
	if errors.Is(err, sandbox.ErrSideEffect) && purity == sandbox.Confined {
		err = a.explain(ctx)
	}
	return value, err
}

// resultOf interprets what pure.js has returned. imitates says that the code may have met an imitation of an object.
func resultOf(answer string, imitates bool) (json.RawMessage, error) {
	if value, ok := strings.CutPrefix(answer, "v"); ok && json.Valid([]byte(value)) {
		return json.RawMessage(value), nil
	}
	thrown := strings.TrimPrefix(answer, "e")
	// The missing function may be a method of a promise or of a shim, which would exist in a normal run.
	if strings.Contains(thrown, "$pure") || strings.HasSuffix(thrown, "is not a function") && imitates {
		return nil, sandbox.ErrSideEffect
	}
	return nil, ThrownError(plain.Line(thrown, 400))
}

// whyNotRewritten asks the browser's parser whether the code has a syntax error, or is just unsupported.
func (code Code) whyNotRewritten(ctx context.Context, doc sandbox.Document) error {
	var parsed runtime.CompileScriptResult
	wrapped := "async () => {" + code.Source + "\n}"
	if code.IsFunction {
		wrapped = "(" + code.Source + "\n)"
	}
	if err := doc.Call(ctx, runtime.CommandCompileScript, runtime.CompileScriptParams{Expression: wrapped}, &parsed); err != nil {
		return err
	}
	if parsed.ExceptionDetails != nil {
		return ThrownError(dom.DescribeException(parsed.ExceptionDetails))
	}
	return sandbox.ErrSideEffect
}

func (code Code) pureFunction(rewritten purejs.Code, answers string, stopAt int) (string, error) {
	export, err := pureExport()
	if err != nil {
		return "", err
	}
	args := []json.RawMessage{}
	if code.IsFunction {
		args = append(args, code.Args...)
	}
	encoded, err := wire.Marshal(args)
	if err != nil {
		return "", err
	}
	store := "null"
	if answers != "" {
		store = fmt.Sprintf("window[%s] ?? { roots: [document], copies: new Set(), answers: new Map() }", jsString(answers))
	}
	const replacedGlobals = "URL, URLSearchParams, FormData, DOMParser, XMLSerializer, matchMedia, atob, btoa"
	makeCode := fmt.Sprintf("($pure) => { const { %s } = $pure; return %s; }", replacedGlobals, rewritten.Function)
	parts := "{ urls: " + page.Standalone("pure-url.js")
	if namesDOMClass().MatchString(code.Source) {
		parts += ", dom: " + page.Standalone("pure-dom.js")
	}
	if namesQuery().MatchString(code.Source) {
		parts += ", queries: " + page.Standalone("pure-queries.js")
	}
	parts += "}"
	options := fmt.Sprintf("{ store: %s, prunes: %t, stopAt: %d }", store, rewritten.Prunes, stopAt)
	return fmt.Sprintf("(...subject) => (%s\n)(%s, ($pure) => %s, %s, %s, [...subject, ...JSON.parse(%s)])",
		page.Standalone("pure.js"), makeCode, export.Function, parts, options, jsString(string(encoded))), nil
}

func jsString(text string) string {
	// A string always marshals.
	quoted, _ := wire.Marshal(text)
	return string(quoted)
}

// copyPageData copies the page's data that the code may read into the read-only world.
func (code Code) copyPageData(ctx context.Context, doc sandbox.Document, world string, rewritten purejs.Code) error {
	if err := copyGlobals(ctx, doc, world, code.globals(rewritten)); err != nil {
		return err
	}
	return copyProperties(ctx, doc, world, code.properties(rewritten))
}

// globals returns the names that the code may look up on the window.
func (code Code) globals(rewritten purejs.Code) []string {
	names := rewritten.Globals
	for _, arg := range code.Args {
		if rewritten.Indexes && args.TypeOf(arg) == "string" {
			names = append(names, args.Text(arg))
		}
	}
	return names
}

// builtInsKey caches the global names that the browser defines in a world.
type builtInsKey struct{}

// copyGlobals copies those names that are the page's own globals into the read-only world.
func copyGlobals(ctx context.Context, doc sandbox.Document, world string, names []string) error {
	names, err := withoutKnown(ctx, doc, world, builtInsKey{}, "[window, EventTarget.prototype, Object.prototype]", names)
	if err != nil || len(names) == 0 {
		return err
	}
	var lookups strings.Builder
	for _, name := range names {
		// A top-level let or const is not a property of the window.
		if purejs.IsIdentifier(name) {
			fmt.Fprintf(&lookups, "[%s, typeof %s === 'undefined' ? undefined : %[2]s],", jsString(name), name)
		} else {
			fmt.Fprintf(&lookups, "[%s, window[%[1]s]],", jsString(name))
		}
	}
	_, main := doc.Main()
	packed, err := doc.CallPure(ctx, main, fmt.Sprintf("() => (%s\n)([%s])", page.Standalone("pack.js"), &lookups), "")
	if err != nil {
		return err
	}
	list, err := wire.Marshal(names)
	if err != nil {
		return err
	}
	var answer runtime.CallFunctionOnResult
	err = doc.Call(ctx, runtime.CommandCallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: page.Standalone("unpack.js"), UniqueContextID: world,
		Arguments: []*runtime.CallArgument{{Value: []byte(list)}, {Value: []byte(jsString(packed))}},
	}, &answer)
	if err == nil && answer.ExceptionDetails != nil {
		return sandbox.ErrSideEffect
	}
	return err
}
