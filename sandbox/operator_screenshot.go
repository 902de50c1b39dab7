package sandbox

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
)

// TargetPicture is a page as it was when an ask was last raised on it. It is
// kept in memory only, and never changed.
type TargetPicture struct {
	Picture
	// Target is the control that the ask is about, if it is about one.
	Target *wire.Box `json:"target,omitempty"`
}

// AskPicture returns the picture of an open ask, or nil.
func (s *Sandbox) AskPicture(id string) *TargetPicture {
	defer s.lock()()
	if a := s.asks.find(func(a *ask) bool { return a.ID == id && a.state == askOpen }); a != nil {
		return a.picture
	}
	return nil
}

// takeScreenshotLocked asks for the picture at once, ahead of whatever the script does
// next. One that may be of a later page is dropped: none is better than a wrong one.
func (a *ask) takeScreenshotLocked() {
	const quality, maxWait = 80, 10 * time.Second
	t := a.tab
	if a.photographing || t == nil || t.closed != nil || t.dialog != nil || t.main.document == nil || t.main.url == blankURL {
		return
	}
	a.photographing = true
	document, picture := t.main.document, &TargetPicture{Target: a.Box}
	size := sendInternal(document.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: "({ width: innerWidth, height: innerHeight })", ContextID: document.id, ReturnByValue: new(true),
	})
	shot := sendInternal(document.session, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(quality)),
	})
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), maxWait)
		defer cancel()
		var measured struct {
			Result struct {
				Value Picture `json:"value"`
			} `json:"result"`
		}
		var taken page.CaptureScreenshotResult
		ok := size.Wait(ctx, &measured) == nil && shot.Wait(ctx, &taken) == nil
		picture.Picture = measured.Result.Value
		picture.JPEG = taken.Data

		defer t.space.sandbox.lock()()
		a.photographing, a.picture = false, nil
		if ok && t.main.document == document {
			a.picture = picture
		}
	}()
}
