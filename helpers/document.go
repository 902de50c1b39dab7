package helpers

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// WorldScript returns the code that must run in each document before the page's own.
func WorldScript() string { return page.Standalone("listen.js") }

type bundleKey struct{}

// loadBundle sends the page code ahead of a document's first call.
func loadBundle(ctx context.Context, doc sandbox.Document) {
	once, _ := doc.Memo().LoadOrStore(bundleKey{}, &sync.Once{})
	once.(*sync.Once).Do(func() {
		_, world := doc.Isolated()
		if doc.Send(ctx, runtime.CommandEvaluate, runtime.EvaluateParams{Expression: page.Bundle, UniqueContextID: world}).Refusal() != nil {
			doc.Memo().Delete(bundleKey{})
		}
	})
}

// pageReply is the answer to come of an entry point of the page code.
type pageReply struct {
	doc   sandbox.Document
	reply sandbox.Reply
}

// sendPage calls an entry point of the page code, without waiting. An argument
// that is a RemoteObjectID arrives as its object; any other goes as JSON.
func sendPage(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, args ...any) pageReply {
	return pageReply{doc, sendToBundle(ctx, doc, "dispatch", true, append([]any{entry}, args...))}
}

// callPage calls an entry point of the page code, and decodes its result into result, which may be nil.
func callPage(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, result any, args ...any) error {
	return sendPage(ctx, doc, entry, args...).wait(ctx, result)
}

func sendToBundle(ctx context.Context, doc sandbox.Document, global string, byValue bool, args []any) sandbox.Reply {
	loadBundle(ctx, doc)
	arguments := make([]*runtime.CallArgument, len(args))
	for i, arg := range args {
		if object, ok := arg.(runtime.RemoteObjectID); ok {
			arguments[i] = &runtime.CallArgument{ObjectID: object}
			continue
		}
		encoded, err := wire.Marshal(arg)
		if err != nil {
			panic(fmt.Sprintf("argument %d for the page code: %v", i, err))
		}
		arguments[i] = &runtime.CallArgument{Value: []byte(encoded)}
	}
	_, world := doc.Isolated()
	return doc.Send(ctx, runtime.CommandCallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "globalThis." + global, UniqueContextID: world, Arguments: arguments,
		AwaitPromise: new(true), ReturnByValue: &byValue, ObjectGroup: objectGroup,
	})
}

func (p pageReply) wait(ctx context.Context, result any) error {
	var answer runtime.CallFunctionOnResult
	if err := p.reply.Wait(ctx, &answer); err != nil {
		return err
	}
	if answer.ExceptionDetails != nil {
		return wire.Errorf(wire.PageError, "run's own page code failed: %s", describeException(answer.ExceptionDetails))
	}
	var outcome struct {
		Value   json.RawMessage `json:"value"`
		Failure *wire.Error     `json:"failure"`
	}
	if err := json.Unmarshal([]byte(args.Decode([]byte(answer.Result.Value), "")), &outcome); err != nil {
		return sandbox.ErrDocumentGone
	}
	if failure := outcome.Failure; failure != nil {
		failure.Message, failure.Hint = expandRefs(p.doc, failure.Message), expandRefs(p.doc, failure.Hint)
		return failure
	}
	if result == nil || outcome.Value == nil {
		return nil
	}
	return json.Unmarshal(outcome.Value, result)
}

func describeException(details *runtime.ExceptionDetails) string {
	text := details.Text
	if thrown := details.Exception; thrown != nil && thrown.Description != "" {
		text, _, _ = strings.Cut(thrown.Description, "\n    at ")
	} else if thrown != nil && len(thrown.Value) > 0 {
		text = string(thrown.Value)
	}
	return plain.Line(text, 400)
}

// expandRefs turns the page code's ref marks into the space's refs. The rest of
// text must have been cleaned of control codes.
func expandRefs(doc sandbox.Document, text string) string {
	var out strings.Builder
	for {
		before, marked, found := strings.Cut(text, "\x01")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		var digits string
		digits, text, _ = strings.Cut(marked, "\x02")
		if number, err := strconv.Atoi(digits); err == nil {
			out.WriteString("@" + strconv.Itoa(doc.Ref(number)))
		}
	}
}

