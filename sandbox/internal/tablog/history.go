package tablog

import (
	"time"

	proto "github.com/chromedp/cdproto/cdp"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// History returns what may be written to a file: the console log, and all requests but those of a sign-in, even the
// ones that the script has cleared. page is the loader of the tab's current page.
func (l *Log) History(page proto.LoaderID) (console []ConsoleEntry, requests []NetworkEntry) {
	for _, entry := range l.network {
		if !entry.Exchange.DuringSignIn {
			requests = append(requests, *entry)
			requests[len(requests)-1].Exchange.OfCurrentPage = entry.Loader == page
		}
	}
	return l.Console(false), requests
}

// Idle follows one wait for a quiet network.
type Idle struct {
	// Since is when the quiet period began. At first it is the start of the wait, because a request that the last
	// action is about to start must count too.
	Since time.Time
	Quiet time.Duration
	// Live reports whether a session still exists. No event reports the end of a dead session's requests.
	Live func(session string) bool
	// Wake asks for another call of Reached after a delay.
	Wake func(time.Duration)
	// BusyWith is the URL of the request that was last seen in flight.
	BusyWith string

	scheduled time.Time
}

// Reached reports whether no request has been in flight for the quiet period.
func (i *Idle) Reached(l *Log) bool {
	for _, entry := range l.inFlight {
		if entry.Loading() && i.Live(entry.Session) {
			i.BusyWith = entry.URL
			return false
		}
	}
	if l.lastActivity.After(i.Since) {
		i.Since = l.lastActivity
	}
	if !i.Since.Equal(i.scheduled) {
		i.scheduled = i.Since
		i.Wake(i.Quiet - time.Since(i.Since))
	}
	return time.Since(i.Since) >= i.Quiet
}

// NoSuchRequest returns the error for an id that is not in the log.
func NoSuchRequest(id string) error {
	return wire.Errorf(wire.NotFound, "the tab's network log has no request %q", plain.Line(id, 60)).WithHint("Take an id from networkLog().")
}

// ExplainBodyError rewrites the browser's error about the request's body, which may be nil.
func (e *NetworkEntry) ExplainBodyError(err error) error {
	if !wire.HasCode(err, wire.PageError) {
		return err
	}
	return wire.Errorf(wire.NotFound, "the browser no longer has the body of %s", plain.Line(e.URL, 200)).
		WithHint("Bodies are discarded when the tab leaves the page. Read it sooner, or use browserFetch(url).")
}
