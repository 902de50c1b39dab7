package sandbox

import (
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/policy"
)

// Workers of these types make their requests beside any tab's. Those of a
// dedicated worker are paused with its page's.
const (
	sharedWorker  = "shared_worker"
	serviceWorker = "service_worker"
)

// worker is our attachment to a shared or service worker of a space.
type worker struct {
	id            string
	space         *space
	browser       *browser
	interceptsAll bool
}

// attachWorkerLocked adopts a worker, which is paused until its requests can be.
func (b *browser) attachWorkerLocked(sp *space, id string) {
	w := &worker{id: id, space: sp, browser: b}
	if b.workers == nil {
		b.workers = map[string]*worker{}
	}
	b.workers[id] = w
	w.interceptLocked()
	b.conn.Send(id, runtime.CommandRunIfWaitingForDebugger, proto.Empty{})
}

// interceptLocked is on from the start, if for nothing, as a running worker heeds only a change of patterns.
func (w *worker) interceptLocked() *cdp.Pending {
	pattern := &fetch.RequestPattern{URLPattern: "*", ResourceType: network.ResourceTypeDocument}
	if w.interceptsAll = w.mustInterceptAllLocked(); w.interceptsAll {
		pattern.ResourceType = ""
	}
	return w.browser.conn.Send(w.id, fetch.CommandEnable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{pattern}})
}

func (w *worker) mustInterceptAllLocked() bool {
	return w.space.policy.Mode() == policy.ReadOnly || w.browser.isRemote()
}

func (sp *space) updateWorkersLocked() (updates []*cdp.Pending) {
	if sp.browser == nil {
		return nil
	}
	for _, w := range sp.browser.workers {
		if w.space == sp && w.interceptsAll != w.mustInterceptAllLocked() {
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
