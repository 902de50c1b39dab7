package mock

import (
	"context"
	"strings"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/ctxsync"
	"run-browser/sandbox/internal/headers"
)

// Situation is the state of a request's space and tab, which may change while the request waits.
type Situation struct {
	// Run is the id of the run that leases the space, if there is one.
	Run string
	// ForUser is true if the request must stay as the page made it, because the user may be relying on it.
	ForUser   bool
	TabClosed bool
}

// Verdict is what the mocks make of a request.
type Verdict int

const (
	// Pass sends the request on to the remaining checks.
	Pass Verdict = iota
	// Fake answers it with the Reply.
	Fake
	// Abort fails it, and leaves its frame on the page that it has.
	Abort
	// Block fails it as a refusal would.
	Block
)

// Request is a paused request on its way through a space's mocks.
type Request struct {
	wire.RoutedRequest
	// Writes is true if the request may change something on its server.
	Writes bool
	// Changed is the space's condition. Its lock guards the Set, and is held while Situation and Done are called.
	Changed   *ctxsync.Cond
	Situation func() Situation
	// Done is called once, either at once or after a delay or the script's answer.
	Done func(*Request, Verdict)

	// Rule is the latest rule that matched, and Reply is what it delivers.
	Rule  *Rule
	Reply *wire.MockReply
	// Added are the headers that the script has added.
	Added headers.Fields
}

// HandleLocked offers a request to the newest rule that it has not met yet.
func (s *Set) HandleLocked(r *Request) {
	now := r.Situation()
	if now.ForUser {
		r.Done(r, Pass)
		return
	}
	switch r.Rule, r.Reply = s.choose(r.Method, r.URL, r.Headers, now.Run, r.Rule); {
	case r.Rule == nil:
		r.Done(r, Pass)
	case r.Reply != nil:
		r.fakeLocked()
	default:
		s.askScriptLocked(r)
	}
}

func (r *Request) fakeLocked() {
	deliverLocked := func() {
		if r.Situation().ForUser {
			r.Done(r, Abort)
		} else {
			r.Done(r, Fake)
		}
	}
	if r.Reply.Delay == 0 {
		deliverLocked()
		return
	}
	time.AfterFunc(time.Duration(r.Reply.Delay*float64(time.Second)), func() {
		r.Changed.L.Lock()
		defer r.Changed.L.Unlock()
		deliverLocked()
	})
}

// askScriptLocked keeps the request paused until the script answers it or leaves the space.
func (s *Set) askScriptLocked(r *Request) {
	shown := r.RoutedRequest
	shown.Headers, shown.PostData = headers.Fields(r.Headers).Public(), strings.ToValidUTF8(r.PostData, "\uFFFD")
	w := s.enqueue(r.Rule, shown)
	if w == nil {
		r.Done(r, Block)
		return
	}
	r.Changed.BroadcastLocked()
	go func() {
		_ = r.Changed.Await(context.Background(), func() bool {
			now := r.Situation()
			return w.Answer != nil || now.Run != w.Rule.Run || now.TabClosed
		})
		r.Changed.L.Lock()
		defer r.Changed.L.Unlock()
		s.dequeue(w)
		s.resumeLocked(r, w.Answer)
	}()
}

func (s *Set) resumeLocked(r *Request, answer *wire.RouteAnswer) {
	switch now := r.Situation(); {
	case now.TabClosed:
		r.Done(r, Abort)
	case answer == nil && r.Writes:
		// The script may have meant to keep this write from the server.
		r.Done(r, Block)
	case answer == nil:
		r.Done(r, Pass)
	case answer.Reply != nil:
		r.Reply = answer.Reply
		r.fakeLocked()
	default:
		if r.Added = r.Added.With(answer.Headers); answer.Fallback {
			s.HandleLocked(r)
		} else {
			r.Done(r, Pass)
		}
	}
}
