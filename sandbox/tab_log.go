package sandbox

import (
	"cmp"
	"context"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/tablog"
)

type (
	// ConsoleEntry is a console message, an uncaught error, or a message from the browser.
	ConsoleEntry = tablog.ConsoleEntry
	// NetworkEntry is one request of a tab. It has no status until it is answered.
	NetworkEntry = tablog.NetworkEntry

	networkEvent = tablog.NetworkEvent
)

// logs is what a script can read about a tab's past.
type logs struct {
	tablog.Log
	lastDialog *Dialog
}

func (s *session) consoleCalledLocked(event runtime.EventConsoleAPICalled) {
	s.tab.logs.ConsoleCalled(s.id, event)
}

func (s *session) exceptionThrownLocked(event runtime.EventExceptionThrown) {
	s.tab.logs.ExceptionThrown(s.id, event)
}

func (s *session) browserLoggedLocked(event log.EventEntryAdded) { s.tab.logs.BrowserLogged(event) }

func (s *session) requestSentLocked(event networkEvent) {
	s.tab.space.logins.noteRequestLocked(event)
	if s.interception == pauseDocuments && event.Type != network.ResourceTypeDocument {
		// A request that is paused is recorded only if it goes on.
		s.tab.space.recordRequestLocked(s.tab, event.Request.Method, event.Request.URL)
	}
	event.DuringSignIn, event.AfterSignIn = s.tab.space.logins.passwordStateLocked()
	s.tab.logs.RequestSent(s.id, event)
}

func (s *session) responseReceivedLocked(event networkEvent) {
	s.tab.logs.ResponseReceived(s.id, event)
}
func (s *session) dataReceivedLocked(event networkEvent)    { s.tab.logs.DataReceived(event) }
func (s *session) requestFinishedLocked(event networkEvent) { s.tab.logs.RequestFinished(s.id, event) }

// sessionLocked returns the tab's session with that id, or nil if it has ended.
func (t *tab) sessionLocked(id string) *session {
	for _, s := range t.sessions {
		if s.id == id {
			return s
		}
	}
	return nil
}

// Console returns the tab's console log, oldest first, and empties it if told to.
func (t Tab) Console(empty bool) []ConsoleEntry {
	defer t.run.lock()()
	return t.tab.logs.Console(empty)
}

// Network returns the tab's requests, oldest first, and empties the log if told to.
func (t Tab) Network(empty bool) []NetworkEntry {
	defer t.run.lock()()
	return t.tab.logs.Network(empty)
}

// OfCurrentPage reports whether a request was made by the page that the tab shows, or for that page.
func (t Tab) OfCurrentPage(entry NetworkEntry) bool {
	defer t.run.lock()()
	return entry.Loader == t.tab.main.navigation.Loader
}

// ResponseBody returns the body of a request in the tab's network log, once it has arrived.
func (t Tab) ResponseBody(ctx context.Context, id string) ([]byte, error) {
	l := &t.tab.logs
	var entry NetworkEntry
	var s *session
	if err := t.tab.space.await(ctx, func() bool {
		entry = l.Request(id)
		s = t.tab.sessionLocked(entry.Session)
		return l.InFlight()[id] == nil || t.tab.space.logins.sentDuringSignInLocked(id) || t.blockedLocked()
	}); err != nil {
		return nil, err
	}
	if entry.ID == "" {
		return nil, wire.Errorf(wire.NotFound, "the tab's network log has no request %q", plain.Line(id, 60)).WithHint("Take an id from networkLog().")
	}
	var result network.GetResponseBodyResult
	// If the request's session has ended, the tab's main session reports that the body is gone.
	err := t.send(ctx, cmp.Or(s, t.session()), byHelper, network.CommandGetResponseBody, network.GetResponseBodyParams{RequestID: network.RequestID(id)}).Wait(ctx, &result)
	if wire.HasCode(err, wire.PageError) {
		return nil, wire.Errorf(wire.NotFound, "the browser no longer has the body of %s", plain.Line(entry.URL, 200)).
			WithHint("Bodies are discarded when the tab leaves the page. Read it sooner, or use browserFetch(url).")
	}
	return result.Body, err
}

// LoadingSince reports whether a request is in flight and some request has started or ended since that time.
func (t Tab) LoadingSince(since time.Time) bool {
	defer t.run.lock()()
	return len(t.tab.logs.InFlight()) > 0 && t.tab.logs.LastActivity().After(since)
}

// AwaitIdle waits until the tab has had no request in flight for the quiet period. If the timeout passes first, it
// returns the URL of a request that is in flight.
func (t Tab) AwaitIdle(ctx context.Context, quiet, timeout time.Duration) (idle bool, busyWith string, err error) {
	l, began := &t.tab.logs, time.Now()
	var timed time.Time
	idle, err = t.tab.space.awaitFor(ctx, timeout, func() bool {
		if t.tab.closed != nil {
			return true
		}
		for _, entry := range l.InFlight() {
			if entry.Loading() && t.tab.sessionLocked(entry.Session) != nil {
				busyWith = entry.URL
				return false
			}
		}
		// A request that the last action is about to start must count too.
		since := began
		if l.LastActivity().After(since) {
			since = l.LastActivity()
		}
		if since != timed {
			timed = since
			t.tab.space.changed.BroadcastAfter(quiet - time.Since(since))
		}
		return time.Since(since) >= quiet
	})
	return idle, busyWith, err
}
