package helpers

import (
	"context"
	"encoding/json"
	"errors"

	proto "github.com/chromedp/cdproto/cdp"

	"run-browser/helpers/internal/dom"
	"run-browser/helpers/internal/readonlyjs"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// evaluate runs the code and returns its result as JSON. A function gets node as its first argument, unless node is
// zero. ErrDocumentGone means that the code changed nothing.
func (c *call) evaluate(ctx context.Context, code pageCode, doc sandbox.Document, node proto.BackendNodeID) (json.RawMessage, error) {
	if err := code.detectCard(ctx, doc); err != nil {
		return nil, err
	}
	purity := doc.Purity()
	if purity != sandbox.Free {
		value, err := code.runReadOnly(ctx, doc, node, purity)
		if !errors.Is(err, sandbox.ErrSideEffect) {
			return value, err
		}
		if step, ok := errors.AsType[readonlyjs.SideEffectError](err); ok {
			ctx = doc.WithSideEffect(ctx, string(step))
		}
	}
	world, _ := doc.Main()
	subject, done, err := dom.NodeHandle(ctx, doc, node, world)
	if err != nil {
		return nil, err
	}
	defer done()
	value, err := code.run(ctx, doc, subject)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && purity == sandbox.Confined && !doc.KnowsPassword() && (refusal.Code == wire.Denied || refusal.Code == wire.ApprovalRequired) {
		err = refusal.WithHint("Only code that reads the DOM and the page's data is allowed, and this code may write, wait, fetch or call the page's functions. %s", refusal.Hint)
	}
	return value, err
}

func (code pageCode) runReadOnly(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID, purity sandbox.Purity) (json.RawMessage, error) {
	if err := code.checkArguments(); err != nil {
		return nil, err
	}
	value, err := readonlyjs.Code{Source: code.source, IsFunction: code.isFunction, Args: code.args}.Run(ctx, doc, node, purity)
	if thrown, ok := errors.AsType[readonlyjs.ThrownError](err); ok {
		return nil, explainThrown(string(thrown)).WithEffect(wire.None)
	}
	return value, err
}
