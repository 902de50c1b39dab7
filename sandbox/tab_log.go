package sandbox

import (
	"cmp"
	"context"
	"time"

	"github.com/chromedp/cdproto/network"

	"run-browser/sandbox/internal/cdp"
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

// logged returns the handler of an event that only goes to the tab's log.
func logged[Params any](record func(*tablog.Log, string, Params)) func(*session, cdp.Event) {
	return on(func(s *session, event Params) { record(&s.tab.logs.Log, s.id, event) })
}

func (s *session) requestSentLocked(event networkEvent) {
	s.tab.space.logins.noteRequestLocked(event)
	if s.interception == pauseDocuments && event.Type != network.ResourceTypeDocument {
		// A request that is paused is recorded only if it goes on.
		s.tab.space.recordRequestLocked(s.tab, event.Request.Method, event.Request.URL)
	}
	event.DuringSignIn, event.AfterSignIn = s.tab.space.logins.passwordStateLocked()
	s.tab.logs.RequestSent(s.id, event)
}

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
		return nil, tablog.NoSuchRequest(id)
	}
	var result network.GetResponseBodyResult
	// If the request's session has ended, the tab's main session reports that the body is gone.
	err := t.send(ctx, cmp.Or(s, t.session()), byHelper, network.CommandGetResponseBody, network.GetResponseBodyParams{RequestID: network.RequestID(id)}).Wait(ctx, &result)
	return result.Body, entry.ExplainBodyError(err)
}

// LoadingSince reports whether a request is in flight and some request has started or ended since that time.
func (t Tab) LoadingSince(since time.Time) bool {
	defer t.run.lock()()
	return len(t.tab.logs.InFlight()) > 0 && t.tab.logs.LastActivity().After(since)
}

// AwaitIdle waits until the tab has had no request in flight for the quiet period. If the timeout passes first, it
// returns the URL of a request that is in flight.
func (t Tab) AwaitIdle(ctx context.Context, quiet, timeout time.Duration) (idle bool, busyWith string, err error) {
	liveLocked := func(id string) bool { return t.tab.sessionLocked(id) != nil }
	wait := tablog.Idle{Since: time.Now(), Quiet: quiet, Live: liveLocked, Wake: t.tab.space.changed.BroadcastAfter}
	idle, err = t.tab.space.awaitFor(ctx, timeout, func() bool { return t.tab.closed != nil || wait.Reached(&t.tab.logs.Log) })
	return idle, wait.BusyWith, err
}
