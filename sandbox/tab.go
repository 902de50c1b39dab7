package sandbox

import (
	"context"
	"slices"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/emulate"
	"run-browser/sandbox/internal/targets"
	"run-browser/sandbox/internal/weburl"
)

const (
	maxTabs = 50
	// maxAllTabs limits the tabs of all spaces together. It never denies a space its first tab.
	maxAllTabs = 200
	blankURL   = targets.BlankURL
)

type tab struct {
	id       target.ID
	space    *space
	main     *frame
	frames   map[proto.FrameID]*frame
	sessions []*session
	// closed, if set, is the reason that the tab is gone.
	closed error
	// closedByScript is true if a script closed the tab.
	closedByScript bool
	// unused is true if we opened the tab blank and nothing has been loaded in it.
	unused bool
	// loan is set for a tab borrowed from the user, and for the tabs that it opens.
	loan *tabLoan
	// stub is true if we answer the tab's requests ourselves, with empty pages.
	stub bool
	// unconfirmed is true if an action's effect is unknown and the script has not read the page since.
	unconfirmed bool
	// intercepted is true once the tab's own session has paused one of its navigations.
	intercepted bool
	// interruptedAt is when the page last started a navigation or crashed. Either one aborts a navigation of ours.
	interruptedAt time.Time
	// superseded is the loader of the last navigation that had not committed when another one began.
	superseded proto.LoaderID
	// navigateCalls counts the navigations that scripts have started.
	navigateCalls int
	// scriptsEachPage is true if a script's code runs in every page that the tab loads.
	scriptsEachPage bool
	// addedScripts has the identifiers of those scripts.
	addedScripts emulate.Scripts
	fetches      []*pageFetch

	dialog *Dialog
	// blocked is closed when a dialog opens that needs an answer.
	blocked   chan struct{}
	emulation Emulation
	emulated  bool
	// zone is the network zone of the page, and pendingZone is the highest zone that its navigation has visited so far.
	zone, pendingZone weburl.Zone
	grants            approval.TabGrants
	risk              riskState
	events            actionEvents
	logs              logs
	live              liveView
	inputs            inputQueue
}

func (sp *space) addTabLocked(s *session, info *target.Info) {
	t := &tab{
		id: info.TargetID, space: sp, frames: map[proto.FrameID]*frame{},
		blocked: make(chan struct{}), emulation: sp.emulation,
	}
	if t.loan = s.browser.loanForLocked(info); t.loan != nil {
		t.emulation = Emulation{}
	}
	t.main = t.ensureFrameLocked(proto.FrameID(info.TargetID), nil)
	t.main.url = blankURL
	t.main.navigation.Parsed, t.main.navigation.Loaded = true, true
	s.tab, s.root = t, t.main
	if info.OpenerID != "" || sp.opening == 0 {
		sp.adoptPopupLocked(t, info.OpenerID)
	}
	sp.tabs = append(sp.tabs, t)
	if sp.current == nil {
		sp.current = t
	}
}

func (t *tab) closeLocked(cause error) {
	t.dropPausedLocked("its tab was closed or given back")
	defer t.leaveLoanLocked()()
	t.closed = cause
	for _, s := range slices.Clone(t.sessions) {
		s.endLocked(cause)
	}
	sp := t.space
	sp.tabs = without(sp.tabs, t)
	sp.recent = without(sp.recent, t)
	defer sp.saveIfChangedLocked()
	if sp.current != t {
		return
	}
	sp.current = nil
	for _, others := range [][]*tab{sp.tabs, sp.recent} {
		if len(others) > 0 {
			sp.current = others[len(others)-1]
		}
	}
}

