// Package tablog keeps a tab's console messages, requests and CDP events. A page decides how many there are and how
// large, so each log keeps only its newest entries and shortens their text.
package tablog

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"run-browser/sandbox/internal/cdp"
)

const (
	maxEntries    = 1000
	maxText       = 2000
	maxEventBytes = 2 << 20
)

// Log is the three logs of one tab. The zero value is empty and ready to use. It has no lock of its own.
type Log struct {
	console []ConsoleEntry

	network []*NetworkEntry
	// byID has the latest hop of each request, and inFlight those that keep the network from being idle.
	byID, inFlight map[string]*NetworkEntry
	lastActivity   time.Time
	// ofWorkers has the unfinished requests of the page's workers. Only actions follow them.
	ofWorkers map[string]*NetworkEntry
	// lastCleared is the newest request that the script has cleared from its view.
	lastCleared *NetworkEntry
	action      action
	polls       polls

	events     []cdp.Event
	eventBytes int
}

// AddEvent saves an event for TakeEvents. An event that is larger than the whole log is left out.
func (l *Log) AddEvent(event cdp.Event) {
	if len(event.Params) > maxEventBytes {
		return
	}
	l.events = append(l.events, event)
	l.eventBytes += len(event.Params)
	for len(l.events) > maxEntries || l.eventBytes > maxEventBytes {
		l.eventBytes -= len(l.events[0].Params)
		l.events[0] = cdp.Event{}
		l.events = l.events[1:]
	}
}

// TakeEvents returns the saved events, oldest first, and removes them.
func (l *Log) TakeEvents() []cdp.Event {
	events := l.events
	l.events, l.eventBytes = nil, 0
	return events
}

// ForgetHost removes the requests and events that mention a host.
func (l *Log) ForgetHost(host string) {
	l.network = slices.DeleteFunc(l.network, func(entry *NetworkEntry) bool {
		matches := strings.Contains(entry.URL, host)
		if matches {
			delete(l.byID, entry.ID)
			delete(l.inFlight, entry.ID)
		}
		return matches
	})
	maps.DeleteFunc(l.ofWorkers, func(_ string, entry *NetworkEntry) bool { return strings.Contains(entry.URL, host) })
	l.action.caused = slices.DeleteFunc(l.action.caused, func(entry *NetworkEntry) bool { return strings.Contains(entry.URL, host) })
	for _, event := range l.TakeEvents() {
		if !bytes.Contains(event.Params, []byte(host)) {
			l.AddEvent(event)
		}
	}
}

// shorten returns a copy of the start of text, so that the rest can be freed.
func shorten(text string, limit int) string { return strings.Clone(text[:min(len(text), limit)]) }
