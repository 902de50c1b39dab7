package client

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"run-browser/internal/wire"
)

// Session is one connection to the daemon.
type Session struct {
	socket net.Conn
	conn   *wire.Conn
	reader *overdueReader
	// timeout is the script's time limit, or zero if the request is not a script.
	timeout time.Duration
}

func newSession(socket net.Conn, script *wire.Script) *Session {
	s := &Session{socket: socket, reader: &overdueReader{socket: socket}, timeout: timeLimit(script)}
	s.conn = wire.NewConn(s.reader, socket)
	return s
}

// Line runs more source in an Interactive script's worker. After a Result
// that is Ended the session is of no further use.
func (s *Session) Line(ctx context.Context, source string, onEvent func(wire.Event)) wire.Result {
	if s.socket != nil {
		if result, taken := s.exchange(ctx, wire.Followup{Line: source}, onEvent); taken {
			return result
		}
	}
	return lost(false)
}

// Close ends the session, and cancels what it still runs.
func (s *Session) Close() {
	if s.socket != nil {
		_ = s.socket.Close()
	}
}

// exchange sends a message and reads events up to its result. If the daemon
// hasn't taken the message, nothing has run and it is safe to send it again.
func (s *Session) exchange(ctx context.Context, message any, onEvent func(wire.Event)) (result wire.Result, taken bool) {
	defer context.AfterFunc(ctx, s.Close)()
	acted := false
	s.startClock()
	_ = s.socket.SetWriteDeadline(s.reader.due)
	err := s.conn.Send(message)
	_ = s.socket.SetWriteDeadline(time.Time{})
	for err == nil {
		var event wire.Event
		if err = s.conn.Receive(&event); err != nil {
			break
		}
		switch {
		case event.Outdated:
			return wire.Result{}, false
		case event.Result != nil:
			return *event.Result, true
		case event.Taken:
			taken = true
			s.startClock()
		case event.Acting:
			acted = true
			onEvent(event)
			if ctx.Err() == nil {
				// A daemon that needs no answer may have finished and hung up, with the result still to be read.
				_ = s.conn.Send(wire.Followup{Ack: true})
			}
		default:
			onEvent(event)
		}
	}
	if ctx.Err() != nil {
		result = lost(acted)
		result.Error.Code, result.Error.Message = wire.Cancelled, "the script was cancelled"
		return result, true
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return overdue(s.timeout, acted), true
	}
	return lost(acted), taken
}

func lost(acted bool) wire.Result {
	failure := wire.Errorf(wire.BrowserUnavailable, "the daemon ended during the run").
		WithHint("No action was sent. Run the script again.").WithEffect(wire.None)
	if acted {
		failure = wire.Errorf(wire.EffectUnknown, "the daemon ended during the run").
			WithHint("Some of the script's actions may have happened. Look before you repeat them.").WithEffect(wire.Unknown)
	}
	return wire.Result{Error: failure, Effect: failure.Effect, Ended: true}
}
