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
	"run-browser/sandbox/internal/cdp"
)

// TargetPicture shows a page at the time of its latest approval request. It is kept only in memory and never modified.
type TargetPicture struct {
	// The size is zero if the page could not be measured.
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
	// taken is closed when the picture that is being taken in space has arrived. It is nil at other times.
	taken chan struct{}
	space *space
}

// showRequestLocked tells the user about an approval request that has just been raised. If the tab is nil and the
// request is about a site, the picture shows the space's current tab.
func (s *Sandbox) showRequestLocked(raised approval.Raised, t *tab) {
	id := raised.Ask.ID
	maps.DeleteFunc(s.screenshots, func(id string, _ *askScreenshot) bool { return !s.approvals.IsOpen(id) })
	if sp := s.findSpaceLocked(SpaceKey{Name: raised.Ask.Space}); t == nil && sp != nil && raised.Ask.Origin != "" {
		t = sp.current
	}
	if t != nil && s.approvals.IsOpen(id) {
		s.screenshots[id] = cmp.Or(s.screenshots[id], &askScreenshot{})
		s.screenshots[id].takeLocked(t, raised.Ask.Box)
	}
	if raised.IsNew && s.onAsk != nil {
		go s.onAsk(raised.Ask)
	}
}

// awaitScreenshots waits briefly for the pictures that are being taken. Otherwise a script that catches its error, or
// ends with its throwaway space, would take the page away first.
func (r *Run) awaitScreenshots(ctx context.Context) {
	unlock := r.lock()
	var pending []chan struct{}
	for _, shot := range r.sandbox.screenshots {
		if shot.taken != nil && shot.space == r.space {
			pending = append(pending, shot.taken)
		}
	}
	unlock()
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for _, taken := range pending {
		select {
		case <-taken:
		case <-ctx.Done():
		}
	}
}

// takeLocked requests the picture at once, so that it precedes whatever the script does next. A picture that may show a
// later page is dropped, because a wrong picture is worse than none.
func (a *askScreenshot) takeLocked(t *tab, box *wire.Box) {
	const quality, maxWait = 80, 10 * time.Second
	if a.taken != nil || t.closed != nil || t.dialog != nil || t.main.url == blankURL {
		return
	}
	a.taken, a.space = make(chan struct{}), t.space
	s, loader, picture := t.main.session, t.main.navigation.Loader, &TargetPicture{}
	// A page answers nothing while its navigation is paused, but the browser can still draw it.
	var size *cdp.Pending
	if d := t.main.document; d != nil && t.main.navigation.Pending == "" {
		size = sendInternal(s, runtime.Evaluate, runtime.EvaluateParams{
			Expression: "({ width: innerWidth, height: innerHeight })", ContextID: d.id, ReturnByValue: new(true),
		})
	}
	if size != nil || s.browser.headless && !t.emulated {
		// Otherwise the scale of the picture is unknown, and the outline could be on another control.
		picture.Target = box
	}
	shot := sendInternal(s, page.CaptureScreenshot, page.CaptureScreenshotParams{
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
		ok := shot.Wait(ctx, &taken) == nil
		if size != nil && size.Wait(ctx, &measured) != nil {
			picture.Target = nil
		}
		picture.Picture = measured.Result.Value
		picture.JPEG = taken.Data

		defer t.space.sandbox.lock()()
		close(a.taken)
		a.taken, a.picture = nil, nil
		if ok && t.main.navigation.Loader == loader {
			a.picture = picture
		}
	}()
}
