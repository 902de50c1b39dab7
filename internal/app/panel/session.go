package panel

import (
	"context"
	"strings"
	"sync"

	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// session serves one open page. page.d.ts declares the messages that the page receives.
type session struct {
	socket  *socket
	sandbox *sandbox.Sandbox
	tasks   sync.WaitGroup
	// acted signals that the state should be sent now rather than at the next tick.
	acted chan struct{}
	// seen signals that the page has drawn the last frame.
	seen chan struct{}
	// stopWatching ends the live view, and waits until it has ended.
	stopWatching func()
}

// command is a message from the page.
type command struct {
	Do       string            `json:"do"`
	Space    int               `json:"space"`
	Note     string            `json:"note"`
	Ask      string            `json:"ask"`
	ForSpace bool              `json:"forSpace"`
	Tab      string            `json:"tab"`
	Input    sandbox.LiveInput `json:"input"`
}

// pictureHeader precedes a picture.
type pictureHeader struct {
	Type string `json:"type"`
	// Of is the id of the picture's tab or approval request.
	Of string `json:"of"`
	sandbox.TargetPicture
}

func (p *Panel) serveSession(socket *socket) {
	s := &session{
		socket: socket, sandbox: p.options.Sandbox,
		acted: make(chan struct{}, 1), seen: make(chan struct{}, 1), stopWatching: func() {},
	}
	defer s.tasks.Wait()
	ctx, cancel := context.WithCancel(p.running)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = socket.conn.Close() })

	socket.send(map[string]string{"type": "hello", "key": p.key})
	s.tasks.Go(func() { s.report(ctx, p.options.AuditFolder) })
	for {
		var next command
		if socket.receive(&next) != nil {
			return
		}
		s.reportError(s.handle(ctx, next))
	}
}

func (s *session) handle(ctx context.Context, o command) error {
	switch o.Do {
	case "seen":
		signal(s.seen)
		return nil
	case "input":
		return s.sandbox.SendLive(ctx, o.Tab, o.Input)
	case "watch":
		s.watch(ctx, o.Tab)
		return nil
	}
	defer signal(s.acted)
	space := sandbox.SpaceKey{ID: o.Space}
	switch o.Do {
	case "approve", "deny":
		return s.sandbox.Answer(o.Ask, o.Do == "approve", o.ForSpace)
	case "take":
		return s.sandbox.Take(space)
	case "giveBack":
		return s.sandbox.GiveBack(space, o.Note)
	case "cancelHelp":
		return s.sandbox.CancelHelp(space, o.Note)
	case "end":
		return s.sandbox.EndSpace(space)
	}
	return wire.Errorf(wire.BadArgument, "the panel can't %.40q", o.Do)
}

func (s *session) reportError(err error) {
	if err == nil {
		return
	}
	failure := wire.AsError(err, wire.PageError)
	text := strings.TrimSuffix(failure.Message, ".") + ". " + failure.Hint
	s.socket.send(map[string]string{"type": "problem", "text": text})
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// watch sends the frames of one tab, replacing any earlier one. It doesn't report a closed tab, because the state shows
// that.
func (s *session) watch(ctx context.Context, tab string) {
	s.stopWatching()
	view, err := s.sandbox.View(tab)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	s.stopWatching = func() { cancel(); <-done }
	s.tasks.Go(func() {
		defer close(done)
		defer view.Close()
		for {
			frame, err := view.Next(ctx)
			if err != nil {
				return
			}
			s.socket.sendPicture(pictureHeader{"frame", tab, sandbox.TargetPicture{Picture: frame}}, frame.JPEG)
			select {
			case <-s.seen:
			case <-ctx.Done():
				return
			}
		}
	})
}
