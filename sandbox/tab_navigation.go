package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// startGrace is how long a navigation or popup that the page asked for may take
// to begin. No event tells of one that the page or the browser drops.
const startGrace = time.Second

// navigation is how far a frame is on its way to a page.
type navigation struct {
	// requested, unless zero, is when the page asked for a navigation that hasn't begun.
	requested time.Time
	// pending is the loader of a navigation that has begun and not yet committed.
	pending proto.LoaderID
	// loader is that of the page.
	loader proto.LoaderID
	// parsed and loaded follow DOMContentLoaded and load.
	parsed, loaded bool
	status         int
	// posted says that the page answered a POST, and errorPage that it is the browser's own.
	posted, errorPage bool
	// undrawn says that the page may not have been drawn yet, in a browser that drops input until then.
	undrawn bool
	// failure is why the last navigation reached no page.
	failure *wire.Error
}

func (n *navigation) inProgressLocked() bool {
	return n.pending != "" || !n.requested.IsZero() && time.Since(n.requested) < startGrace
}

func (f *frame) expectNavigationLocked() {
	f.navigation.requested = time.Now()
	f.tab.space.broadcastAfterLocked(startGrace)
}

func (s *session) navigationRequestedLocked(event page.EventFrameRequestedNavigation) {
	f := s.tab.frames[event.FrameID]
	switch {
	case f == nil || !loadsPage(event.URL):
	case event.Disposition == page.ClientNavigationDispositionCurrentTab:
		f.expectNavigationLocked()
		if f == s.tab.main {
			s.tab.interruptedAt = time.Now()
		}
	case event.Disposition == page.ClientNavigationDispositionDownload:
		s.tab.expectLocked(&s.tab.events.downloadExpected)
	default:
		s.windowOpenedLocked(page.EventWindowOpen{URL: event.URL})
	}
}

func loadsPage(url string) bool {
	scheme, _, _ := strings.Cut(url, ":")
	return scheme == "http" || scheme == "https" || scheme == "blob" || scheme == "about"
}

func (s *session) navigationStartedLocked(event page.EventFrameStartedNavigating) {
	if f := s.tab.frames[event.FrameID]; f != nil {
		f.navigation.requested, f.navigation.pending = time.Time{}, event.LoaderID
		// In a tab that was not paused at its start, the first request can be refused before this event arrives.
		if s.tab.intercepted || !s.tab.events.refused {
			f.navigation.failure = nil
		}
		s.tab.unused = false
	}
}

func (s *session) navigationCommittedLocked(event page.EventFrameNavigated) {
	committed := event.Frame
	f := s.tab.frames[committed.ID]
	if f == nil {
		return
	}
	s.tab.removeChildrenLocked(f)
	f.session, f.crashed = s, false
	f.url = s.tab.space.shownURLLocked(committed.URL + committed.URLFragment)
	previous := f.navigation
	f.navigation = navigation{}
	if previous.pending != committed.LoaderID {
		f.navigation.pending = previous.pending
	}
	if event.Type == page.NavigationTypeBackForwardCacheRestore {
		f.navigation = navigation{parsed: true, loaded: true}
		s.onCacheRestoreLocked()
	}
	f.navigation.loader = committed.LoaderID
	entry := s.tab.logs.Request(string(committed.LoaderID))
	f.navigation.status, f.navigation.posted = entry.Status, entry.Method == http.MethodPost
	if committed.UnreachableURL != "" {
		f.url = s.tab.space.shownURLLocked(committed.UnreachableURL)
		f.navigation.errorPage, f.navigation.failure = true, previous.failure
		if previous.failure == nil && entry.Status < 400 {
			f.navigation.failure = s.tab.space.explainFailureLocked(committed.UnreachableURL, entry.Error)
		}
	}
	if f != s.tab.main {
		return
	}
	s.tab.inputs.Forget()
	if s.tab.checkBorrowedPageLocked(); s.tab.closed != nil {
		return
	}
	if at := weburl.ZoneOf(cmp.Or(committed.UnreachableURL, committed.URL)); at != weburl.Blank {
		s.tab.zone = at
	}
	s.tab.pendingZone, f.navigation.undrawn = weburl.Blank, s.browser.attachment != nil
	s.tab.grants.Commit()
	s.tab.events.navigations++
	s.tab.logs.AbandonRequests(committed.LoaderID)
	if f.navigation.status >= 400 && f.navigation.failure == nil {
		s.tab.space.notifyLocked("http", "%d from %s", f.navigation.status, f.url)
	}
}

func (s *session) navigatedWithinDocumentLocked(event page.EventNavigatedWithinDocument) {
	f := s.tab.frames[event.FrameID]
	if f == nil {
		return
	}
	url := s.tab.space.shownURLLocked(event.URL)
	if f == s.tab.main && url != f.url {
		s.tab.events.navigations++
	}
	f.url = url
	// A page may call pushState while a cross-document navigation is in progress.
	if event.NavigationType != page.NavigatedWithinDocumentNavigationTypeHistoryAPI {
		f.navigation.requested = time.Time{}
	}
	if s.tab.logs.Request(string(f.navigation.pending)).URL == "" {
		f.navigation.pending = ""
	}
}

// stoppedLoadingLocked also ends a navigation that never commits, such as a download, a 204 response or a refusal.
func (s *session) stoppedLoadingLocked(event page.EventFrameStoppedLoading) {
	if f := s.tab.frames[event.FrameID]; f != nil {
		s.noteAbortedLocked(f)
		f.navigation.pending, f.navigation.parsed, f.navigation.loaded = "", true, true
	}
}

func (s *session) parsedLocked(proto.Empty) { s.root.navigation.parsed = true }
func (s *session) loadedLocked(proto.Empty) { s.root.navigation.loaded = true }

