// Package purecall runs a script's code under the browser's side-effect check.
package purecall

import (
	"context"
	"errors"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// ErrSideEffect means that the browser stopped the code before it changed anything.
var ErrSideEffect = errors.New("the code may have a side effect")

// Caller sends a command to a page and decodes its reply.
type Caller interface {
	Call(ctx context.Context, method string, params, result any) error
}

// Call calls a function expression in the world with that unique id, and returns the string that it returns. It passes
// subject as the argument, unless that is empty, and gives release any remote object that it has made.
func Call(ctx context.Context, d Caller, release func(runtime.RemoteObjectID), world, function string, subject runtime.RemoteObjectID) (string, error) {
	// The source is sent with Runtime.evaluate, because callFunctionOn evaluates its declaration without the check.
	params := runtime.EvaluateParams{Expression: "(" + function + "\n)", UniqueContextID: world, ThrowOnSideEffect: new(true), Silent: new(true)}
	if subject == "" {
		params.Expression += "()"
	}
	var answer runtime.EvaluateResult
	err := d.Call(ctx, runtime.CommandEvaluate, params, &answer)
	if err == nil && answer.ExceptionDetails == nil && subject != "" {
		made := answer.Result.ObjectID
		defer release(made)
		answer = runtime.EvaluateResult{}
		err = d.Call(ctx, runtime.CommandCallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: "function (subject) { return this(subject); }", ObjectID: made,
			Arguments: []*runtime.CallArgument{{ObjectID: subject}}, ThrowOnSideEffect: new(true), Silent: new(true),
		}, &answer)
	}
	var text string
	switch {
	case err != nil:
		return "", err
	case answer.ExceptionDetails != nil:
		if thrown := answer.ExceptionDetails.Exception; thrown != nil && strings.HasPrefix(thrown.Description, "SyntaxError") {
			return "", wire.Errorf(wire.PageError, "%.300s", thrown.Description).WithEffect(wire.None)
		}
		return "", ErrSideEffect
	case cdp.Unmarshal(answer.Result.Value, &text) != nil:
		return "", ErrSideEffect
	}
	return text, nil
}
