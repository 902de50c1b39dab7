package sandbox

import (
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
)

// screencast is a tab's stream of pictures, which runs only while a person watches.
type screencast struct {
	views []*View
	// latest is the newest frame's event. It is decoded outside the lock, and only if it is shown.
	latest jsontext.Value
	// drawn is when the page drew that frame.
	drawn float64
	menu  *menu
}

// Picture is what a tab showed.
type Picture struct {
	JPEG []byte `json:"-"`
	// Width and Height are those of the part of the page in it, in CSS pixels.
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// View is one person's live view of a tab.
type View struct {
	tab *tab
	// fresh holds a token while there is a frame that Next hasn't returned.
	fresh chan struct{}
}

// View starts a live view of a tab, which must be closed.
func (s *Sandbox) View(tabID string) (*View, error) {
	defer s.lock()()
	t, err := s.liveTabLocked(tabID)
	if err != nil {
		return nil, err
	}
	v := &View{tab: t, fresh: make(chan struct{}, 1)}
	t.screencast.views = append(t.screencast.views, v)
	if len(t.screencast.views) == 1 {
		t.updateScreencastLocked()
	} else if t.screencast.latest != nil {
		v.fresh <- struct{}{}
	}
	return v, nil
}

// Close ends the view.
func (v *View) Close() {
	t := v.tab
	defer t.space.sandbox.lock()()
	if t.screencast.views = without(t.screencast.views, v); len(t.screencast.views) == 0 {
		t.screencast.latest, t.screencast.drawn = nil, 0
		t.updateScreencastLocked()
	}
}

// Next waits for a frame that is newer than the last, and skips any in between.
func (v *View) Next(ctx context.Context) (Picture, error) {
	select {
	case <-v.fresh:
	case <-ctx.Done():
		return Picture{}, context.Cause(ctx)
	}
	unlock := v.tab.space.sandbox.lock()
	event := v.tab.screencast.latest
	unlock()
	var frame struct {
		Data     []byte                       `json:"data"`
		Metadata page.ScreencastFrameMetadata `json:"metadata"`
	}
	if err := cdp.Unmarshal(event, &frame); err != nil {
		return Picture{}, err
	}
	m := frame.Metadata
	if m.PageScaleFactor <= 0 {
		m.PageScaleFactor = 1
	}
	return Picture{frame.Data, m.DeviceWidth / m.PageScaleFactor, m.DeviceHeight / m.PageScaleFactor}, nil
}

// updateScreencastLocked is the one place that starts and stops a tab's screencast, as a session has only one.
func (t *tab) updateScreencastLocked() {
	const quality, longestSide = 75, 1600
	s := t.main.session
	sendInternal(s, page.StopScreencast, proto.Empty{})
	if len(t.screencast.views) > 0 {
		sendWithRetryLocked(s, page.StartScreencast, page.StartScreencastParams{
			Format: page.StartScreencastFormatJpeg, Quality: new(int64(quality)),
			MaxWidth: longestSide, MaxHeight: longestSide, SendLastFrame: new(true),
		}, t.updateScreencastLocked)
	} else if t.space.onDesktopLocked() || s.browser.attachment != nil {
		// A tab behind the desk, or behind another, has no animation frames without one.
		sendWithRetryLocked(s, page.StartScreencast, page.StartScreencastParams{MaxWidth: 1, MaxHeight: 1}, t.updateScreencastLocked)
	}
}

// screencastFrameLocked goes to the views alone: a script's events never hold a frame.
func (b *browser) screencastFrameLocked(event cdp.Event) {
	var frame struct {
		SessionID int64 `json:"sessionId"`
		Metadata  struct {
			Timestamp float64 `json:"timestamp"`
		} `json:"metadata"`
	}
	s := b.sessions[event.Session]
	if s == nil || len(s.tab.screencast.views) == 0 || cdp.Unmarshal(event.Params, &frame) != nil {
		return
	}
	sendInternal(s, page.ScreencastFrameAck, page.ScreencastFrameAckParams{SessionID: frame.SessionID})
	// Frames are encoded in parallel, so one may be overtaken. A greater lag is a clock that was set back.
	const longestLag = 5
	cast := &s.tab.screencast
	if lag := cast.drawn - frame.Metadata.Timestamp; lag > 0 && lag < longestLag {
		return
	}
	cast.latest, cast.drawn = event.Params, frame.Metadata.Timestamp
	for _, v := range cast.views {
		select {
		case v.fresh <- struct{}{}:
		default:
		}
	}
}
