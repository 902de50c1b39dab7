package sandbox

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
)

// TargetPicture shows a page at the time of its latest approval request. It is kept only in memory and never modified.
type TargetPicture struct {
	Picture
	// Target is the box of the control that the request is about, if there is one.
	Target *wire.Box `json:"target,omitempty"`
}

// AskPicture returns the picture of an open approval request, or nil.
func (s *Sandbox) AskPicture(id string) *TargetPicture {
	defer s.lock()()
	if shot := s.screenshots[id]; shot != nil && s.approvals.IsOpen(id) {
		return shot.picture
	}
	return nil
}

// askScreenshot is the picture of one approval request, which may still be being taken.
type askScreenshot struct {
	picture *TargetPicture
	taking  bool
}

// showRequestLocked tells the user about an approval request that has just been raised. The tab may be nil.
func (s *Sandbox) showRequestLocked(raised approval.Raised, t *tab) {
	id := raised.Ask.ID
	maps.DeleteFunc(s.screenshots, func(id string, _ *askScreenshot) bool { return !s.approvals.IsOpen(id) })
	if t != nil && s.approvals.IsOpen(id) {
		s.screenshots[id] = cmp.Or(s.screenshots[id], &askScreenshot{})
		s.screenshots[id].takeLocked(t, raised.Ask.Box)
	}
	if raised.IsNew && s.onAsk != nil {
		go s.onAsk(raised.Ask)
	}
}

// takeLocked requests the picture at once, so that it precedes whatever the script does next. A picture that may show a
// later page is dropped, because a wrong picture is worse than none.
func (a *askScreenshot) takeLocked(t *tab, box *wire.Box) {
	const quality, maxWait = 80, 10 * time.Second
	if a.taking || t.closed != nil || t.dialog != nil || t.main.document == nil || t.main.url == blankURL {
		return
	}
	a.taking = true
	document, picture := t.main.document, &TargetPicture{Target: box}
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
		a.taking, a.picture = false, nil
		if ok && t.main.document == document {
			a.picture = picture
		}
	}()
}
