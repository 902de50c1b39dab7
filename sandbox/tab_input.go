package sandbox

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/page"

	"run-browser/sandbox/policy"
)

// CheckSyntheticInput checks input that a helper makes with page code, such as selecting an option. The method table
// alone would treat it as a read.
func (r *Run) CheckSyntheticInput(ctx context.Context) error {
	if err := r.Decide(ctx, r.Policy().Act(policy.SendInput)); err != nil {
		return err
	}
	return r.WillAct(ctx)
}

// AwaitDrawn waits until the page can receive input. Without our launch flags, a browser drops input until a new page's
// first frame is drawn, and it delays that frame by half a second if the page has no text.
func (t Tab) AwaitDrawn(ctx context.Context) {
	const maxWait = 3 * time.Second
	unlock := t.run.lock()
	n, s := &t.tab.main.navigation, t.tab.main.session
	loader, wanted := n.Loader, n.Undrawn && !t.blockedLocked()
	unlock()
	if !wanted {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	// No event reports the first frame, but a screenshot waits for it.
	err := sendInternal(s, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(1))}).Wait(ctx, nil)
	defer t.run.lock()()
	if n.Loader == loader && (err == nil || n.Loaded) {
		n.Undrawn = false
	}
}
