package helpers

import (
	"context"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"

	"run-browser/sandbox"
)

// revealClosedRoots hands the document's closed shadow roots to the page code,
// and reports whether there is one that it didn't have.
func revealClosedRoots(ctx context.Context, doc sandbox.Document) (bool, error) {
	var root element
	root.doc = doc
	if err := callPage(ctx, doc, "rootElement", &root.id); err != nil || root.id == 0 {
		return false, err
	}
	node, err := root.backendNode(ctx)
	if err != nil {
		return false, err
	}
	var markup dom.GetOuterHTMLResult
	err = doc.Call(ctx, dom.CommandGetOuterHTML, dom.GetOuterHTMLParams{BackendNodeID: node, IncludeShadowDOM: new(true)}, &markup)
	if err != nil || !strings.Contains(markup.OuterHTML, `shadowrootmode="closed"`) {
		return false, err
	}
	var tree dom.DescribeNodeResult
	if err := doc.Call(ctx, dom.CommandDescribeNode, dom.DescribeNodeParams{BackendNodeID: node, Depth: new(int64(-1)), Pierce: new(true)}, &tree); err != nil {
		return false, err
	}
	world, _ := doc.Isolated()
	revealed := false
	for _, closed := range closedRootsIn(tree.Node, nil) {
		object, err := resolveNode(ctx, doc, closed, world)
		if err != nil {
			return false, err
		}
		var fresh bool
		err = callPage(ctx, doc, "adoptRoot", &fresh, object)
		release(ctx, doc, object)
		if err != nil {
			return false, err
		}
		revealed = revealed || fresh
	}
	return revealed, nil
}

func closedRootsIn(node *proto.Node, found []proto.BackendNodeID) []proto.BackendNodeID {
	if node.ShadowRootType == proto.ShadowRootTypeClosed {
		found = append(found, node.BackendNodeID)
	}
	for _, child := range append(node.ShadowRoots, node.Children...) {
		found = closedRootsIn(child, found)
	}
	return found
}
