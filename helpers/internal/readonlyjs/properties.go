package readonlyjs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/purejs"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// propertiesGlobal is the global that carries element properties into the read-only world.
const propertiesGlobal = "$properties"

// noGlobals is the packed form of an empty list.
const noGlobals = "[]"

type (
	// commonNamesKey caches the property names that every element, array or string has.
	commonNamesKey struct{}
	// givenKey records that elements in the read-only world already have copied properties.
	givenKey struct{}
)

// properties returns the property names that the code may read from an element.
func (code Code) properties(rewritten purejs.Code) []string {
	names := slices.Clone(rewritten.Names)
	for _, arg := range code.Args {
		if args.TypeOf(arg) == "string" {
			names = append(names, args.Text(arg))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !purejs.IsIdentifier(name) })
}

// copyProperties copies the named properties that the page's scripts set on elements into the read-only world. This
// walks the whole page, so it is skipped if the code uses only built-in names.
func copyProperties(ctx context.Context, doc sandbox.Document, world string, names []string) error {
	names, err := withoutKnown(ctx, doc, world, commonNamesKey{}, "[HTMLElement, Element, Node, Document, Array, String, Object].map(kind => kind.prototype)", names)
	if err != nil {
		return err
	}
	packed, err := packProperties(ctx, doc, names)
	if err != nil {
		return err
	}
	if _, given := doc.Memo().Load(givenKey{}); !given && packed == noGlobals {
		return nil
	}
	doc.Memo().Store(givenKey{}, true)
	var answer runtime.EvaluateResult
	err = doc.Call(ctx, runtime.CommandEvaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("(%s\n)([%q], %s), (%s\n)(%s\n, %[2]q)",
			page.Standalone("unpack.js"), propertiesGlobal, jsString(packed), page.Standalone("give-properties.js"), page.Standalone("elements.js")),
		UniqueContextID: world,
	}, &answer)
	switch {
	case err != nil:
		return err
	case answer.ExceptionDetails != nil:
		return sandbox.ErrSideEffect
	case string(answer.Result.Value) != "true":
		return sandbox.ErrDocumentGone
	}
	return nil
}

// packProperties serializes those properties. If the page has replaced a built-in that the walk needs, it returns
// noGlobals, so that the DOM can still be read.
func packProperties(ctx context.Context, doc sandbox.Document, names []string) (string, error) {
	_, main := doc.Main()
	if main == "" {
		return "", sandbox.ErrDocumentGone
	}
	if len(names) == 0 {
		return noGlobals, nil
	}
	var listed runtime.EvaluateResult
	err := doc.Call(ctx, runtime.CommandEvaluate, runtime.EvaluateParams{
		Expression:      fmt.Sprintf("(%s\n)(%s\n)", page.Standalone("list-properties.js"), page.Standalone("elements.js")),
		UniqueContextID: main, ReturnByValue: new(true), Silent: new(true),
	}, &listed)
	if errors.Is(err, sandbox.ErrInterrupted) {
		err = sandbox.ErrDocumentGone
	}
	if err != nil {
		return "", err
	}
	keys := slices.DeleteFunc(args.Decode([]byte(listed.Result.Value), []string{}), func(key string) bool {
		// A framework's private keys end in a random suffix, so code looks them up by prefix.
		return !slices.ContainsFunc(names, func(name string) bool {
			return name == key || strings.HasPrefix(name, "__") && strings.HasPrefix(key, name)
		})
	})
	list, err := wire.Marshal(keys)
	if err != nil || len(keys) == 0 {
		return noGlobals, err
	}
	packed, err := doc.CallPure(ctx, main, fmt.Sprintf("() => (%s\n)([[%q, (%s\n)(%s\n, %s)]])",
		page.Standalone("pack.js"), propertiesGlobal, page.Standalone("find-properties.js"), page.Standalone("elements.js"), list), "")
	if errors.Is(err, sandbox.ErrSideEffect) {
		return noGlobals, nil
	}
	return packed, err
}

// withoutKnown removes the names that are own properties of owners, a JavaScript expression for a list of objects. The
// result of that expression is cached under key.
func withoutKnown(ctx context.Context, doc sandbox.Document, world string, key any, owners string, names []string) ([]string, error) {
	memo, known := doc.Memo().Load(key)
	if !known {
		list, err := doc.CallPure(ctx, world, "() => "+owners+".flatMap(Object.getOwnPropertyNames).join()", "")
		if err != nil {
			return nil, err
		}
		memo, _ = doc.Memo().LoadOrStore(key, strings.Split(list, ","))
	}
	builtIns, _ := memo.([]string)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(builtIns, name) }), nil
}
