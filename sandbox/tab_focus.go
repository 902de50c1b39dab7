package sandbox

import (
	"context"
	_ "embed"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/cdp"
)

//go:embed page/has-focus.js
var hasFocusScript string

// AwaitFocus waits for the focus to move after a Tab key, so that the next key goes to the newly focused element.
func (t Tab) AwaitFocus(ctx context.Context) { t.tab.awaitFocus(ctx) }

// awaitFocus waits until some frame has the focus. The Tab key moves the focus between the processes of frames with
// messages that the key's reply doesn't wait for. One round trip to each process completes one such hop.
func (t *tab) awaitFocus(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, inputTimeout)
	defer cancel()
	unlock := t.space.sandbox.lock()
	// The browser's search for a focusable element may enter and leave each frame once, and find nothing.
	hops, blocked := 2*(len(t.sessions)-1), t.blocked
	unlock()
	for range hops {
		queries := t.lookForFocus()
		found := make(chan bool, len(queries))
		for _, query := range queries {
			go func() { found <- query.ReturnsTrue(ctx) }()
		}
		for range queries {
			select {
			case landed := <-found:
				if landed || ctx.Err() != nil {
					return
				}
			case <-blocked:
				return
			}
		}
	}
}

// lookForFocus asks each document whether it has the focus, unless the page can't answer now.
func (t *tab) lookForFocus() (queries []*cdp.Pending) {
	defer t.space.sandbox.lock()()
	if t.closed != nil || t.dialog != nil || t.main.navigation.InProgress() {
		return nil
	}
	for _, f := range t.frames {
		if d := f.document; d != nil {
			queries = append(queries, sendInternal(d.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
				FunctionDeclaration: hasFocusScript, ExecutionContextID: d.id, ReturnByValue: new(true),
			}))
		} else if f.session.root == f && !f.crashed {
			// The frame has no isolated world to ask, but the focus may pass through its process.
			queries = append(queries, sendInternal(f.session, page.GetFrameTree, proto.Empty{}))
		}
	}
	return queries
}
