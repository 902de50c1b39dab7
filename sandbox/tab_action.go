package sandbox

import (
	"context"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
)

// loadEventTimeout is how long an action waits for the load event of a page that is already parsed, so that one slow
// image doesn't delay the script.
const loadEventTimeout = 2 * time.Second

// actionEvents is what a tab has done since the last Watch began.
type actionEvents struct {
	navigations int
	// abortedIn lists the sessions in which a navigation ended without a page.
	abortedIn []*session
	// refused is true if the policy stopped a navigation of the tab.
	refused  bool
	dialog   *Dialog
	popup    *tab
	download *download
	chooser  *Chooser
	drag     *input.DragData
	// reports are the messages of the helpers' page code.
	reports []string

	// These record when the page asked for a popup or a download that has not begun yet.
	popupExpected, downloadExpected time.Time
	popupURL                        string
}

func (t *tab) expectLocked(when *time.Time) {
	*when = time.Now()
	t.space.changed.BroadcastAfter(startGrace)
}

func (s *session) windowOpenedLocked(event page.EventWindowOpen) {
	s.tab.expectLocked(&s.tab.events.popupExpected)
	s.tab.events.popupURL = event.URL
}

// adoptPopupLocked links a tab that a page opened to its opener.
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

// Watch tracks the results of one action. A tab has one Watch at a time.
type Watch struct {
	tab Tab
	// busy lists the frames that were already navigating before the action.
	busy []*frame
	// loader identifies the page that the action began on.
	loader proto.LoaderID
	// progress is the progress of the action's requests when AwaitRequests last returned.
	progress int
	// pauses is the space's count of paused requests before the action.
	pauses int
}

