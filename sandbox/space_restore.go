package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"

	"run-browser/internal/config"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/spacestore"
)

// reopenTimeout is how long a run waits for the pages of a space that is being restored.
const reopenTimeout = 30 * time.Second

// loss records what a space had when its browser or its daemon ended.
type loss struct {
	spacestore.Loss
	// runAtLoss is the run that was using the space then. It must not continue in reloaded pages as if nothing had
	// happened.
	runAtLoss *Run
	// reopening is true while the tabs are being reopened.
	reopening bool
}

// quitTime is how long a quitting browser may take from closing its first tab until it exits.
const quitTime = 3 * time.Second

// noteClosingLocked remembers the open tabs before one is removed, because the browser may turn out to be quitting.
func (t *tab) noteClosingLocked() {
	switch saved := &t.space.saved; {
	case t.closedByScript || t.stub:
		saved.closingBegan = time.Time{}
	case time.Since(saved.closingBegan) >= quitTime:
		saved.beforeClosing, saved.closingBegan = t.space.savedTabsLocked(nil), time.Now()
	}
}

// noteLossLocked records what to restore. Call it before the space's context is dropped with its browser.
func (sp *space) noteLossLocked() {
	lost := &loss{Loss: spacestore.Loss{Cause: "the browser ended", Tabs: sp.savedTabsLocked(nil), Logins: sp.logins.Sites()}, runAtLoss: sp.leaseholder}
	if time.Since(sp.saved.closingBegan) < quitTime {
		lost.Tabs, sp.saved.closingBegan = sp.saved.beforeClosing, time.Time{}
	}
	if sp.lost != nil {
		lost.Logins = append(lost.Logins, sp.lost.Logins...)
	}
	sp.lost = lost
	sp.saveIfChangedLocked()
}

// detectBrowserLoss checks that the browser is alive when a run gets the space. A browser that was just killed may keep
// its pipe open for a moment, and the new run should not fail because of that.
func (sp *space) detectBrowserLoss(ctx context.Context) {
	const maxWait = time.Second
	unlock := sp.sandbox.lock()
	b := sp.browser
	unlock()
	if b == nil || b.process == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if errors.Is(b.conn.Send("", protobrowser.CommandGetVersion, nil).Wait(ctx, nil), cdp.ErrClosed) {
		_ = sp.await(ctx, func() bool {
			if sp.lost != nil {
				sp.lost.runAtLoss = nil
			}
			return sp.browser != b
		})
	}
}

// restore reopens the lost tabs of the run's space, with GET requests and under the run's rules.
func (r *Run) restore(ctx context.Context, sp *space) error {
	var lost *loss
	err := sp.await(ctx, func() bool {
		if lost = sp.lost; lost == nil || lost.runAtLoss == r || sp.exclusive.BelongsTo(ctx) {
			lost = nil
			return true
		}
		free := !lost.reopening
		lost.reopening = true
		return free
	})
	if err != nil || lost == nil {
		return err
	}
	err = r.observerRun(sp).reopenLost(ctx, sp, lost)
	defer r.lock()()
	lost.reopening = false
	if err == nil && sp.lost == lost {
		sp.lost = nil
		lost.Logins = slices.DeleteFunc(lost.Logins, func(site string) bool { return sp.logins.Of(site) != nil })
		sp.notifyLocked("restored", "%s", lost.Explain(sp.name))
		if sp.takeover != nil {
			sp.arrangeWindowLocked(false)
		}
	}
	sp.saveIfChangedLocked()
	sp.broadcastLocked()
	return err
}

// reopenLost removes each tab from the list once it has been tried, so that an interrupted restore can continue later.
func (r *Run) reopenLost(ctx context.Context, sp *space, lost *loss) error {
	if len(lost.Tabs) == 0 {
		return nil
	}
	if _, _, err := r.browserContext(ctx, sp); err != nil {
		return err
	}
	loading, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	var current Tab
	for len(lost.Tabs) > 0 {
		saved := lost.Tabs[0]
		t, err := r.reopenTab(loading, sp, tabToReopen{url: saved.URL})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil && saved.Current {
			current = t
		}
		unlock := r.lock()
		lost.Tried(err)
		unlock()
	}
	if current.tab != nil {
		current.Activate()
	}
	return nil
}

// reopenForUserLocked restores the tabs in the background when the user takes a space, because no run can do it then.
func (sp *space) reopenForUserLocked() {
	s := sp.sandbox
	if sp.lost == nil || s.closed {
		return
	}
	s.background.Go(func() {
		loaded, err := config.Load(s.options.Home, s.toolNames)
		if err != nil {
			return
		}
		r := s.newRun(RunOptions{Env: s.options.Env}, loaded).observerRun(sp)
		unlock := s.lock()
		sp.policy, sp.requester = r.policyInLocked(sp), r.requesterLocked(sp)
		unlock()
		ctx, cancel := context.WithTimeout(context.Background(), chrome.LaunchTimeout)
		defer cancel()
		// Tabs that are not restored now are tried again when the space is next used.
		_ = r.restore(ctx, sp)
	})
}
