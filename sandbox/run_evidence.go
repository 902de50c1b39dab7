package sandbox

import (
	"cmp"
	"context"
	"time"

	"run-browser/sandbox/internal/screencast"
)

// This file has what traces, HAR files and videos need. None of them may show a takeover or a sign-in.

// History returns the tab's console log and all of its requests, even those that the script has cleared. It waits for
// the end of a sign-in, and leaves out its requests.
func (t Tab) History(ctx context.Context) (console []ConsoleEntry, requests []NetworkEntry, err error) {
	waitErr := t.tab.space.await(ctx, func() bool {
		if err = t.checkReachableLocked(); err != nil || t.tab.space.exclusive.TakenLocked() {
			return err != nil
		}
		console, requests = t.tab.logs.History(t.tab.main.navigation.Loader)
		return true
	})
	return console, requests, cmp.Or(waitErr, err)
}

// DocumentOf returns the document that logged an entry. It reports false if that is gone, or if its objects may contain
// a password or belong to a site that the run has not borrowed.
func (t Tab) DocumentOf(entry ConsoleEntry) (Document, bool) {
	defer t.run.lock()()
	for _, f := range t.tab.frames {
		if world := f.world; f.document != nil && world.session != nil && world.session.id == entry.Origin.Session && world.id == entry.Origin.Context {
			return Document{Frame{t, f}, f.document}, !f.foreignToLoanLocked() && !t.tab.space.logins.knowsPasswordLocked(t.tab)
		}
	}
	return Document{}, false
}

// ShownTab returns the current tab of the space that the run leases. Unlike Tab, it never waits or starts a browser.
func (r *Run) ShownTab() (Tab, bool) {
	defer r.lock()()
	return r.shownTabLocked()
}

func (r *Run) shownTabLocked() (Tab, bool) {
	sp := r.leasedSpaceLocked()
	if sp == nil || sp.current == nil || sp.exclusive.TakenLocked() {
		return Tab{}, false
	}
	t := Tab{run: r, tab: sp.current}
	return t, t.checkUsableLocked() == nil
}

// Redactor returns a function that hides the run's secrets in text for a file. It first reads the newest cookies.
func (r *Run) Redactor(ctx context.Context) (func(string) string, error) {
	if sp := r.leasedSpaceWithLogins(); sp != nil {
		if err := sp.learnSecrets(ctx); err != nil {
			return nil, err
		}
	}
	return r.secretSets().Text, nil
}

// PrepareWrite applies the file rules to a path now, and returns a function that writes it without asking again. With
// replacing set, an existing file may be replaced even if run didn't write it.
func (r *Run) PrepareWrite(ctx context.Context, path string, replacing bool) (write func(context.Context, []byte) (string, error), err error) {
	change, err := r.folders().Plan(path)
	if change.Foreign = change.Foreign && !replacing; err == nil {
		err = r.Decide(ctx, r.Policy().FileWrite(change))
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, data []byte) (string, error) { return r.writeFile(ctx, path, data, true) }, nil
}

// RecordVideo passes the frames of the run's current tab to show, at most one in each interval, until stop is called.
func (r *Run) RecordVideo(interval time.Duration, show func(jpeg []byte)) (stop func()) {
	// scene changes with the tab, and after each sign-in. Its zero value stands for a time that may not be recorded.
	type scene struct {
		tab        *tab
		generation int
	}
	now := func() scene {
		defer r.lock()()
		if t, shown := r.shownTabLocked(); shown {
			return scene{t.tab, t.tab.space.exclusive.GenerationLocked()}
		}
		return scene{}
	}
	return screencast.Record(interval, now, func(s scene) (*View, error) { return r.sandbox.View(string(s.tab.id)) }, show)
}
