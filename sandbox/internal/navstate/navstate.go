// Package navstate tracks how far one frame has got in loading a page. It does no I/O.
package navstate

import (
	"net/http"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/wire"
)

// StartGrace is how long a navigation or popup that the page asked for may take to begin.
// No event reports one that the page or the browser drops.
const StartGrace = time.Second

// State is the navigation state of a frame.
type State struct {
	// Requested, unless it is zero, is when the page asked for a navigation that hasn't begun.
	Requested time.Time
	// Pending is the loader of a navigation that has begun and not yet committed.
	Pending proto.LoaderID
	// Loader is the loader of the current page.
	Loader proto.LoaderID
	// Parsed and Loaded are true after the DOMContentLoaded and load events.
	Parsed, Loaded bool
	Status         int
	// Posted is true if the page is the response to a POST, and ErrorPage if it is the browser's own error page.
	Posted, ErrorPage bool
	// Undrawn is true if the page may not have been drawn yet, in a browser that drops input until then.
	Undrawn bool
	// Failure is why the last navigation reached no page.
	Failure *wire.Error
}

// InProgress reports whether a navigation has begun, or was requested so recently that it still may.
func (s *State) InProgress() bool {
	return s.Pending != "" || !s.Requested.IsZero() && time.Since(s.Requested) < StartGrace
}

// Commit resets the state for a new page, given the method and status of its request. It reports whether the page
// is an error page that neither an earlier Failure nor an HTTP status explains.
func (s *State) Commit(event page.EventFrameNavigated, method string, status int) (unexplained bool) {
	previous := *s
	*s = State{Loader: event.Frame.LoaderID, Status: status, Posted: method == http.MethodPost}
	if event.Type == page.NavigationTypeBackForwardCacheRestore {
		s.Parsed, s.Loaded = true, true
	} else if previous.Pending != s.Loader {
		// A second navigation began before this one committed.
		s.Pending = previous.Pending
	}
	if event.Frame.UnreachableURL != "" {
		s.ErrorPage, s.Failure = true, previous.Failure
	}
	return s.ErrorPage && s.Failure == nil && status < 400
}

// WithinDocument records a same-document navigation. pendingHasRequest says whether the pending navigation has sent
// a request, in which case it is a different navigation and continues.
func (s *State) WithinDocument(event page.EventNavigatedWithinDocument, pendingHasRequest bool) {
	// A page may call pushState while a cross-document navigation is about to begin.
	if event.NavigationType != page.NavigatedWithinDocumentNavigationTypeHistoryAPI {
		s.Requested = time.Time{}
	}
	if !pendingHasRequest {
		s.Pending = ""
	}
}

// Stop records that the frame has stopped loading, whether or not a page committed.
func (s *State) Stop() { s.Pending, s.Parsed, s.Loaded = "", true, true }

// LoadsPage reports whether navigating to a URL can replace the page, which a mailto: or javascript: URL does not.
func LoadsPage(url string) bool {
	scheme, _, _ := strings.Cut(url, ":")
	return scheme == "http" || scheme == "https" || scheme == "blob" || scheme == "about"
}
