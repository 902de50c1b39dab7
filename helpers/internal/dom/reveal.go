package dom

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/domdebugger"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/helpers/internal/page"
	"run-browser/sandbox"
)

// RevealClosedRoots passes the document's closed shadow roots to the page code, and reports whether any was new to it.
func RevealClosedRoots(ctx context.Context, doc sandbox.Document) (bool, error) {
	root := Element{Doc: doc}
	if err := Call(ctx, doc, page.RootElement, &root.ID); err != nil || root.ID == 0 {
		return false, err
	}
	return root.RevealClosedRoots(ctx)
}

// RevealClosedRoots does the same for the closed shadow roots inside one element.
func (e Element) RevealClosedRoots(ctx context.Context) (bool, error) {
	node, err := e.BackendNode(ctx)
	if err != nil {
		return false, err
	}
	return revealRootsIn(ctx, e, node, sendForMarkup(ctx, e.Doc, node))
}

// CallRevealed is like Call, but first tells the page code about every element with a pointer listener, and about every
// closed shadow root in the part of the document that { within } selects. The id of within is 0 for the whole document.
func CallRevealed(ctx context.Context, within Element, entry page.EntryPoint, result any, args ...any) error {
	doc := within.Doc
	var ids struct{ Root, Part int }
	if err := Call(ctx, doc, page.PartToRead, &ids, within.ID); err != nil {
		return err
	}
	if ids.Root == 0 {
		return Call(ctx, doc, entry, result, args...)
	}
	root, err := Element{doc, ids.Root}.BackendNode(ctx)
	part, partNode := Element{doc, ids.Part}, root
	if err == nil && ids.Part != ids.Root {
		partNode, err = part.BackendNode(ctx)
	}
	if err != nil {
		return err
	}
	if err := revealListeners(ctx, doc, root); err != nil {
		return err
	}
	// New closed roots are rare, so start the call while the markup is searched, and repeat it if one is found.
	markup := sendForMarkup(ctx, doc, partNode)
	reply := Send(ctx, doc, entry, args...)
	fresh, err := revealRootsIn(ctx, part, partNode, markup)
	if err != nil {
		return err
	}
	if fresh {
		reply = Send(ctx, doc, entry, args...)
	}
	return reply.Wait(ctx, result)
}

// sendForMarkup requests the HTML, which shows whether there are closed roots at a fraction of the cost of the DOM
// tree.
func sendForMarkup(ctx context.Context, doc sandbox.Document, root proto.BackendNodeID) sandbox.Reply {
	return doc.Send(ctx, dom.CommandGetOuterHTML, dom.GetOuterHTMLParams{BackendNodeID: root, IncludeShadowDOM: new(true)})
}

func revealRootsIn(ctx context.Context, top Element, root proto.BackendNodeID, markupReply sandbox.Reply) (bool, error) {
	doc := top.Doc
	var markup dom.GetOuterHTMLResult
	err := markupReply.Wait(ctx, &markup)
	closed := strings.Count(markup.OuterHTML, `<template shadowrootmode="closed"`)
	if err != nil || closed == 0 {
		return false, err
	}
	var known int
	if err := Call(ctx, doc, page.CountClosedRoots, &known, top.ID); err != nil || known == closed {
		return false, err
	}
	roots, err := closedRootsUnder(ctx, doc, root)
	if err != nil {
		return false, err
	}
	fresh, err := passNodes(ctx, doc, page.RegisterClosedRoots, roots)
	return slices.Contains(fresh, 1), err
}

