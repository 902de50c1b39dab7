package panel

import (
	"bytes"
	"context"
	"time"

	"github.com/gobwas/ws"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

const (
	// tick is how often an open page's state is compared with what it was last sent.
	tick = 200 * time.Millisecond
	// heartbeat is how often each side confirms that it is still connected.
	heartbeat = 5 * time.Second
)

type state struct {
	Type   string       `json:"type"`
	Spaces []space      `json:"spaces,omitempty"`
	Asks   []ask        `json:"asks,omitempty"`
	Grants []wire.Grant `json:"grants,omitempty"`
}

type space struct {
	wire.Space
	// Tabs replaces the plain URLs in Space.Tabs.
	Tabs []sandbox.LiveTab `json:"tabs,omitempty"`
}

type ask struct {
	wire.Ask
	Pictured bool `json:"pictured"`
	picture  *sandbox.TargetPicture
}

func (s *session) state(ctx context.Context) state {
	now := state{Type: "state", Grants: s.sandbox.Grants()}
	tabs := s.sandbox.LiveTabs(ctx)
	for _, described := range s.sandbox.Spaces() {
		now.Spaces = append(now.Spaces, space{described, tabs[described.ID]})
	}
	for _, open := range s.sandbox.Reviews() {
		picture := s.sandbox.AskPicture(open.ID)
		now.Asks = append(now.Asks, ask{open, picture != nil, picture})
	}
	return now
}

// report keeps the page up to date until ctx ends.
func (s *session) report(ctx context.Context, auditFolder string) {
	trail := audit.Follow(auditFolder)
	defer trail.Close()
	ticks, beats := time.NewTicker(tick), time.NewTicker(heartbeat)
	defer ticks.Stop()
	defer beats.Stop()
	var (
		sent     []byte
		pictures map[string]*sandbox.TargetPicture
		trailErr error
	)
	for {
		now := s.state(ctx)
		if encoded := encode(now); !bytes.Equal(encoded, sent) {
			sent = encoded
			s.socket.write(ws.OpText, sent)
		}
		pictures = s.sendTargets(now.Asks, pictures)
		entries, err := trail.Next()
		if len(entries) > 0 {
			s.socket.send(map[string]any{"type": "trail", "rows": rowsOf(entries)})
		}
		if err != nil && trailErr == nil {
			s.reportError(wire.Errorf(wire.Usage, "the audit log can't be read: %v", err))
		}
		trailErr = err

		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		case <-s.acted:
		case <-beats.C:
			// A page's script can't see a ping, so send the state again too.
			s.socket.write(ws.OpPing, nil)
			sent = nil
		}
	}
}

// sendTargets sends the pictures that haven't been sent yet, and returns all that the page now has.
func (s *session) sendTargets(asks []ask, sent map[string]*sandbox.TargetPicture) map[string]*sandbox.TargetPicture {
	shown := map[string]*sandbox.TargetPicture{}
	for _, a := range asks {
		if shown[a.ID] = a.picture; a.picture != nil && a.picture != sent[a.ID] {
			s.socket.sendPicture(pictureHeader{"target", a.ID, *a.picture}, a.picture.JPEG)
		}
	}
	return shown
}
