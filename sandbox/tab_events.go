package sandbox

import (
	"encoding/json"

	"run-browser/sandbox/internal/cdprules"
)

// Event is a CDP event as a script sees it.
type Event struct {
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

// DrainEvents returns the tab's newest events since the last call.
func (t Tab) DrainEvents() []Event {
	unlock := t.run.lock()
	kept := t.tab.logs.TakeEvents()
	unlock()
	events := make([]Event, 0, len(kept))
	for _, event := range kept {
		if params, err := cdprules.StripAuthHeaders(event.Params); err == nil && len(params) > 0 {
			events = append(events, Event{event.Method, params})
		}
	}
	return events
}
