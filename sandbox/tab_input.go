package sandbox

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/page"

	"run-browser/sandbox/policy"
)

// CheckSyntheticInput judges input that a helper makes by its page code, such as a choice
// in a list, which the method table would take for a read.
func (r *Run) CheckSyntheticInput(ctx context.Context) error {
	if err := r.Decide(ctx, r.Policy().Act(policy.SendInput)); err != nil {
		return err
	}
	return r.WillAct(ctx)
}

// AwaitDrawn comes before input. Without our launch flags, a browser takes none until
// a new page's first frame, which it holds back for half a second if that has no text.
func (t Tab) AwaitDrawn(ctx context.Context) {
	const maxWait = 3 * time.Second
	unlock := t.run.lock()
	n, s := &t.tab.main.navigation, t.tab.main.session
	loader, wanted := n.loader, n.undrawn && !t.blockedLocked()
	unlock()
	if !wanted {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	// No event tells of that frame, but a picture waits for it.
	err := sendInternal(s, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(1))}).Wait(ctx, nil)
	defer t.run.lock()()
	if n.loader == loader && (err == nil || n.loaded) {
		n.undrawn = false
	}
}