func closedRootsUnder(ctx context.Context, doc sandbox.Document, root proto.BackendNodeID) ([]proto.BackendNodeID, error) {
	// CDP can't return a result that is nested much deeper.
	const depth = 48
	var roots []proto.BackendNodeID
	pending := []proto.BackendNodeID{root}
	var search func(node *proto.Node)
	search = func(node *proto.Node) {
		if node.ShadowRootType == proto.ShadowRootTypeUserAgent {
			return
		}
		if node.ShadowRootType == proto.ShadowRootTypeClosed {
			roots = append(roots, node.BackendNodeID)
		}
		for _, child := range slices.Concat(node.ShadowRoots, node.Children) {
			if child.ChildNodeCount > 0 && len(child.Children) == 0 {
				pending = append(pending, child.BackendNodeID)
			} else {
				search(child)
			}
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		var tree dom.DescribeNodeResult
		params := dom.DescribeNodeParams{BackendNodeID: pending[0], Depth: new(int64(depth)), Pierce: new(true)}
		if err := doc.Call(ctx, dom.CommandDescribeNode, params, &tree); err != nil {
			return nil, err
		}
		search(tree.Node)
	}
	return roots, nil
}

// listenerNumbers caches the page code's element numbers for nodes that have listeners.
type listenerNumbers struct {
	sync.Mutex
	byNode map[proto.BackendNodeID]int
}

type listenersKey struct{}

func revealListeners(ctx context.Context, doc sandbox.Document, root proto.BackendNodeID) error {
	listeners, err := listenersUnder(ctx, doc, root)
	if err != nil {
		return err
	}
	if listeners, err = withoutThoseInFrames(ctx, doc, listeners); err != nil {
		return err
	}
	stored, _ := doc.Memo().LoadOrStore(listenersKey{}, &listenerNumbers{})
	known := stored.(*listenerNumbers)
	known.Lock()
	defer known.Unlock()

	numbers := map[proto.BackendNodeID]int{}
	var unnumbered []proto.BackendNodeID
	for _, listener := range listeners {
		node := listener.BackendNodeID
		if _, met := numbers[node]; met {
			continue
		}
		number, had := known.byNode[node]
		if numbers[node] = number; !had {
			unnumbered = append(unnumbered, node)
		}
	}
	fresh, err := passNodes(ctx, doc, page.ElementIDs, unnumbered)
	if err != nil {
		return err
	}
	for i, node := range unnumbered {
		numbers[node] = fresh[i]
	}
	known.byNode = numbers

	press, wheel := []int{}, []int{}
	for _, listener := range listeners {
		if listener.Type == "wheel" {
			wheel = append(wheel, numbers[listener.BackendNodeID])
		} else {
			press = append(press, numbers[listener.BackendNodeID])
		}
	}
	// The page runs calls in order, so the caller's next one needn't wait for this.
	return Send(ctx, doc, page.RegisterListeners, press, wheel).Refusal()
}

// withoutThoseInFrames drops the listeners inside same-process iframes. A node has one wrapper object per world, and a
// wrapper created here would fail `instanceof Element` in the iframe's own page code.
func withoutThoseInFrames(ctx context.Context, doc sandbox.Document, listeners []*domdebugger.EventListener) ([]*domdebugger.EventListener, error) {
	foreign := map[proto.BackendNodeID]bool{}
	for _, child := range doc.Frame.Children() {
		if len(listeners) == 0 || child.OwnProcess() {
			continue
		}
		inner, err := listenersInFrame(ctx, doc, child)
		if err != nil && ctx.Err() != nil {
			return nil, err
		}
		for _, listener := range inner {
			foreign[listener.BackendNodeID] = true
		}
	}
	return slices.DeleteFunc(listeners, func(listener *domdebugger.EventListener) bool { return foreign[listener.BackendNodeID] }), nil
}

func listenersInFrame(ctx context.Context, parent sandbox.Document, frame sandbox.Frame) ([]*domdebugger.EventListener, error) {
	var owner dom.GetFrameOwnerResult
	if err := parent.Call(ctx, dom.CommandGetFrameOwner, dom.GetFrameOwnerParams{FrameID: frame.ID()}, &owner); err != nil {
		return nil, err
	}
	listeners, err := listenersUnder(ctx, parent, owner.BackendNodeID)
	return slices.DeleteFunc(listeners, func(listener *domdebugger.EventListener) bool { return listener.BackendNodeID == owner.BackendNodeID }), err
}

// listenersUnder returns the click, press and wheel listeners in a subtree.
func listenersUnder(ctx context.Context, doc sandbox.Document, root proto.BackendNodeID) ([]*domdebugger.EventListener, error) {
	return listenersFor(ctx, doc, root, "click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup", "wheel")
}

// FocusIgnoresKeys reports whether the document's focused input is known to have no key listener of its own.
func FocusIgnoresKeys(ctx context.Context, doc sandbox.Document) bool {
	_, world := doc.Main()
	var answer runtime.EvaluateResult
	params := runtime.EvaluateParams{Expression: page.Standalone("ignores-keys.js"), UniqueContextID: world, IncludeCommandLineAPI: new(true), Silent: new(true), ReturnByValue: new(true)}
	return world != "" && doc.Call(ctx, runtime.CommandEvaluate, params, &answer) == nil && string(answer.Result.Value) == "true"
}

func listenersFor(ctx context.Context, doc sandbox.Document, root proto.BackendNodeID, types ...string) ([]*domdebugger.EventListener, error) {
	// A handle from an isolated world would crash the renderer. A handle in an object group would make it describe
	// every handler.
	var handle dom.ResolveNodeResult
	if err := doc.Call(ctx, dom.CommandResolveNode, dom.ResolveNodeParams{BackendNodeID: root}, &handle); err != nil {
		return nil, err
	}
	defer Release(ctx, doc, handle.Object.ObjectID)
	var found domdebugger.GetEventListenersResult
	params := domdebugger.GetEventListenersParams{ObjectID: handle.Object.ObjectID, Depth: new(int64(-1)), Pierce: new(true)}
	err := doc.Call(ctx, domdebugger.CommandGetEventListeners, params, &found)
	return slices.DeleteFunc(found.Listeners, func(listener *domdebugger.EventListener) bool {
		return !slices.Contains(types, listener.Type)
	}), err
}

// nodeGroups numbers the object groups of passNodes, because several calls may run at once.
var nodeGroups atomic.Int64

// passNodes calls an entry point that takes nodes and returns a number for each. A node that is gone or belongs to
// another document arrives as null.
func passNodes(ctx context.Context, doc sandbox.Document, entry page.EntryPoint, nodes []proto.BackendNodeID) ([]int, error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	const batchSize = 500
	world, _ := doc.Isolated()
	group := ObjectGroup + strconv.FormatInt(nodeGroups.Add(1), 10)
	defer doc.Send(ctx, runtime.CommandReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: group})
	var numbers []int
	for batch := range slices.Chunk(nodes, batchSize) {
		replies := make([]sandbox.Reply, len(batch))
		for i, node := range batch {
			replies[i] = doc.Send(ctx, dom.CommandResolveNode, dom.ResolveNodeParams{BackendNodeID: node, ExecutionContextID: world, ObjectGroup: group})
		}
		objects := make([]any, len(batch))
		for i, reply := range replies {
			var resolved dom.ResolveNodeResult
			if reply.Wait(ctx, &resolved) == nil && resolved.Object.ObjectID != "" {
				objects[i] = resolved.Object.ObjectID
			}
		}
		var answers []int
		if err := Call(ctx, doc, entry, &answers, objects...); err != nil {
			return nil, err
		}
		numbers = append(numbers, answers...)
	}
	return numbers, nil
}
