// Package screencast keeps the newest frame of a page's screencast for the viewers of that page.
package screencast

import (
	"context"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/page"

	"run-browser/sandbox/internal/cdp"
)

// Picture is an image of a page.
type Picture struct {
	JPEG []byte `json:"-"`
	// Width and Height are the size of the part of the page that it shows, in CSS pixels.
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Stream passes frames to its viewers. The zero value has none. It is safe for concurrent use.
type Stream struct {
	mu      sync.Mutex
	viewers []*Viewer
	// latest is the event of the newest frame. It is decoded only if a viewer asks for it.
	latest []byte
	// drawn is the time in seconds at which the page drew that frame.
	drawn float64
}

// Viewer receives the frames of a Stream.
type Viewer struct {
	stream *Stream
	// fresh contains a value while there is a frame that Next has not returned.
	fresh chan struct{}
}

// Watch adds a viewer, which starts with the newest frame if there is one.
func (s *Stream) Watch() *Viewer {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := &Viewer{stream: s, fresh: make(chan struct{}, 1)}
	s.viewers = append(s.viewers, v)
	if s.latest != nil {
		v.fresh <- struct{}{}
	}
	return v
}

// Viewers returns the number of viewers.
func (s *Stream) Viewers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.viewers)
}

// Add takes the parameters of a Page.screencastFrame event, and returns the id with which to acknowledge it.
// It returns false if the frame is not to be acknowledged, because nobody is watching or the event is malformed.
func (s *Stream) Add(event []byte) (id int64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var frame struct {
		SessionID int64 `json:"sessionId"`
		Metadata  struct {
			Timestamp float64 `json:"timestamp"`
		} `json:"metadata"`
	}
	if len(s.viewers) == 0 || cdp.Unmarshal(event, &frame) != nil {
		return 0, false
	}
	// Frames are encoded in parallel, so an older one may arrive late. A longer lag means that the clock was set back.
	const longestLag = 5
	if lag := s.drawn - frame.Metadata.Timestamp; lag > 0 && lag < longestLag {
		return frame.SessionID, true
	}
	s.latest, s.drawn = event, frame.Metadata.Timestamp
	for _, v := range s.viewers {
		select {
		case v.fresh <- struct{}{}:
		default:
		}
	}
	return frame.SessionID, true
}

// Close removes the viewer. The stream forgets its frame when the last viewer has left.
func (v *Viewer) Close() {
	s := v.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.viewers = slices.DeleteFunc(s.viewers, func(other *Viewer) bool { return other == v }); len(s.viewers) == 0 {
		s.latest, s.drawn = nil, 0
	}
}

// Next waits for a frame that is newer than the last one it returned, and skips any in between.
func (v *Viewer) Next(ctx context.Context) (Picture, error) {
	select {
	case <-v.fresh:
	case <-ctx.Done():
		return Picture{}, context.Cause(ctx)
	}
	v.stream.mu.Lock()
	event := v.stream.latest
	v.stream.mu.Unlock()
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
