package dom

import (
	"context"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"run-browser/helpers/internal/page"
	"run-browser/sandbox"
)

type ownerKey struct{ frame proto.FrameID }

// OwnerOf returns the iframe element of a child frame.
func OwnerOf(ctx context.Context, frame sandbox.Frame) (Element, error) {
	parent, _ := frame.Parent()
	doc, err := parent.Document(ctx)
	if err != nil {
		return Element{}, err
	}
	if id, known := doc.Memo().Load(ownerKey{frame.ID()}); known {
		return Element{Doc: doc, ID: id.(int)}, nil
	}
	var owner dom.GetFrameOwnerResult
	if err := doc.Call(ctx, dom.CommandGetFrameOwner, dom.GetFrameOwnerParams{FrameID: frame.ID()}, &owner); err != nil {
		return Element{}, err
	}
	found, err := elementOfNode(ctx, doc, owner.BackendNodeID)
	if err == nil {
		doc.Memo().Store(ownerKey{frame.ID()}, found.ID)
	}
	return found, err
}

// FrameIn returns the content frame of an iframe element.
func FrameIn(ctx context.Context, owner Element) (sandbox.Frame, error) {
	for _, child := range owner.Doc.Frame.Children() {
		if other, err := OwnerOf(ctx, child); err == nil && other == owner {
			return child, nil
		}
	}
	return sandbox.Frame{}, sandbox.ErrDocumentGone
}

// frameTimeout is how long child frames may take to respond after the first frame has.
const frameTimeout = time.Second

// EachDocument starts work in every frame, and then finishes each in turn. Only the first frame must respond. Any other
// frame that is hung or navigating is skipped.
func EachDocument(ctx context.Context, frames []sandbox.Frame, start func(context.Context, sandbox.Document) (finish func() error)) error {
	first, err := frames[0].Document(ctx)
	if err != nil {
		return err
	}
	finishFirst := start(ctx, first)
	if len(frames) == 1 {
		return finishFirst()
	}
	others, cancel := context.WithCancel(ctx)
	defer cancel()
	var finishers []func() error
	for _, frame := range frames[1:] {
		if doc, ready := frame.ReadyDocument(); ready {
			finishers = append(finishers, start(others, doc))
		}
	}
	if err := finishFirst(); err != nil {
		return err
	}
	defer time.AfterFunc(frameTimeout, cancel).Stop()
	for _, finish := range finishers {
		_ = finish()
	}
	return context.Cause(ctx)
}

// FrameIsShown reports whether the iframe elements around a frame are all rendered.
func FrameIsShown(ctx context.Context, frame sandbox.Frame) bool {
	for parent, inner := frame.Parent(); inner; parent, inner = frame.Parent() {
		shown := false
		owner, err := OwnerOf(ctx, frame)
		if err != nil || Call(ctx, owner.Doc, page.IsElementLaidOut, &shown, owner.ID) != nil || !shown {
			return false
		}
		frame = parent
	}
	return true
}
