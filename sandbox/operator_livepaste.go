package sandbox

import (
	"cmp"
	"context"
	_ "embed"

	"github.com/chromedp/cdproto/input"

	"run-browser/sandbox/internal/cdp"
)

//go:embed page/paste.js
var pasteScript string

// pasteLocked sends a paste event to the frame that has the focus, and then inserts the text unless the page has
// handled the event. It implements liveinput.Sender.
func (t *tab) pasteLocked(text string) (await func(context.Context)) {
	c, loader, main := t.space.takeover, t.main.navigation.Loader, t.main.document
	queries := map[*document]*cdp.Pending{}
	for _, f := range t.frames {
		if f.document != nil {
			queries[f.document] = f.document.unchecked().CallFunction(hasFocusScript, nil)
		}
	}
	// step sends a command unless the page or the takeover has ended, and reports whether it answered true.
	step := func(ctx context.Context, send func() *cdp.Pending) bool {
		unlock := t.space.sandbox.lock()
		if t.space.takeover != c || t.main.navigation.Loader != loader || t.closed != nil {
			unlock()
			return false
		}
		sent := send()
		unlock()
		return sent.ReturnsTrue(ctx)
	}
	return func(ctx context.Context) {
		d := cmp.Or(firstTrue(ctx, queries), main)
		if d == nil || step(ctx, func() *cdp.Pending { return d.unchecked().CallFunction(pasteScript, text) }) {
			step(ctx, func() *cdp.Pending {
				return sendInternal(t.main.session, input.InsertText, input.InsertTextParams{Text: text})
			})
		}
	}
}

// firstTrue returns the first document whose call answers true, without waiting for the others, or nil.
func firstTrue(ctx context.Context, calls map[*document]*cdp.Pending) *document {
	answers := make(chan *document, len(calls))
	for d, call := range calls {
		go func() {
			if !call.ReturnsTrue(ctx) {
				d = nil
			}
			answers <- d
		}()
	}
	for range calls {
		if d := <-answers; d != nil {
			return d
		}
	}
	return nil
}
