package sandbox

import (
	"context"
	"time"

	"run-browser/sandbox/internal/tablog"
)

// BeginInput starts to follow the tab's requests and uncaught errors, and forgets those that came earlier.
func (w *Watch) BeginInput() {
	defer w.tab.run.lock()()
	w.tab.tab.logs.BeginAction()
	w.progress = 0
}

// AwaitBodies makes AwaitRequests wait for the end of a body of unknown length, unless its type is that of a stream.
func (w *Watch) AwaitBodies() {
	defer w.tab.run.lock()()
	w.tab.tab.logs.AwaitBodies()
}

// AwaitRequests waits until the requests that the input caused have ended. If none has started or ended since the last
// call, it first waits up to timers for that, and it reports whether it happened. A navigation or a dialog ends the
// wait, as does the deadline.
func (w *Watch) AwaitRequests(ctx context.Context, timers time.Duration, deadline time.Time) (progressed bool, err error) {
	t := w.tab.tab
	unlock := w.tab.run.lock()
	t.logs.EndInput(timers)
	unlock()
	interruptedLocked := func() bool {
		return w.tab.blockedLocked() || t.main.navigation.InProgress() || w.seenLocked().NewPage || t.space.pausedSinceLocked(w.pauses) != nil
	}
	var scheduled time.Time
	idleLocked := func() bool {
		busy, recheck := t.logs.ActionBusy()
		if !recheck.IsZero() && !recheck.Equal(scheduled) {
			scheduled = recheck
			t.space.changed.BroadcastAfter(time.Until(recheck))
		}
		return !busy
	}
	_, err = t.space.awaitFor(ctx, min(timers, time.Until(deadline)), func() bool { return interruptedLocked() || t.logs.ActionProgress() != w.progress })
	if err == nil {
		_, err = t.space.awaitFor(ctx, time.Until(deadline), func() bool { return interruptedLocked() || idleLocked() })
	}
	defer w.tab.run.lock()()
	progressed, w.progress = t.logs.ActionProgress() != w.progress, t.logs.ActionProgress()
	return progressed, err
}

// Moving reports whether the tab's page is about to be replaced, or is being replaced.
func (w *Watch) Moving() bool {
	defer w.tab.run.lock()()
	return w.tab.tab.main.navigation.InProgress()
}

// End stops following requests and errors, and returns what became of them. Its text is neither cleaned nor redacted.
func (w *Watch) End() tablog.Report {
	defer w.tab.run.lock()()
	return w.tab.tab.logs.EndAction()
}
