package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"

	"run-browser/internal/config"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/spacestore"
	"run-browser/sandbox/policy"
)

// reopenTimeout is how long a run waits for the pages of a space that comes back.
const reopenTimeout = 30 * time.Second

// loss is what a space had when its browser or its daemon went.
type loss struct {
	cause  string
	tabs   []spacestore.Tab
	logins []string
	// runAtLoss is the run that held the space then. It must not go on in fresh pages as if they were its own.
	runAtLoss *Run
	// reopening says that the tabs are being opened again.
	reopening bool
	opened    int
	failed    []string
}

func canReopen(address string) bool {
	const maxLength = 8 << 10
	scheme, _, _ := strings.Cut(address, ":")
	return (scheme == "http" || scheme == "https" || scheme == "file") && len(address) <= maxLength
}

// quitTime is how long a browser that quits may take from closing its first tab to its own end.
const quitTime = 3 * time.Second

// noteClosingLocked comes before a tab is forgotten, as its closing may prove to be the browser's quitting.
func (t *tab) noteClosingLocked() {
	switch saved := &t.space.saved; {
	case t.closedByScript || t.stub:
		saved.closingBegan = time.Time{}
	case time.Since(saved.closingBegan) >= quitTime:
		saved.beforeClosing, saved.closingBegan = t.space.savedTabsLocked(nil), time.Now()
	}
}

// noteLossLocked comes before a space's context is dropped with its browser.
func (sp *space) noteLossLocked() {
	lost := &loss{cause: "the browser ended", tabs: sp.savedTabsLocked(nil), logins: sp.logins.Sites(), runAtLoss: sp.lessee}
	if time.Since(sp.saved.closingBegan) < quitTime {
		lost.tabs, sp.saved.closingBegan = sp.saved.beforeClosing, time.Time{}
	}
	if sp.lost != nil {
		lost.logins = append(lost.logins, sp.lost.logins...)
	}
	sp.lost = lost
}

// detectBrowserLoss comes when a run gets the space. A browser that has just been
// killed may keep its pipe for a moment, and that run is not to fail for it.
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

// restore brings back the tabs of a space that the run holds, by GET and under the run's rules.
func (r *Run) restore(ctx context.Context, sp *space) error {
	var lost *loss
	err := sp.await(ctx, func() bool {
		if lost = sp.lost; lost == nil || lost.runAtLoss == r || sp.isExclusiveTo(ctx) {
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
		sp.notifyLocked("restored", "%s", lost.explain(sp.name))
		if sp.takeover != nil {
			sp.arrangeWindowLocked(false)
		}
	}
	sp.broadcastLocked()
	return err
}

// reopenLost takes each tab off the list once it has been tried, so that an interrupted restore can go on later.
func (r *Run) reopenLost(ctx context.Context, sp *space, lost *loss) error {
	if len(lost.tabs) == 0 {
		return nil
	}
	if _, _, err := r.browserContext(ctx, sp); err != nil {
		return err
	}
	loading, cancel := context.WithTimeout(ctx, reopenTimeout)
	defer cancel()
	var current Tab
	for len(lost.tabs) > 0 {
		former := lost.tabs[0]
		t, err := r.reopenTab(loading, sp, tabToReopen{url: former.URL})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			lost.failed = append(lost.failed, fmt.Sprintf("%s (%s)", policy.Origin(former.URL), wire.AsError(err, wire.Timeout).Code))
		} else if lost.opened++; former.Current {
			current = t
		}
		unlock := r.lock()
		lost.tabs = lost.tabs[1:]
		unlock()
	}
	if current.tab != nil {
		current.Activate()
	}
	return nil
}

func (l *loss) explain(name string) string {
	text := fmt.Sprintf("%s; space %q is back with %d of its tabs loaded afresh. Lost: cookies, storage, form input, history, tab ids and refs", l.cause, name, l.opened)
	if len(l.logins) > 0 {
		text += "; its logins (" + strings.Join(l.logins, ", ") + ")"
	}
	if len(l.failed) > 0 {
		text += "; the pages of " + plain.Line(strings.Join(l.failed, ", "), 200)
	}
	return text
}

// reopenForUserLocked brings back the tabs of a space that a person takes, as no run can. It returns at once.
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
		ctx, cancel := context.WithTimeout(context.Background(), launchTimeout)
		defer cancel()
		// What doesn't come back now is tried again at the space's next use.
		_ = r.restore(ctx, sp)
	})
}
