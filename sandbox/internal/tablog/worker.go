package tablog

import (
	"maps"
	"strings"

	"github.com/chromedp/cdproto/network"
)

// WorkerEvent records a Network event of one of the page's dedicated workers. An action follows such a request, but it
// is not in the network log and doesn't keep the network busy.
func (l *Log) WorkerEvent(session, method string, event NetworkEvent) {
	entry := l.ofWorkers[event.RequestID]
	switch {
	case method == "Network.requestWillBeSent":
		l.workerRequestSent(session, entry, event)
	case entry == nil:
	case method == "Network.dataReceived":
		entry.awaitsReader = false
	case method == "Network.responseReceived":
		entry.noteAnswer(event.Response)
		l.action.responded(entry)
		if entry.MimeType == "text/event-stream" {
			delete(l.ofWorkers, entry.ID)
		}
	case method == "Network.loadingFinished", method == "Network.loadingFailed":
		entry.Error = event.ErrorText
		delete(l.ofWorkers, entry.ID)
		l.noteEnded(entry)
	}
}

func (l *Log) workerRequestSent(session string, hop *NetworkEntry, event NetworkEvent) {
	if event.Type != network.ResourceTypeFetch && event.Type != network.ResourceTypeXHR {
		return
	}
	if l.ofWorkers == nil || len(l.ofWorkers) == maxEntries {
		l.ofWorkers = map[string]*NetworkEntry{}
	}
	entry := &NetworkEntry{
		ID: event.RequestID, Method: shorten(event.Request.Method, maxText), URL: shorten(event.Request.URL, maxText),
		Type: strings.ToLower(string(event.Type)), Session: session,
	}
	l.ofWorkers[entry.ID] = entry
	if hop != nil {
		l.action.redirect(hop, entry)
	} else {
		l.attribute(entry, event)
	}
}

// WorkerEnded stops waiting for a worker's requests. No event reports their end.
func (l *Log) WorkerEnded(session string) {
	maps.DeleteFunc(l.ofWorkers, func(_ string, entry *NetworkEntry) bool { return entry.Session == session })
}
