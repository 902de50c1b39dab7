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

// loadPatience is how long an action waits for the load event of a page that
// is already parsed, so that one slow picture doesn't hold up the script.
const loadPatience = 2 * time.Second

// happenings is what a tab has done since the last Watch began.
type happenings struct {
	navigations int
	// cutShort holds the sessions in which a navigation ended without a page.
	cutShort []*session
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

func (t *tab) expect(when *time.Time) {
	*when = time.Now()
	t.space.announceAfter(startGrace)
}

func (s *session) windowOpened(event page.EventWindowOpen) {
	s.tab.expect(&s.tab.happened.popupExpected)
	s.tab.happened.popupURL = event.URL
}

// adoptPopup ties a tab that a page opened to its opener.
func (sp *space) adoptPopup(popup *tab, openerID target.ID) {
	opener := sp.tab(openerID)
	for _, t := range sp.tabs {
		if opener == nil && time.Since(t.happened.popupExpected) < startGrace {
			opener = t
		}
	}
	url := ""
	if opener != nil {
		url, popup.place = opener.happened.popupURL, opener.place
		opener.happened.popup, opener.happened.popupURL = popup, ""
		sp.confined().adopt(popup, opener)
	}
	if url != blankURL {
		popup.main.expectNavigation()
	}
	sp.notify("popup", "tab %s opened %s; switchTab(id) goes there", popup.id, sp.shownURL(url))
}

func (s *session) reported(event runtime.EventBindingCalled) {
	const maxReports = 10_000
	if event.Name != reportBinding || len(s.tab.happened.reports) >= maxReports {
		return
	}
	if s.tab.isolatedContext(s, event.ExecutionContextID) && !s.tab.personReported(event.Payload) {
		s.tab.happened.reports = append(s.tab.happened.reports, event.Payload)
	}
}

func (t *tab) isolatedContext(s *session, id runtime.ExecutionContextID) bool {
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

func (s *session) chooserOpened(event page.EventFileChooserOpened) {
	s.tab.happened.chooser = &Chooser{event}
}

func (s *session) dragIntercepted(event input.EventDragIntercepted) { s.tab.happened.drag = event.Data }

// Watch follows what comes of one action. A tab has one at a time.
type Watch struct {
	tab Tab
	// busy holds the frames that were navigating before the action.
	busy []*frame
}

// Watch forgets what the tab has done so far.
func (t Tab) Watch() *Watch {
	defer t.run.lock()()
	t.tab.happened = happenings{}
	t.tab.space.downloads.mark()
	w := &Watch{tab: t}
	for _, f := range t.tab.frames {
		if f.navigation.underWay() {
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
	return w.seen()
}

func (w *Watch) seen() Seen {
	t := w.tab.tab
	h := &t.happened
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
		held = done(w.seen())
		return held || w.tab.stuck()
	})
	return held
}

// ExpectDownload makes Settle wait for a download that the page has asked for.
func (w *Watch) ExpectDownload() {
	defer w.tab.run.lock()()
	w.tab.tab.expect(&w.tab.tab.happened.downloadExpected)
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
	h := &t.happened
	var moving []*frame
	arrived := func(reached func(*navigation) bool) func() bool {
		return func() bool {
			moving = w.addMoving(moving)
			return w.tab.stuck() || !w.expecting() && !slices.ContainsFunc(moving, func(f *frame) bool {
				return f.tab.closed == nil && f.tab.dialog == nil && f.tab.frames[f.id] == f &&
					(f.navigation.underWay() || !reached(&f.navigation))
			})
		}
	}
	inTime, err := sp.awaitFor(ctx, timeout, arrived(func(n *navigation) bool { return n.parsed }))
	if inTime && err == nil {
		_, err = sp.awaitFor(ctx, loadPatience, arrived(func(n *navigation) bool { return n.loaded }))
	}
	if err != nil {
		return Outcome{}, err
	}

	died := w.diedOnTheWay(ctx)

	defer w.tab.run.lock()()
	if t.main.crashed || died {
		return Outcome{}, Lost{errCrashed()}
	}
	if wire.HasCode(t.closed, wire.BrowserUnavailable) {
		return Outcome{}, Lost{t.closed}
	}
	if !inTime {
		sp.notify("timeout", "what the action began is still loading after %v", timeout)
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
	if h.popup != nil && h.popup.happened.refused {
		failure = h.popup.main.navigation.failure
	}
	if h.download != nil && h.download.failure == nil {
		outcome.Download = &h.download.Download
	}
	if failure != nil {
		return outcome, failure
	}
	return outcome, nil
}

// noteCutShort comes before a frame's navigation is dropped.
func (s *session) noteCutShort(f *frame) {
	if h := &s.tab.happened; f.navigation.underWay() && !slices.Contains(h.cutShort, s) {
		h.cutShort = append(h.cutShort, s)
	}
}

// diedOnTheWay reports whether a navigation ended because its renderer did. The
// browser tells of the end first, as for a 204, so only a round trip can tell them apart.
func (w *Watch) diedOnTheWay(ctx context.Context) bool {
	unlock := w.tab.run.lock()
	h := w.tab.tab.happened
	unlock()
	if h.navigations > 0 || h.cutShort == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	for _, s := range h.cutShort {
		_ = w.tab.send(ctx, s, byHelper, page.CommandGetFrameTree, nil).Wait(ctx, nil)
	}
	defer w.tab.run.lock()()
	return slices.ContainsFunc(h.cutShort, func(s *session) bool { return s.root.crashed })
}

// addMoving adds the frames that the action has set in motion.
func (w *Watch) addMoving(moving []*frame) []*frame {
	t := w.tab.tab
	add := func(f *frame) {
		if !slices.Contains(moving, f) {
			moving = append(moving, f)
		}
	}
	if t.main.navigation.underWay() || t.happened.navigations > 0 && !t.main.navigation.loaded {
		add(t.main)
	}
	if popup := t.happened.popup; popup != nil {
		add(popup.main)
	}
	for _, f := range t.frames {
		// A frame's first page is part of its parent's load, not of the action.
		if f.url != "" && f.navigation.underWay() && !slices.Contains(w.busy, f) {
			add(f)
		}
	}
	return moving
}

func (w *Watch) expecting() bool {
	h := &w.tab.tab.happened
	if h.download != nil {
		return !h.download.ended
	}
	return h.popup == nil && time.Since(h.popupExpected) < startGrace || time.Since(h.downloadExpected) < startGrace
}

// refuseNavigation records why the frame stays where it is.
func (f *frame) refuseNavigation(refusal *wire.Error) {
	f.navigation.failure = refusal
	f.tab.happened.refused = true
}
