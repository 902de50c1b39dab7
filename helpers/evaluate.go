package helpers

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/runtime"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/page"
	"run-browser/helpers/internal/purejs"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// pageCode is a script's own code, to be run in a page's own world.
type pageCode struct {
	source     string
	isFunction bool
	args       []json.RawMessage
	// parsed is the result of expression, if that is already known.
	parsed string
}

func codeOf(value json.RawMessage, values []json.RawMessage) pageCode {
	if function := args.Decode(value, wire.Special{}).Function; function != "" {
		return pageCode{source: function, isFunction: true, args: values}
	}
	return pageCode{source: args.Text(value), args: values}
}

// String returns the code with its arguments, for a person.
func (code pageCode) String() string {
	text := code.source
	for _, arg := range code.args {
		text += ", " + string(arg)
	}
	return text
}

// run returns the code's result as JSON. A function gets subject, if there is
// one, as its first argument. ErrDocumentGone means that the code has not run.
func (code pageCode) run(ctx context.Context, doc sandbox.Document, subject runtime.RemoteObjectID) (json.RawMessage, error) {
	ctx = sandbox.WithCode(ctx, code.String())
	_, world := doc.Main()
	if world == "" {
		return nil, sandbox.ErrDocumentGone
	}
	method, params, err := code.command(ctx, doc, world, subject)
	if err != nil {
		return nil, err
	}
	defer func() {
		if ctx.Err() != nil {
			dom.InterruptIfBusy(context.WithoutCancel(ctx), doc)
		}
	}()

	var answer runtime.EvaluateResult
	err = doc.CallForScript(ctx, method, params, &answer)
	if err == nil && answer.ExceptionDetails == nil && answer.Result.ObjectID != "" {
		object := answer.Result
		defer dom.Release(ctx, doc, object.ObjectID)
		// If the string is just a function, the script wants it called.
		isCalled := !code.isFunction && object.Type == "function" && object.Description == strings.Trim(code.source, "; \t\n")
		answer = runtime.EvaluateResult{}
		err = doc.CallForScript(ctx, runtime.CommandCallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: page.Standalone("export.js"), ObjectID: object.ObjectID,
			Arguments:    []*runtime.CallArgument{{ObjectID: object.ObjectID}, {Value: []byte(strconv.FormatBool(isCalled))}},
			AwaitPromise: new(true), ReturnByValue: new(true),
		}, &answer)
		if errors.Is(err, sandbox.ErrDocumentGone) {
			err = sandbox.ErrInterrupted
		}
	}
	switch {
	case errors.Is(err, sandbox.ErrInterrupted):
		return nil, wire.Errorf(wire.PageError, "the page was replaced while the code ran").WithHint("Call waitForLoad(), and look at the page before you repeat it.")
	case err != nil:
		return nil, err
	case answer.ExceptionDetails != nil:
		return nil, withPageLine(explainThrown(dom.DescribeException(answer.ExceptionDetails)), answer.ExceptionDetails)
	}
	return primitive(answer.Result), nil
}

func (code pageCode) command(ctx context.Context, doc sandbox.Document, world string, subject runtime.RemoteObjectID) (string, any, error) {
	if !code.isFunction {
		expression, err := code.expression(ctx, doc)
		return runtime.CommandEvaluate, runtime.EvaluateParams{
			Expression: expression, UniqueContextID: world, ObjectGroup: dom.ObjectGroup,
			ReplMode: new(true), AwaitPromise: new(true), UserGesture: new(true),
		}, err
	}
	params := runtime.CallFunctionOnParams{
		FunctionDeclaration: holdingLongString(code.source, true), UniqueContextID: world, ObjectGroup: dom.ObjectGroup,
		AwaitPromise: new(true), UserGesture: new(true),
	}
	if subject != "" {
		params.UniqueContextID, params.ObjectID, params.Arguments = "", subject, []*runtime.CallArgument{{ObjectID: subject}}
	}
	for _, arg := range code.args {
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: []byte(arg)})
	}
	return runtime.CommandCallFunctionOn, params, code.checkArguments()
}

func (code pageCode) checkArguments() error {
	for _, arg := range code.args {
		if typ := args.TypeOf(arg); typ == "Function" || typ == "Buffer" || typ == "RegExp" {
			return wire.Errorf(wire.BadArgument, "a %s can't be passed to the page", typ).WithHint("Pass it as a string.")
		}
	}
	return nil
}

// expression wraps the source as what the browser's parser says that it is: an
// expression, statements whose last gives the value, or a body with a return.
// None leaves a declaration behind, and only one is ever run.
func (code pageCode) expression(ctx context.Context, doc sandbox.Document) (string, error) {
	if code.parsed != "" {
		return code.parsed, nil
	}
	asExpression, asBlock := "("+code.source+"\n)", "{"+code.source+"\n}"
	compile := func(script string) sandbox.Reply {
		return doc.Send(ctx, runtime.CommandCompileScript, runtime.CompileScriptParams{Expression: script})
	}
	// The expression is compiled inside an async function, where it may use await.
	expressionReply, blockReply := compile("async () => "+asExpression), compile(asBlock)
	var expression, block runtime.CompileScriptResult
	if err := expressionReply.Wait(ctx, &expression); err != nil || expression.ExceptionDetails == nil {
		return holdingLongString(code.source, false), err
	}
	if err := blockReply.Wait(ctx, &block); err != nil || block.ExceptionDetails == nil {
		return asBlock, err
	}
	// The browser reports only the first error, so an await may hide a return. REPL mode allows await in a block.
	if strings.Contains(dom.DescribeException(block.ExceptionDetails), "Illegal return") || purejs.HasReturn(code.source) {
		return "(async () => " + asBlock + ")()", nil
	}
	return asBlock, nil
}

// holdingLongString passes an expression through hold.js. The source stays on the first line, so that errors give its
// own line numbers, and it can see none of the wrapper's names.
func holdingLongString(source string, isFunction bool) string {
	return "((subject, hold) => hold(subject, " + strconv.FormatBool(isFunction) + "))((" + source + "\n), " + page.Standalone("hold.js") + ")"
}

func primitive(result *runtime.RemoteObject) json.RawMessage {
	switch text := string(result.UnserializableValue); {
	case len(result.Value) > 0:
		return json.RawMessage(result.Value)
	case text == "-0":
		return json.RawMessage("0")
	case result.Type == "bigint":
		return json.RawMessage(strconv.Quote(strings.TrimSuffix(text, "n")))
	}
	return json.RawMessage("null")
}

func explainThrown(text string) *wire.Error {
	failure := wire.Errorf(wire.PageError, "%s", text).WithEffect(wire.Committed)
	switch {
	case strings.HasSuffix(text, "run-browser: result too large"): // This is thrown by export.js.
		return wire.Errorf(wire.Limit, "the result is over %d MB", wire.MaxMessage>>20).WithHint("Ask for less at a time.").WithEffect(wire.Committed)
	case strings.HasPrefix(text, "ReferenceError"):
		return failure.WithHint("This code runs in the page, without the script's variables and helpers. Pass values: js((a, b) => ..., a, b), or an element: jsOn(target, el => ...).")
	case strings.Contains(text, "of null"):
		return failure.WithHint("Did a selector match nothing? Wait for it with waitForElement, or look with snapshotText().")
	}
	return failure
}