// Watch starts to track an action, and forgets the tab's earlier events.
func (t Tab) Watch() *Watch {
	defer t.run.lock()()
	t.tab.events = actionEvents{}
	t.tab.space.downloads.BeginAction()
	w := &Watch{tab: t, pauses: t.tab.space.guard.paused.Count(), loader: t.tab.main.navigation.Loader}
	for _, f := range t.tab.frames {
		if f.navigation.InProgress() {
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
	// Navigating is true if the tab's page is being replaced, or was replaced and is not parsed yet.
	Navigating bool
	// NewPage is true if the tab's page has been replaced.
	NewPage bool
	// Dialog is true if a dialog has opened.
	Dialog bool
}

// Seen returns what has happened so far.
func (w *Watch) Seen() Seen {
	defer w.tab.run.lock()()
	return w.seenLocked()
}

func (w *Watch) seenLocked() Seen {
	t := w.tab.tab
	events := &t.events
	return Seen{
		Reports: slices.Clip(events.reports), Chooser: events.chooser, Drag: events.drag, Dialog: events.dialog != nil,
		NewPage:    t.main.navigation.Loader != w.loader,
		Navigating: t.main.navigation.Pending != "" || events.navigations > 0 && !t.main.navigation.Parsed,
	}
}

// Await waits until done returns true, and reports whether it did within the timeout. done must not call into the
// sandbox.
func (w *Watch) Await(ctx context.Context, timeout time.Duration, done func(Seen) bool) bool {
	met := false
	_, _ = w.tab.tab.space.awaitFor(ctx, timeout, func() bool {
		met = done(w.seenLocked())
		return met || w.tab.blockedLocked()
	})
	return met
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

// Lost is the error of Settle when the page crashed or the browser ended during an action. It is then unknown whether
// the action's requests left the browser.
type Lost struct{ error }

func (l Lost) Unwrap() error { return l.error }

// Settle waits up to timeout for the navigations, popup and download that the action started. It returns an error if a
// navigation failed.
func (w *Watch) Settle(ctx context.Context, timeout time.Duration) (Outcome, error) {
	t, sp := w.tab.tab, w.tab.tab.space
	events := &t.events
	var moving []*frame
	arrived := func(reached func(*navigation) bool) func() bool {
		return func() bool {
			moving = w.addMovingLocked(moving)
			return w.tab.blockedLocked() || sp.pausedSinceLocked(w.pauses) != nil || !w.expectingLocked() && !slices.ContainsFunc(moving, func(f *frame) bool {
				return f.tab.closed == nil && f.tab.dialog == nil && f.tab.frames[f.id] == f &&
					(f.navigation.InProgress() || !reached(&f.navigation))
			})
		}
	}
	inTime, err := sp.awaitFor(ctx, timeout, arrived(func(n *navigation) bool { return n.Parsed }))
	if inTime && err == nil {
		_, err = sp.awaitFor(ctx, loadEventTimeout, arrived(func(n *navigation) bool { return n.Loaded }))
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
	if refusal := sp.pausedSinceLocked(w.pauses); refusal != nil {
		return Outcome{}, refusal
	}
	if !inTime && timeout > 0 {
		sp.notifyLocked("timeout", "what the action started is still loading after %v", timeout)
	}
	outcome := Outcome{Dialog: events.dialog}
	if events.navigations > 0 {
		outcome.URL = t.main.url
	}
	failure := t.main.navigation.Failure
	if events.navigations == 0 && !events.refused {
		failure = nil
	}
	if events.popup != nil && events.popup.closed == nil && events.download == nil {
		outcome.Popup = &Popup{TargetID: string(events.popup.id), URL: events.popup.main.url}
	}
	if events.popup != nil && events.popup.events.refused {
		failure = events.popup.main.navigation.Failure
	}
	if events.download != nil && events.download.Failure == nil {
		outcome.Download = new(resultOf(events.download.Download))
	}
	if failure != nil {
		return outcome, failure
	}
	return outcome, nil
}

// noteAbortedLocked remembers the session if the frame was navigating. Call it before the navigation is cleared.
func (s *session) noteAbortedLocked(f *frame) {
	if events := &s.tab.events; f.navigation.InProgress() && !slices.Contains(events.abortedIn, s) {
		events.abortedIn = append(events.abortedIn, s)
	}
}

// rendererDied reports whether a navigation ended because its renderer crashed. The browser first reports the end,
// exactly as for a 204 response, so only a round trip can distinguish the two.
func (w *Watch) rendererDied(ctx context.Context) bool {
	unlock := w.tab.run.lock()
	events := w.tab.tab.events
	unlock()
	if events.navigations > 0 || events.abortedIn == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, loadEventTimeout)
	defer cancel()
	for _, s := range events.abortedIn {
		_ = w.tab.send(ctx, s, byHelper, page.CommandGetFrameTree, nil).Wait(ctx, nil)
	}
	defer w.tab.run.lock()()
	return slices.ContainsFunc(events.abortedIn, func(s *session) bool { return s.root.crashed })
}

// addMovingLocked adds the frames that the action has caused to navigate.
func (w *Watch) addMovingLocked(moving []*frame) []*frame {
	t := w.tab.tab
	add := func(f *frame) {
		if !slices.Contains(moving, f) {
			moving = append(moving, f)
		}
	}
	if t.main.navigation.InProgress() || t.events.navigations > 0 && !t.main.navigation.Loaded {
		add(t.main)
	}
	if popup := t.events.popup; popup != nil {
		add(popup.main)
	}
	for _, f := range t.frames {
		// A frame's first page is part of its parent's load, not of the action.
		if f.url != "" && f.navigation.InProgress() && !slices.Contains(w.busy, f) {
			add(f)
		}
	}
	return moving
}

func (w *Watch) expectingLocked() bool {
	events := &w.tab.tab.events
	if events.download != nil {
		return !events.download.Ended
	}
	return events.popup == nil && time.Since(events.popupExpected) < startGrace || time.Since(events.downloadExpected) < startGrace
}

// refuseNavigationLocked records why the frame's navigation was refused.
func (f *frame) refuseNavigationLocked(refusal *wire.Error) {
	f.navigation.Failure = refusal
	f.tab.events.refused = true
}
