package sandbox

import (
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/liveinput"
	"run-browser/sandbox/internal/screencast"
)

// liveView is the state of a tab's live view. Its screencast runs only while a user watches.
type liveView struct {
	frames     screencast.Stream
	menu       *menu
	challenges liveinput.Challenges
}

// Picture is an image of what a tab showed.
type Picture = screencast.Picture

// View is one user's live view of a tab.
type View struct {
	tab    *tab
	viewer *screencast.Viewer
}

// View starts a live view of a tab. The caller must close it.
func (s *Sandbox) View(tabID string) (*View, error) {
	defer s.lock()()
	t, err := s.liveTabLocked(tabID)
	if err != nil {
		return nil, err
	}
	v := &View{t, t.live.frames.Watch()}
	if t.live.frames.Viewers() == 1 {
		t.updateScreencastLocked()
	}
	return v, nil
}

// Close ends the view.
func (v *View) Close() {
	t := v.tab
	defer t.space.sandbox.lock()()
	if v.viewer.Close(); t.live.frames.Viewers() == 0 {
		t.updateScreencastLocked()
	}
}

// Next waits for a frame that is newer than the last one it returned, and skips any in between.
func (v *View) Next(ctx context.Context) (Picture, error) { return v.viewer.Next(ctx) }

// updateScreencastLocked is the only place that starts and stops a tab's screencast, because a session can have only
// one.
func (t *tab) updateScreencastLocked() {
	const quality, longestSide = 75, 1600
	s := t.main.session
	sendInternal(s, page.StopScreencast, proto.Empty{})
	if t.live.frames.Viewers() > 0 {
		sendWithRetryLocked(s, page.StartScreencast, page.StartScreencastParams{
			Format: page.StartScreencastFormatJpeg, Quality: new(int64(quality)),
			MaxWidth: longestSide, MaxHeight: longestSide, SendLastFrame: new(true),
		}, t.updateScreencastLocked)
	} else if t.space.onDesktopLocked() || s.browser.attachment != nil {
		// A tab behind the control tab or another tab gets no animation frames without a screencast.
		sendWithRetryLocked(s, page.StartScreencast, page.StartScreencastParams{MaxWidth: 1, MaxHeight: 1}, t.updateScreencastLocked)
	}
}

// screencastFrameLocked passes a frame to the live views only. The events that a script can read never include one.
func (b *browser) screencastFrameLocked(event cdp.Event) {
	if s := b.sessions[event.Session]; s != nil {
		if id, ok := s.tab.live.frames.Add(event.Params); ok {
			sendInternal(s, page.ScreencastFrameAck, page.ScreencastFrameAckParams{SessionID: id})
		}
	}
}
