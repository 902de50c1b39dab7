// Package dom calls the page code (package page) in a document, and resolves the elements and frames that it refers to.
package dom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/helpers/internal/page"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

type bundleKey struct{}

// loadBundle evaluates the page code in a document before the first call to it.
func loadBundle(ctx context.Context, doc sandbox.Document) {
	once, _ := doc.Memo().LoadOrStore(bundleKey{}, &sync.Once{})
	once.(*sync.Once).Do(func() {
		_, world := doc.Isolated()
		if doc.Send(ctx, runtime.CommandEvaluate, runtime.EvaluateParams{Expression: page.Bundle, UniqueContextID: world}).Refusal() != nil {
			doc.Memo().Delete(bundleKey{})
		}
	})
}

// Reply is the pending result of a call to the page code.
type Reply struct {
	doc   sandbox.Document
	reply sandbox.Reply
}

// NewReply wraps the reply to a call of the page code that the sandbox itself has sent.
func NewReply(doc sandbox.Document, reply sandbox.Reply) Reply { return Reply{doc, reply} }

// Refusal returns the sandbox's error if it refused to send the call.
func (p Reply) Refusal() error { return p.reply.Refusal() }

// Send calls an entry point of the page code without waiting. A RemoteObjectID argument arrives as its object, and any
// other is passed as JSON.
func Send(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, args ...any) Reply {
	params := runtime.CallFunctionOnParams{FunctionDeclaration: "globalThis.dispatch", ReturnByValue: new(true)}
	return Reply{doc, sendToBundle(ctx, doc, params, append([]any{entry}, args...))}
}

// Call calls an entry point of the page code, and decodes what it returns into result, which may be nil.
func Call(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, result any, args ...any) error {
	return Send(ctx, doc, entry, args...).Wait(ctx, result)
}

func sendToBundle(ctx context.Context, doc sandbox.Document, params runtime.CallFunctionOnParams, args []any) sandbox.Reply {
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
	_, params.UniqueContextID = doc.Isolated()
	params.Arguments, params.AwaitPromise, params.ObjectGroup = arguments, new(true), ObjectGroup
	return doc.Send(ctx, runtime.CommandCallFunctionOn, params)
}

// Wait decodes the result of the call into result, which may be nil.
func (p Reply) Wait(ctx context.Context, result any) error {
	var answer runtime.CallFunctionOnResult
	if err := p.reply.Wait(ctx, &answer); err != nil {
		return err
	}
	if answer.ExceptionDetails != nil {
		return wire.Errorf(wire.PageError, "run's own page code failed: %s", DescribeException(answer.ExceptionDetails))
	}
	text, err := jsontext.AppendUnquote(nil, answer.Result.Value)
	if err != nil {
		return sandbox.ErrDocumentGone
	}
	outcome := struct {
		Value   any         `json:"value"`
		Failure *wire.Error `json:"failure"`
	}{Value: result}
	if err := json.Unmarshal(text, &outcome); err != nil {
		return err
	}
	if failure := outcome.Failure; failure != nil {
		failure.Message, failure.Hint = ExpandRefs(p.doc, failure.Message), ExpandRefs(p.doc, failure.Hint)
		return failure
	}
	if result != nil && outcome.Value == nil {
		// A null has replaced the pointer, instead of being stored through it.
		return json.Unmarshal([]byte("null"), result)
	}
	return nil
}

// DescribeException returns an exception's message on one line, without its stack.
func DescribeException(details *runtime.ExceptionDetails) string {
	text := details.Text
	if thrown := details.Exception; thrown != nil && thrown.Description != "" {
		text, _, _ = strings.Cut(thrown.Description, "\n    at ")
	} else if thrown != nil && len(thrown.Value) > 0 {
		text = string(thrown.Value)
	}
	return plain.Line(text, 400)
}

