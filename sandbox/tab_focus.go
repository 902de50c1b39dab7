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

// AwaitFocus comes after a Tab key, so that the next key goes where that one led.
func (t Tab) AwaitFocus(ctx context.Context) { t.tab.awaitFocus(ctx) }

// awaitFocus waits for the focus to land. Tab hands it from one frame's process to the next by
// messages that the key's answer doesn't wait for. A round trip to each process sees it through one such hop.
func (t *tab) awaitFocus(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, inputTimeout)
	defer cancel()
	unlock := t.space.sandbox.lock()
	// Its search may enter and leave each frame once, and find nothing.
	hops, blocked := 2*(len(t.sessions)-1), t.blocked
	unlock()
	for range hops {
		looks := t.lookForFocus()
		found := make(chan bool, len(looks))
		for _, look := range looks {
			go func() { found <- answersTrue(ctx, look) }()
		}
		for range looks {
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

// lookForFocus asks each document, unless the page is in no state to answer.
func (t *tab) lookForFocus() (looks []*cdp.Pending) {
	defer t.space.sandbox.lock()()
	if t.closed != nil || t.dialog != nil || t.main.navigation.inProgressLocked() {
		return nil
	}
	for _, f := range t.frames {
		if d := f.document; d != nil {
			looks = append(looks, sendInternal(d.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
				FunctionDeclaration: hasFocusScript, ExecutionContextID: d.id, ReturnByValue: new(true),
			}))
		} else if f.session.root == f && !f.crashed {
			// It has no world of ours to ask, but the focus may pass through its process.
			looks = append(looks, sendInternal(f.session, page.GetFrameTree, proto.Empty{}))
		}
	}
	return looks
}

func answersTrue(ctx context.Context, call *cdp.Pending) bool {
	var answer struct {
		Result struct {
			Value bool `json:"value"`
		} `json:"result"`
	}
	return call.Wait(ctx, &answer) == nil && answer.Result.Value
}