// objectGroup holds the handles that helpers make. Each is released by its maker, or goes with its page.
const objectGroup = "run-browser"

// element is an element that the page code has numbered.
type element struct {
	doc sandbox.Document
	id  int
}

// backendNode returns the id by which the DOM domain knows the element.
func (e element) backendNode(ctx context.Context) (proto.BackendNodeID, error) {
	var handle runtime.CallFunctionOnResult
	if err := sendToBundle(ctx, e.doc, "elementByNumber", false, []any{e.id}).Wait(ctx, &handle); err != nil {
		return 0, err
	}
	if handle.Result.ObjectID == "" {
		return 0, sandbox.ErrDocumentGone
	}
	defer release(ctx, e.doc, handle.Result.ObjectID)
	var described dom.DescribeNodeResult
	if err := e.doc.Call(ctx, dom.CommandDescribeNode, dom.DescribeNodeParams{ObjectID: handle.Result.ObjectID}, &described); err != nil {
		return 0, err
	}
	return described.Node.BackendNodeID, nil
}

// resolveNode returns a handle on a node in one of the document's worlds. The caller releases it.
func resolveNode(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID, world runtime.ExecutionContextID) (runtime.RemoteObjectID, error) {
	var resolved dom.ResolveNodeResult
	err := doc.Call(ctx, dom.CommandResolveNode, dom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: world, ObjectGroup: objectGroup}, &resolved)
	if wire.HasCode(err, wire.PageError) && doc.Gone() {
		return "", sandbox.ErrDocumentGone
	}
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}

func release(ctx context.Context, doc sandbox.Document, object runtime.RemoteObjectID) {
	doc.Send(ctx, runtime.CommandReleaseObject, runtime.ReleaseObjectParams{ObjectID: object})
}

// elementOfNode numbers a node that the DOM domain has named.
func elementOfNode(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID) (element, error) {
	world, _ := doc.Isolated()
	object, err := resolveNode(ctx, doc, node, world)
	if err != nil {
		return element{}, err
	}
	defer release(ctx, doc, object)
	found := element{doc: doc}
	err = callPage(ctx, doc, page.IDOf, &found.id, object)
	return found, err
}

type ownerKey struct{ frame proto.FrameID }

// ownerOf returns the iframe element that holds a frame other than the main one.
func ownerOf(ctx context.Context, frame sandbox.Frame) (element, error) {
	parent, _ := frame.Parent()
	doc, err := parent.Document(ctx)
	if err != nil {
		return element{}, err
	}
	if id, known := doc.Memo().Load(ownerKey{frame.ID()}); known {
		return element{doc, id.(int)}, nil
	}
	var owner dom.GetFrameOwnerResult
	if err := doc.Call(ctx, dom.CommandGetFrameOwner, dom.GetFrameOwnerParams{FrameID: frame.ID()}, &owner); err != nil {
		return element{}, err
	}
	found, err := elementOfNode(ctx, doc, owner.BackendNodeID)
	if err == nil {
		doc.Memo().Store(ownerKey{frame.ID()}, found.id)
	}
	return found, err
}

// frameIn returns the frame that an iframe element holds.
func frameIn(ctx context.Context, owner element) (sandbox.Frame, error) {
	for _, child := range owner.doc.Frame.Children() {
		if other, err := ownerOf(ctx, child); err == nil && other == owner {
			return child, nil
		}
	}
	return sandbox.Frame{}, sandbox.ErrDocumentGone
}

// callMain calls an entry point of the page code in the tab's main frame.
func (c *call) callMain(ctx context.Context, entry page.EntryPoint, result any, args ...any) error {
	doc, err := c.tab.MainFrame().Document(ctx)
	if err != nil {
		return err
	}
	return callPage(ctx, doc, entry, result, args...)
}
