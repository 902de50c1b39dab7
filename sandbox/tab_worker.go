package sandbox

import (
	"strings"

	"github.com/chromedp/cdproto/network"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/targets"
)

// targetAttachedLocked adopts a new target. A dedicated worker first has its Network events enabled, so that an action
// can follow the requests that it sends for the page.
func (b *browser) targetAttachedLocked(event cdp.Event) {
	if parent := b.sessions[event.Session]; parent != nil && cdp.Field(event.Params, "targetInfo", "type") == targets.DedicatedWorker {
		id := cdp.Field(event.Params, "sessionId")
		if b.pageWorkers == nil {
			b.pageWorkers = map[string]*session{}
		}
		b.pageWorkers[id] = parent
		// No body is ever read from this session, so the browser needn't keep any.
		const smallest = int64(1)
		b.conn.Send(id, network.CommandEnable, network.EnableParams{MaxTotalBufferSize: new(smallest), MaxPostDataSize: new(smallest)})
	}
	on((*browser).attachedLocked)(b, event)
}

// workerEventLocked handles an event of a dedicated worker that the session's page has started.
func (s *session) workerEventLocked(event cdp.Event) {
	var params networkEvent
	if strings.HasPrefix(event.Method, "Network.") && cdp.Unmarshal(event.Params, &params) == nil {
		s.tab.logs.WorkerEvent(event.Session, event.Method, params)
		s.tab.space.broadcastLocked()
	}
}

// forgetPageWorkersLocked forgets the dedicated worker of a session that has ended, or all those that it has started.
func (b *browser) forgetPageWorkersLocked(ended string) {
	for id, parent := range b.pageWorkers {
		if id == ended || parent.id == ended {
			delete(b.pageWorkers, id)
			parent.tab.logs.WorkerEnded(id)
			parent.tab.space.broadcastLocked()
		}
	}
}