func tabClosed(t *tab) error {
	return wire.Errorf(wire.NotFound, "tab %s is closed", t.id).WithHint("See listTabs().")
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

// Tab is a run's handle on a tab. It works while the run has the lease of the tab's space.
type Tab struct {
	run *Run
	tab *tab
}

// TabInfo describes a tab to a script.
type TabInfo struct {
	TargetID string `json:"targetId"`
	Title    string `json:"title"`
	URL      string `json:"url"`
	Active   bool   `json:"active"`
	Index    int    `json:"index"`
}

// Tabs returns the tabs of the run's space, oldest first.
func (r *Run) Tabs(ctx context.Context) ([]Tab, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return nil, err
	}
	defer r.lock()()
	tabs := make([]Tab, len(sp.tabs))
	for i, t := range sp.tabs {
		tabs[i] = Tab{r, t}
	}
	return tabs, nil
}

// Tab returns the space's tab with that id, or its current tab if id is "".
func (r *Run) Tab(ctx context.Context, id string) (Tab, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return Tab{}, err
	}
	defer r.lock()()
	if id == "" && sp.current != nil {
		return Tab{r, sp.current}, nil
	}
	var ids []string
	for _, t := range sp.tabs {
		if string(t.id) == id {
			return Tab{r, t}, nil
		}
		ids = append(ids, string(t.id))
	}
	if len(ids) == 0 {
		return Tab{}, wire.Errorf(wire.NotFound, "space %q has no tab", sp.name).
			WithHint("Open one with openOrReuseTab(url), or choose the space that has it with useOrCreateTaskSpace(name).")
	}
	return Tab{}, wire.Errorf(wire.NotFound, "space %q has no tab %q", sp.name, plain.Line(id, 40)).
		WithHint("Its tabs: %s.", plain.Line(strings.Join(ids, ", "), 300))
}

// NewTab returns a blank tab that nothing has been loaded in, and makes it current.
func (r *Run) NewTab(ctx context.Context) (Tab, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return Tab{}, err
	}
	b, contextID, err := r.browserContext(ctx, sp)
	if err != nil {
		return Tab{}, err
	}
	unlock := r.lock()
	if t := sp.current; t != nil && t.unused {
		t.unused = false
		unlock()
		return Tab{r, t}, nil
	}
	if err := sp.checkTabLimitLocked(sp.opening); err != nil {
		unlock()
		return Tab{}, err
	}
	sp.opening++
	unlock()

	// The tab is counted as opening until the browser answers, even if the caller stops waiting before that.
	var created target.CreateTargetResult
	answered := make(chan error, 1)
	go func() {
		var err error
		created, err = r.createTab(ctx, sp, b, contextID)
		defer r.lock()()
		sp.opening--
		answered <- err
	}()
	select {
	case err = <-answered:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		return Tab{}, err
	}
	var t *tab
	arrivedLocked := func() bool { t = sp.tabLocked(created.TargetID); return t != nil || sp.browser != b }
	if promptly, _ := sp.awaitFor(ctx, time.Second, arrivedLocked); !promptly {
		if err := targets.CheckAttachable(ctx, b.session(), created.TargetID); err != nil {
			return Tab{}, err
		}
	}
	if err := sp.await(ctx, arrivedLocked); err != nil {
		return Tab{}, err
	}
	if t == nil {
		return Tab{}, cdp.BrowserLost()
	}
	handle := Tab{r, t}
	handle.Activate()
	return handle, cdp.Translate(handle.session().awaitSetUp(ctx))
}

// checkTabLimitLocked returns an error if the space may not have another tab besides those that are opening.
func (sp *space) checkTabLimitLocked(opening int) *wire.Error {
	own, all := len(sp.tabs)+opening, opening
	for _, other := range sp.sandbox.spaces {
		all += len(other.tabs)
	}
	const hint = "Use closeTab(), or gotoAndWait(url) in a tab that is open."
	switch {
	case own >= maxTabs:
		return wire.Errorf(wire.Limit, "a space can have at most %d tabs", maxTabs).WithHint(hint)
	case own > 0 && all >= maxAllTabs:
		return wire.Errorf(wire.Limit, "all spaces together can have at most %d tabs", maxAllTabs).WithHint(hint)
	}
	return nil
}