// ExpandRefs replaces the page code's ref markers with refs such as @12. The rest of text must not contain control
// characters.
func ExpandRefs(doc sandbox.Document, text string) string {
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

// ObjectGroup is the CDP object group of our handles. Each handle is released by its creator, or when its page goes
// away.
const ObjectGroup = "run-browser"

// Element identifies an element by its document and the number that the page code gave it.
type Element struct {
	Doc sandbox.Document
	ID  int
}

// BackendNode returns the element's id in the CDP DOM domain.
func (e Element) BackendNode(ctx context.Context) (proto.BackendNodeID, error) {
	// Deep serialization includes the id, which saves a round trip for DOM.describeNode.
	params := runtime.CallFunctionOnParams{
		FunctionDeclaration:  "globalThis.elementByNumber",
		SerializationOptions: &runtime.SerializationOptions{Serialization: runtime.SerializationOptionsSerializationDeep},
	}
	var handle runtime.CallFunctionOnResult
	if err := sendToBundle(ctx, e.Doc, params, []any{e.ID}).Wait(ctx, &handle); err != nil {
		return 0, err
	}
	if handle.Result.ObjectID == "" || handle.Result.DeepSerializedValue == nil {
		return 0, sandbox.ErrDocumentGone
	}
	Release(ctx, e.Doc, handle.Result.ObjectID)
	var node struct {
		ID int64 `json:"backendNodeId"`
	}
	err := json.Unmarshal(handle.Result.DeepSerializedValue.Value, &node)
	return proto.BackendNodeID(node.ID), err
}

// ResolveNode returns a handle to a node in one of the document's JavaScript worlds. The caller must release it.
func resolveNode(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID, world runtime.ExecutionContextID) (runtime.RemoteObjectID, error) {
	var resolved dom.ResolveNodeResult
	err := doc.Call(ctx, dom.CommandResolveNode, dom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: world, ObjectGroup: ObjectGroup}, &resolved)
	if wire.HasCode(err, wire.PageError) && doc.Gone() {
		return "", sandbox.ErrDocumentGone
	}
	if err != nil {
		return "", err
	}
	return resolved.Object.ObjectID, nil
}

// Release releases a handle without waiting.
func Release(ctx context.Context, doc sandbox.Document, object runtime.RemoteObjectID) {
	doc.Send(ctx, runtime.CommandReleaseObject, runtime.ReleaseObjectParams{ObjectID: object})
}

// elementOfNode converts a node id of the CDP DOM domain to an Element.
func elementOfNode(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID) (Element, error) {
	world, _ := doc.Isolated()
	object, err := resolveNode(ctx, doc, node, world)
	if err != nil {
		return Element{}, err
	}
	defer Release(ctx, doc, object)
	found := Element{Doc: doc}
	err = Call(ctx, doc, page.IDOf, &found.ID, object)
	return found, err
}

// Ref returns the ref by which scripts name the element, such as @12.
func (e Element) Ref() string { return "@" + strconv.Itoa(e.Doc.Ref(e.ID)) }

// InterruptIfBusy terminates the JavaScript that is running in a document, if it keeps the page from responding.
func InterruptIfBusy(ctx context.Context, doc sandbox.Document) {
	const timeout = 300 * time.Millisecond
	probeCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := Call(probeCtx, doc, page.PageTitle, nil); errors.Is(err, context.DeadlineExceeded) {
		doc.Send(ctx, runtime.CommandTerminateExecution, nil)
	}
}

// NodeHandle returns a handle to a node in a world, and a function that releases it. A zero node gives an empty handle.
func NodeHandle(ctx context.Context, doc sandbox.Document, node proto.BackendNodeID, world runtime.ExecutionContextID) (subject runtime.RemoteObjectID, done func(), err error) {
	if node == 0 {
		return "", func() {}, nil
	}
	if world == 0 {
		return "", nil, sandbox.ErrDocumentGone
	}
	subject, err = resolveNode(ctx, doc, node, world)
	return subject, func() { Release(ctx, doc, subject) }, err
}
