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

// propertiesGlobal carries the properties of elements into the reading world.
const propertiesGlobal = "$properties"

// noGlobals gives unpack.js nothing to unpack.
const noGlobals = "[]"

type (
	// commonNamesKey is the memo of the names that every element, array or string has.
	commonNamesKey struct{}
	// givenKey is the memo that says that the reading world's elements hold copies.
	givenKey struct{}
)

// properties returns the names that the code may look up on an element.
func (code Code) properties(rewritten purejs.Code) []string {
	names := slices.Clone(rewritten.Names)
	for _, arg := range code.Args {
		if args.TypeOf(arg) == "string" {
			names = append(names, args.Text(arg))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !purejs.IsIdentifier(name) })
}

// copyProperties gives the reading world's elements copies of what the page's scripts have put on
// them under those names. That takes a walk of the page, which code with only common names is spared.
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

// packProperties returns noGlobals also for a page that has replaced what the walk uses, so that its DOM can still be read.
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
		// A framework's private keys end in a random part, so code looks them up by their start.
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

// withoutKnown returns those of the names that none of the world's owners has. owners is code, and key its memo.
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