// TabOrBlank is like Tab, but opens a blank tab if the space has none.
func (r *Run) TabOrBlank(ctx context.Context, id string) (Tab, error) {
	if err := r.opening.Acquire(ctx); err != nil {
		return Tab{}, err
	}
	defer r.opening.Release()
	t, err := r.Tab(ctx, id)
	if id != "" || !wire.HasCode(err, wire.NotFound) {
		return t, err
	}
	if t, err = r.NewTab(ctx); err == nil {
		defer r.lock()()
		t.tab.unused = true
	}
	return t, err
}

func (sp *space) tabLocked(id target.ID) *tab {
	for _, t := range sp.tabs {
		if t.id == id {
			return t
		}
	}
	return nil
}

func (t Tab) session() *session {
	defer t.run.lock()()
	return t.tab.main.session
}

// ID returns the tab's target id.
func (t Tab) ID() string { return string(t.tab.id) }

// URL returns the address of the tab's page.
func (t Tab) URL() string {
	defer t.run.lock()()
	return t.tab.main.url
}

// Info describes the tab. It doesn't ask the page, so a dialog can't block it.
func (t Tab) Info(ctx context.Context) (TabInfo, error) {
	found, err := browserCall(ctx, t.session().browser, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: t.tab.id})
	defer t.run.lock()()
	if t.tab.closed != nil {
		return TabInfo{}, t.tab.closed
	}
	if err != nil {
		return TabInfo{}, err
	}
	sp := t.tab.space
	return TabInfo{
		TargetID: t.ID(), Title: plain.Line(found.TargetInfo.Title, 300), URL: t.tab.main.url,
		Active: sp.current == t.tab, Index: slices.Index(sp.tabs, t.tab),
	}, nil
}

// Activate makes the tab its space's current one.
func (t Tab) Activate() {
	defer t.run.lock()()
	if sp := t.tab.space; t.tab.closed == nil {
		sp.current = t.tab
		sp.recent = append(without(sp.recent, t.tab), t.tab)
		sp.saveIfChangedLocked()
	}
}

// Close closes the tab, and returns when it is gone. A borrowed tab is given back instead.
func (t Tab) Close(ctx context.Context) error {
	unlock := t.run.lock()
	err := t.checkReachableLocked()
	if t.tab.closedByScript = err == nil; err == nil {
		t.tab.dropPausedLocked("its tab was closed")
	}
	unlock()
	if err != nil {
		return err
	}
	if loan := t.tab.loan; loan != nil && loan.isOf(t.tab) {
		t.run.Notify("tab", "%s is the user's, so it was given back and stays open", t.ID())
		_, err := t.run.ReturnTab(ctx, t.ID())
		return err
	}
	t.session().browser.closeTarget(t.tab.id)
	closed, err := t.tab.space.awaitFor(ctx, targets.CloseTimeout, func() bool { return t.tab.closed != nil })
	if err == nil && !closed {
		return wire.Errorf(wire.Timeout, "tab %s did not close within %v", t.ID(), targets.CloseTimeout).WithHint("Continue in another tab, or complete the space.")
	}
	return err
}

// closeTarget starts to close a target, and returns at once.
func (b *browser) closeTarget(id target.ID) { targets.CloseThen(b.session(), id, func() {}) }

// Unconfirmed reports whether an action's effect is unknown and the script has not read the page since.
func (t Tab) Unconfirmed() bool {
	defer t.run.lock()()
	return t.tab.unconfirmed
}

// SetUnconfirmed records that an effect is unknown, or that the script has read the page again.
func (t Tab) SetUnconfirmed(unconfirmed bool) {
	defer t.run.lock()()
	t.tab.unconfirmed = unconfirmed
}

// Changed returns a channel that is closed at the next event in the tab's space.
func (t Tab) Changed() <-chan struct{} {
	defer t.run.lock()()
	return t.tab.space.changed.NextLocked()
}