// Load is the state of a tab's navigation.
type Load struct {
	URL    string
	Status int
	// Loaded is true if no navigation is in progress and the load event has fired.
	Loaded bool
}

// AwaitLoad waits until the tab's page has loaded, a dialog blocks it, or the timeout passes. It returns an error if
// the navigation failed.
func (t Tab) AwaitLoad(ctx context.Context, timeout time.Duration) (Load, error) {
	n := &t.tab.main.navigation
	_, err := t.tab.space.awaitFor(ctx, timeout, func() bool { return t.blockedLocked() || n.loaded && !n.inProgressLocked() })
	if err != nil {
		return Load{}, err
	}
	defer t.run.lock()()
	if err := t.checkUsableLocked(); err != nil {
		return Load{}, err
	}
	if n.failure != nil && (n.errorPage || t.tab.events.refused) {
		return Load{}, n.failure
	}
	return Load{URL: t.tab.main.url, Status: n.status, Loaded: n.loaded && !n.inProgressLocked()}, nil
}

// AwaitParsed waits until no navigation is in progress and the page is parsed, and reports whether that happened within
// the timeout.
func (t Tab) AwaitParsed(ctx context.Context, timeout time.Duration) (bool, error) {
	n := &t.tab.main.navigation
	return t.tab.space.awaitFor(ctx, timeout, func() bool { return t.blockedLocked() || n.parsed && !n.inProgressLocked() })
}

// blockedLocked reports whether waiting for the page is pointless, because it is unusable or a dialog is open.
func (t Tab) blockedLocked() bool { return t.checkUsableLocked() != nil || t.tab.dialog != nil }

// AwaitCommit waits until no navigation is in progress.
func (t Tab) AwaitCommit(ctx context.Context, timeout time.Duration) error {
	inTime, err := t.tab.space.awaitFor(ctx, timeout, func() bool { return t.checkReachableLocked() != nil || !t.tab.main.navigation.inProgressLocked() })
	if err == nil && !inTime {
		return wire.Errorf(wire.Timeout, "the page did not arrive in time").WithHint("Pass a longer { timeout }.")
	}
	return err
}

// ExpectNavigation makes the waits allow for a navigation that is about to begin.
func (t Tab) ExpectNavigation() {
	defer t.run.lock()()
	t.tab.main.expectNavigationLocked()
}

// Failed reports whether the tab has crashed, or shows the browser's error page.
func (t Tab) Failed() bool {
	defer t.run.lock()()
	return t.tab.main.crashed || t.tab.main.navigation.errorPage
}

// Posted reports whether the tab's page is the response to a POST request.
func (t Tab) Posted() bool {
	defer t.run.lock()()
	return t.tab.main.navigation.posted
}

// CheckNavigation checks a result of Address against the policy, before any tab is opened for it.
func (r *Run) CheckNavigation(ctx context.Context, address string) error {
	if strings.HasPrefix(address, "file:") {
		return nil
	}
	_, err := r.checkURL(ctx, address, policy.Navigation)
	return err
}

// Navigate starts to load a result of Address, and waits for the server's response until the answering context ends. It
// reports whether the response was a download.
func (t Tab) Navigate(ctx, answering context.Context, address string) (download bool, err error) {
	address, err = t.run.loadableURL(ctx, t.tab.space, address)
	if err != nil {
		return false, err
	}
	var result page.NavigateResult
	began := time.Now()
	// The address may be a download, which can begin before the reply. A page that loads has not been asked for one.
	t.run.expectDownload(true)
	defer func() {
		if !download {
			t.run.expectDownload(false)
		}
	}()
	err = t.Send(ctx, page.CommandNavigate, page.NavigateParams{URL: address}).Wait(answering, &result)
	if t.abortedByOldPage(answering, began, result, err) {
		result = page.NavigateResult{}
		err = t.Send(ctx, page.CommandNavigate, page.NavigateParams{URL: address}).Wait(answering, &result)
	}
	if err != nil {
		return false, err
	}
	if result.IsDownload {
		defer t.run.lock()()
		t.tab.expectLocked(&t.tab.events.downloadExpected)
		return true, nil
	}
	// An error status with an empty body is still a response.
	if result.ErrorText == "" || result.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		return false, nil
	}
	defer t.run.lock()()
	if failure := t.tab.main.navigation.failure; failure != nil {
		return false, failure
	}
	entry := t.tab.logs.Request(string(result.LoaderID))
	if entry.Status >= 400 {
		return false, nil
	}
	if entry.URL != "" {
		address = entry.URL
	}
	return false, t.tab.space.explainFailureLocked(address, result.ErrorText)
}

// abortedByOldPage reports whether a navigation failed only because the page that it was replacing navigated or
// crashed. The event that shows this may arrive after the abort.
func (t Tab) abortedByOldPage(ctx context.Context, began time.Time, result page.NavigateResult, err error) bool {
	unlock := t.run.lock()
	crashed := wire.HasCode(err, wire.PageError) && t.tab.interruptedAt.After(began)
	aborted := result.ErrorText == "net::ERR_ABORTED" && !result.IsDownload &&
		t.tab.main.navigation.failure == nil && t.tab.logs.Request(string(result.LoaderID)).Status == 0
	unlock()
	if !aborted {
		return crashed
	}
	interrupted, _ := t.tab.space.awaitFor(ctx, startGrace, func() bool { return t.tab.interruptedAt.After(began.Add(-startGrace)) })
	return interrupted
}

func navigationFailed(url, cause string) *wire.Error {
	return wire.Errorf(wire.NavigationFailed, "%s did not load: %s", plain.Line(url, 200), cause)
}
