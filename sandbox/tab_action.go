package sandbox

import (
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
)

// loadEventTimeout is how long an action waits for the load event of a page that
// is already parsed, so that one slow picture doesn't hold up the script.
const loadEventTimeout = 2 * time.Second

// actionEvents is what a tab has done since the last Watch began.
type actionEvents struct {
	navigations int
	// abortedIn holds the sessions in which a navigation ended without a page.
	abortedIn []*session
	// refused says that policy stopped a navigation of the tab.
	refused  bool
	dialog   *Dialog
	popup    *tab
	download *download
	chooser  *Chooser
	drag     *input.DragData
	// reports are the messages of the helpers' page code.
	reports []string

	// These say when the page asked for what hasn't begun yet.
	popupExpected, downloadExpected time.Time
	popupURL                        string
}

func (t *tab) expectLocked(when *time.Time) {
	*when = time.Now()
	t.space.broadcastAfterLocked(startGrace)
}

func (s *session) windowOpenedLocked(event page.EventWindowOpen) {
	s.tab.expectLocked(&s.tab.events.popupExpected)
	s.tab.events.popupURL = event.URL
}

// adoptPopupLocked ties a tab that a page opened to its opener.
func (sp *space) adoptPopupLocked(popup *tab, openerID target.ID) {
	opener := sp.tabLocked(openerID)
	for _, t := range sp.tabs {
		if opener == nil && time.Since(t.events.popupExpected) < startGrace {
			opener = t
		}
	}
	url := ""
	if opener != nil {
		url, popup.zone = opener.events.popupURL, opener.zone
		opener.events.popup, opener.events.popupURL = popup, ""
		sp.toolScopeLocked().inheritFromOpenerLocked(popup, opener)
	}
	if url != blankURL {
		popup.main.expectNavigationLocked()
	}
	sp.notifyLocked("popup", "tab %s opened %s; switchTab(id) goes there", popup.id, sp.shownURLLocked(url))
}

func (s *session) reportedLocked(event runtime.EventBindingCalled) {
	const maxReports = 10_000
	if event.Name != reportBinding || len(s.tab.events.reports) >= maxReports {
		return
	}
	if s.tab.isolatedContextLocked(s, event.ExecutionContextID) && !s.tab.handleTakeoverReportLocked(event.Payload) {
		s.tab.events.reports = append(s.tab.events.reports, event.Payload)
	}
}

func (t *tab) isolatedContextLocked(s *session, id runtime.ExecutionContextID) bool {
	for _, f := range t.frames {
		if f.document != nil && f.document.session == s && f.document.id == id {
			return true
		}
	}
	return false
}

// Chooser is a file chooser that a page tried to open.
type Chooser struct {
	page.EventFileChooserOpened
}

func (s *session) chooserOpenedLocked(event page.EventFileChooserOpened) {
	s.tab.events.chooser = &Chooser{event}
}

func (s *session) dragInterceptedLocked(event input.EventDragIntercepted) {
	s.tab.events.drag = event.Data
}

// Watch follows what comes of one action. A tab has one at a time.
type Watch struct {
	tab Tab
	// busy holds the frames that were navigating before the action.
	busy []*frame
}

// Watch forgets what the tab has done so far.
func (t Tab) Watch() *Watch {
	defer t.run.lock()()
	t.tab.events = actionEvents{}
	t.tab.space.downloads.BeginAction()
	w := &Watch{tab: t}
	for _, f := range t.tab.frames {
		if f.navigation.inProgressLocked() {
			w.busy = append(w.busy, f)
		}
	}
	return w
}

// Seen is what has happened in the tab since the Watch began.
type Seen struct {
	// Reports are the messages of the helpers' page code, in order.
	Reports []string
	Chooser *Chooser
	Drag    *input.DragData
	// Navigating says that the tab's page is being replaced, or has been.
	Navigating bool
	// Dialog says that a dialog has opened.
	Dialog bool
}

// Seen returns what has happened so far.
func (w *Watch) Seen() Seen {
	defer w.tab.run.lock()()
	return w.seenLocked()
}

func (w *Watch) seenLocked() Seen {
	t := w.tab.tab
	h := &t.events
	return Seen{
		Reports: slices.Clip(h.reports), Chooser: h.chooser, Drag: h.drag, Dialog: h.dialog != nil,
		Navigating: t.main.navigation.pending != "" || h.navigations > 0 && !t.main.navigation.parsed,
	}
}

// Await waits until done holds, and reports whether it did within the timeout.
// done must not call into the sandbox.
func (w *Watch) Await(ctx context.Context, timeout time.Duration, done func(Seen) bool) bool {
	held := false
	_, _ = w.tab.tab.space.awaitFor(ctx, timeout, func() bool {
		held = done(w.seenLocked())
		return held || w.tab.blockedLocked()
	})
	return held
}

// ExpectDownload makes Settle wait for a download that the page has asked for.
func (w *Watch) ExpectDownload() {
	defer w.tab.run.lock()()
	w.tab.tab.expectLocked(&w.tab.tab.events.downloadExpected)
}

