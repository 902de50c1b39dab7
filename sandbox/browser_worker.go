package sandbox

import (
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/policy"
)

// worker is a CDP session on a shared worker or service worker of a space.
type worker struct {
	id           string
	space        *space
	browser      *browser
	interception interception
}

// attachWorkerLocked adopts a worker, and resumes it once its requests are intercepted.
func (b *browser) attachWorkerLocked(sp *space, id string) {
	w := &worker{id: id, space: sp, browser: b}
	if b.workers == nil {
		b.workers = map[string]*worker{}
	}
	b.workers[id] = w
	w.interceptLocked()
	b.conn.Send(id, runtime.CommandRunIfWaitingForDebugger, proto.Empty{})
}

// interceptLocked enables interception even when nothing needs it yet, because a running worker notices only a change
// of patterns.
func (w *worker) interceptLocked() *cdp.Pending {
	w.interception = w.wantedInterceptionLocked()
	return w.browser.conn.Send(w.id, fetch.CommandEnable, fetch.EnableParams{Patterns: w.interception.patterns()})
}

func (w *worker) wantedInterceptionLocked() interception {
	sp := w.space
	return sp.interceptionLocked(sp.changesRequestsLocked() || sp.emulation.Offline || sp.policy.Mode() == policy.ReadOnly || w.browser.isRemote())
}

func (sp *space) updateWorkersLocked() (updates []*cdp.Pending) {
	if sp.browser == nil {
		return nil
	}
	for _, w := range sp.browser.workers {
		if w.space == sp && w.interception != w.wantedInterceptionLocked() {
			updates = append(updates, w.interceptLocked())
		}
	}
	return updates
}

func (w *worker) handleLocked(event cdp.Event) {
	if event.Method == "Inspector.targetReloadedAfterCrash" {
		// A service worker that restarts waits for the debugger again.
		w.browser.conn.Send(w.id, runtime.CommandRunIfWaitingForDebugger, proto.Empty{})
	}
}

func (b *browser) workerDetachedLocked(event target.EventDetachedFromTarget) {
	if id := string(event.SessionID); b.workers[id] != nil {
		delete(b.workers, id)
		b.conn.Fail(id, ErrInterrupted)
	}
}
