package panel

import (
	"context"
	"strings"
	"sync"
	"time"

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
	// searches contains the search of the audit log that is waiting to start.
	searches chan command
	// stopWatching ends the live view, and waits until it has ended.
	stopWatching func()
}

// command is a message from the page.
type command struct {
	Do string `json:"do"`
	// Receipt, if it is set, is sent back when the command has arrived.
	Receipt int    `json:"receipt"`
	Space   int    `json:"space"`
	Note    string `json:"note"`
	// Help is the deadline of the help request that the page showed, which identifies it.
	Help     time.Time         `json:"help"`
	Ask      string            `json:"ask"`
	ForSpace bool              `json:"forSpace"`
	Confirm  string            `json:"confirm"`
	Grant    string            `json:"grant"`
	Tab      string            `json:"tab"`
	Input    sandbox.LiveInput `json:"input"`
	// Text is an address to open, or words to search for. Zone is the page's time zone.
	Text string `json:"text"`
	Zone string `json:"zone"`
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
		acted: make(chan struct{}, 1), seen: make(chan struct{}, 1), searches: make(chan command, 1), stopWatching: func() {},
	}
	defer s.tasks.Wait()
	ctx, cancel := context.WithCancel(p.running)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = socket.conn.Close() })

	socket.send(map[string]string{"type": "hello", "key": p.key})
	s.tasks.Go(func() { s.report(ctx, p.options.AuditFolder) })
	s.tasks.Go(func() { s.serveSearches(ctx, p.options.AuditFolder) })
	for {
		var next command
		if socket.receive(&next) != nil {
			return
		}
		if next.Receipt != 0 {
			socket.send(map[string]any{"type": "received", "receipt": next.Receipt})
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
	case "search":
		s.queueSearch(o)
		return nil
	}
	defer signal(s.acted)
	space := sandbox.SpaceKey{ID: o.Space}
	switch o.Do {
	case "approve", "deny":
		return s.sandbox.AnswerWith(wire.Answer{ID: o.Ask, Approve: o.Do == "approve", ForSpace: o.ForSpace, Confirm: o.Confirm})
	case "withdraw":
		return s.sandbox.Withdraw(o.Grant)
	case "take":
		return s.sandbox.Take(space)
	case "open":
		// This may have to start the browser.
		s.tasks.Go(func() { s.reportError(s.sandbox.OpenLive(ctx, space, o.Text)) })
		return nil
	case "giveBack":
		return s.returnControl(o, s.sandbox.GiveBack)
	case "cancelHelp":
		return s.returnControl(o, s.sandbox.CancelHelp)
	case "end":
		return s.sandbox.EndSpace(space)
	}
	return wire.Errorf(wire.BadArgument, "the panel can't %.40q", o.Do)
}

// returnControl refuses to answer a help request that the page has not shown yet.
func (s *session) returnControl(o command, answer func(sandbox.SpaceKey, string) error) error {
	for _, sp := range s.sandbox.Spaces() {
		if sp.ID == o.Space && sp.Help != nil && !sp.Help.Deadline.Equal(o.Help) {
			return wire.Errorf(wire.NotFound, "the agent has just made a new request for help, so you still have control")
		}
	}
	return answer(sandbox.SpaceKey{ID: o.Space}, o.Note)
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