// Outcome is what followed from an action.
type Outcome struct {
	URL      string    `json:"url,omitempty"`
	Dialog   *Dialog   `json:"dialog,omitempty"`
	Popup    *Popup    `json:"popup,omitempty"`
	Download *Download `json:"download,omitempty"`
}

// Popup is a tab that a page opened.
type Popup struct {
	TargetID string `json:"targetId"`
	URL      string `json:"url"`
}

// Lost is Settle's error when the page died before it was done with an action,
// so that nobody knows whether what the action began has left the browser.
type Lost struct{ error }

func (l Lost) Unwrap() error { return l.error }

// Settle waits, for up to timeout, for the navigations, popup and download
// that the action began. The error tells of a navigation that failed.
func (w *Watch) Settle(ctx context.Context, timeout time.Duration) (Outcome, error) {
	t, sp := w.tab.tab, w.tab.tab.space
	h := &t.events
	var moving []*frame
	arrived := func(reached func(*navigation) bool) func() bool {
		return func() bool {
			moving = w.addMovingLocked(moving)
			return w.tab.blockedLocked() || !w.expectingLocked() && !slices.ContainsFunc(moving, func(f *frame) bool {
				return f.tab.closed == nil && f.tab.dialog == nil && f.tab.frames[f.id] == f &&
					(f.navigation.inProgressLocked() || !reached(&f.navigation))
			})
		}
	}
	inTime, err := sp.awaitFor(ctx, timeout, arrived(func(n *navigation) bool { return n.parsed }))
	if inTime && err == nil {
		_, err = sp.awaitFor(ctx, loadEventTimeout, arrived(func(n *navigation) bool { return n.loaded }))
	}
	if err != nil {
		return Outcome{}, err
	}

	died := w.rendererDied(ctx)

	defer w.tab.run.lock()()
	if t.main.crashed || died {
		return Outcome{}, Lost{errCrashed()}
	}
	if wire.HasCode(t.closed, wire.BrowserUnavailable) {
		return Outcome{}, Lost{t.closed}
	}
	if !inTime {
		sp.notifyLocked("timeout", "what the action began is still loading after %v", timeout)
	}
	outcome := Outcome{Dialog: h.dialog}
	if h.navigations > 0 {
		outcome.URL = t.main.url
	}
	failure := t.main.navigation.failure
	if h.navigations == 0 && !h.refused {
		failure = nil
	}
	if h.popup != nil && h.popup.closed == nil && h.download == nil {
		outcome.Popup = &Popup{TargetID: string(h.popup.id), URL: h.popup.main.url}
	}
	if h.popup != nil && h.popup.events.refused {
		failure = h.popup.main.navigation.failure
	}
	if h.download != nil && h.download.Failure == nil {
		outcome.Download = &Download{h.download.Name, h.download.Path}
	}
	if failure != nil {
		return outcome, failure
	}
	return outcome, nil
}

// noteAbortedLocked comes before a frame's navigation is dropped.
func (s *session) noteAbortedLocked(f *frame) {
	if h := &s.tab.events; f.navigation.inProgressLocked() && !slices.Contains(h.abortedIn, s) {
		h.abortedIn = append(h.abortedIn, s)
	}
}

// rendererDied reports whether a navigation ended because its renderer did. The
// browser tells of the end first, as for a 204, so only a round trip can tell them apart.
func (w *Watch) rendererDied(ctx context.Context) bool {
	unlock := w.tab.run.lock()
	h := w.tab.tab.events
	unlock()
	if h.navigations > 0 || h.abortedIn == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, loadEventTimeout)
	defer cancel()
	for _, s := range h.abortedIn {
		_ = w.tab.send(ctx, s, byHelper, page.CommandGetFrameTree, nil).Wait(ctx, nil)
	}
	defer w.tab.run.lock()()
	return slices.ContainsFunc(h.abortedIn, func(s *session) bool { return s.root.crashed })
}

// addMovingLocked adds the frames that the action has set in motion.
func (w *Watch) addMovingLocked(moving []*frame) []*frame {
	t := w.tab.tab
	add := func(f *frame) {
		if !slices.Contains(moving, f) {
			moving = append(moving, f)
		}
	}
	if t.main.navigation.inProgressLocked() || t.events.navigations > 0 && !t.main.navigation.loaded {
		add(t.main)
	}
	if popup := t.events.popup; popup != nil {
		add(popup.main)
	}
	for _, f := range t.frames {
		// A frame's first page is part of its parent's load, not of the action.
		if f.url != "" && f.navigation.inProgressLocked() && !slices.Contains(w.busy, f) {
			add(f)
		}
	}
	return moving
}

func (w *Watch) expectingLocked() bool {
	h := &w.tab.tab.events
	if h.download != nil {
		return !h.download.Ended
	}
	return h.popup == nil && time.Since(h.popupExpected) < startGrace || time.Since(h.downloadExpected) < startGrace
}

// refuseNavigationLocked records why the frame stays where it is.
func (f *frame) refuseNavigationLocked(refusal *wire.Error) {
	f.navigation.failure = refusal
	f.tab.events.refused = true
}
