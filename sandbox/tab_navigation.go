package sandbox

import (
	"cmp"
	"context"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/navstate"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

const startGrace = navstate.StartGrace

type navigation = navstate.State

func (f *frame) expectNavigationLocked() {
	f.navigation.Requested = time.Now()
	f.tab.space.changed.BroadcastAfter(startGrace)
}

func (s *session) navigationRequestedLocked(event page.EventFrameRequestedNavigation) {
	f := s.tab.frames[event.FrameID]
	switch {
	case f == nil || !navstate.LoadsPage(event.URL):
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

func (s *session) navigationStartedLocked(event page.EventFrameStartedNavigating) {
	if f := s.tab.frames[event.FrameID]; f != nil {
		if pending := f.navigation.Pending; f == s.tab.main && pending != "" && pending != event.LoaderID {
			s.tab.superseded = pending
		}
		f.navigation.Requested, f.navigation.Pending = time.Time{}, event.LoaderID
		// In a tab that was not paused at its start, the first request can be refused before this event arrives.
		if s.tab.intercepted || !s.tab.events.refused {
			f.navigation.Failure = nil
		}
		s.tab.unused = false
	}
}

func (s *session) navigationCommittedLocked(event page.EventFrameNavigated) {
	t := s.tab
	f := t.frames[event.Frame.ID]
	if f == nil {
		return
	}
	t.removeChildrenLocked(f)
	f.session, f.crashed = s, false
	f.url = t.space.shownURLLocked(cmp.Or(event.Frame.UnreachableURL, event.Frame.URL+event.Frame.URLFragment))
	if f == t.main && event.Frame.UnreachableURL == "" {
		t.recordOpenedLocked()
		if !t.stub {
			t.space.own.Visit(t.main.url)
		}
	}
	request := t.logs.Request(string(event.Frame.LoaderID))
	if unexplained := f.navigation.Commit(event, request.Method, request.Status); unexplained {
		f.navigation.Failure = t.space.explainFailureLocked(event.Frame.UnreachableURL, request.Error)
	}
	if event.Type == page.NavigationTypeBackForwardCacheRestore {
		s.onCacheRestoreLocked()
	}
	if f != t.main {
		return
	}
	t.inputs.Forget()
	t.applyRulesToNewPageLocked(cmp.Or(event.Frame.UnreachableURL, event.Frame.URL))
	if t.closed == nil {
		t.recordNewPageLocked()
	}
}

// applyRulesToNewPageLocked updates the loan, the network zone and the approvals of a tab whose page has changed.
// It closes a borrowed tab that has left the sites of its loan.
func (t *tab) applyRulesToNewPageLocked(url string) {
	if t.checkBorrowedPageLocked(); t.closed != nil {
		return
	}
	if zone := weburl.ZoneOf(url); zone != weburl.Blank {
		t.zone = zone
	}
	t.pendingZone = weburl.Blank
	t.grants.Commit()
}

// recordNewPageLocked updates what actions, waits and notices know about the tab's page.
func (t *tab) recordNewPageLocked() {
	n := &t.main.navigation
	n.Undrawn = t.main.session.browser.attachment != nil
	t.events.navigations++
	t.logs.AbandonRequests(n.Loader)
	if n.Status >= 400 && n.Failure == nil {
		t.space.notifyLocked("http", "%d from %s", n.Status, t.main.url)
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
	f.navigation.WithinDocument(event, s.tab.logs.Request(string(f.navigation.Pending)).URL != "")
}

// stoppedLoadingLocked also ends a navigation that never commits, such as a download, a 204 response or a refusal.
func (s *session) stoppedLoadingLocked(event page.EventFrameStoppedLoading) {
	if f := s.tab.frames[event.FrameID]; f != nil {
		s.noteAbortedLocked(f)
		f.navigation.Stop()
	}
}

func (s *session) parsedLocked(proto.Empty) { s.root.navigation.Parsed = true }
func (s *session) loadedLocked(proto.Empty) { s.root.navigation.Loaded = true }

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
	_, err := t.tab.space.awaitFor(ctx, timeout, func() bool { return t.blockedLocked() || n.Loaded && !n.InProgress() })
	if err != nil {
		return Load{}, err
	}
	defer t.run.lock()()
	if err := t.checkUsableLocked(); err != nil {
		return Load{}, err
	}
	if n.Failure != nil && (n.ErrorPage || t.tab.events.refused) {
		return Load{}, n.Failure
	}
	return Load{URL: t.tab.main.url, Status: n.Status, Loaded: n.Loaded && !n.InProgress()}, nil
}

// AwaitParsed waits until no navigation is in progress and the page is parsed, and reports whether that happened within
// the timeout.
func (t Tab) AwaitParsed(ctx context.Context, timeout time.Duration) (bool, error) {
	n := &t.tab.main.navigation
	return t.tab.space.awaitFor(ctx, timeout, func() bool { return t.blockedLocked() || n.Parsed && !n.InProgress() })
}

// blockedLocked reports whether waiting for the page is pointless, because it is unusable, a dialog is open, or its
// navigation waits for approval.
func (t Tab) blockedLocked() bool {
	return t.checkUsableLocked() != nil || t.tab.dialog != nil || t.tab.pausedNavigationLocked() != nil
}

// AwaitCommit waits until no navigation is in progress.
func (t Tab) AwaitCommit(ctx context.Context, timeout time.Duration) error {
	inTime, err := t.tab.space.awaitFor(ctx, timeout, func() bool {
		return t.checkReachableLocked() != nil || !t.tab.main.navigation.InProgress() || t.tab.pausedNavigationLocked() != nil
	})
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
	return t.tab.main.crashed || t.tab.main.navigation.ErrorPage
}

// Posted reports whether the tab's page is the response to a POST request.
func (t Tab) Posted() bool {
	defer t.run.lock()()
	return t.tab.main.navigation.Posted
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
	unlock := t.run.lock()
	t.tab.navigateCalls++
	began, call := time.Now(), t.tab.navigateCalls
	unlock()
	// The address may be a download, which can begin before the reply. A page that loads has not been asked for one.
	t.run.expectDownload(true)
	defer func() {
		if !download {
			t.run.expectDownload(false)
		}
	}()
	err = t.Send(ctx, page.CommandNavigate, page.NavigateParams{URL: address}).Wait(answering, &result)
	if t.abortedByOldPage(answering, began, result, err) || err == nil && t.supersededByOldPage(answering, call, result) {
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
	if failure := t.tab.main.navigation.Failure; failure != nil {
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
		t.tab.main.navigation.Failure == nil && t.tab.logs.Request(string(result.LoaderID)).Status == 0
	unlock()
	if !aborted {
		return crashed
	}
	interrupted, _ := t.tab.space.awaitFor(ctx, startGrace, func() bool { return t.tab.interruptedAt.After(began.Add(-startGrace)) })
	return interrupted
}

// supersededByOldPage waits for a navigation that has its response to commit, and reports whether the page that it was
// replacing began another one first. Chromium then commits both, so that the old page's destination would stay.
func (t Tab) supersededByOldPage(ctx context.Context, call int, result page.NavigateResult) bool {
	if result.LoaderID == "" || result.ErrorText != "" {
		return false
	}
	_ = t.tab.space.await(ctx, func() bool { return t.blockedLocked() || t.tab.main.navigation.Pending != result.LoaderID })
	defer t.run.lock()()
	return t.tab.superseded == result.LoaderID && t.tab.navigateCalls == call
}
