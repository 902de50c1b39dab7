package tablog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
)

// NetworkEntry is one request of a tab, or one hop of a redirected request. It has no status until it is answered.
type NetworkEntry struct {
	ID       string `json:"id"`
	Method   string `json:"method"`
	URL      string `json:"url"`
	Type     string `json:"type"`
	Status   int    `json:"status,omitempty"`
	MimeType string `json:"mimeType,omitempty"`
	Error    string `json:"error,omitempty"`
	// Duration is in milliseconds, and Size is the bytes that came over the network. Both are set when the request ends.
	Duration float64 `json:"duration,omitempty"`
	Size     int64   `json:"size,omitempty"`
	// PostData is the request's body. PostDataOmitted is set instead if that is too large, or may contain a password.
	PostData        string `json:"postData,omitempty"`
	PostDataOmitted bool   `json:"postDataOmitted,omitempty"`

	Exchange Exchange `json:"-"`

	// Session is the CDP session that has the response body.
	Session string `json:"-"`
	// Loader identifies the document that made the request.
	Loader proto.LoaderID `json:"-"`

	source source
	// caused is true if an action caused the request.
	caused   bool
	answered time.Time
	// hasLength is true if the response states the length of its body.
	hasLength bool
	// awaitsReader is true while no byte has arrived of a body that the browser loads only if the page reads it.
	awaitsReader bool
}

// unreadAt returns the time from which the body counts as one that the page will never read, or else the zero time.
func (e *NetworkEntry) unreadAt() time.Time {
	if !e.awaitsReader {
		return time.Time{}
	}
	return e.answered.Add(chainWindow)
}

// NetworkEvent is the few fields that we read from Network events, which are frequent and large.
type NetworkEvent struct {
	RequestID string               `json:"requestId"`
	LoaderID  proto.LoaderID       `json:"loaderId"`
	Type      network.ResourceType `json:"type"`
	ErrorText string               `json:"errorText"`
	Request   struct {
		URL      string `json:"url"`
		Method   string `json:"method"`
		PostData string `json:"postData"`

		HasPostData bool    `json:"hasPostData"`
		Headers     headers `json:"headers"`
	} `json:"request"`
	Timestamp float64 `json:"timestamp"`
	// Transferred counts the bytes on the network, and DataLength those of a part of the decoded body.
	Transferred float64 `json:"encodedDataLength"`
	DataLength  int64   `json:"dataLength"`
	// DuringSignIn is set while a saved password is in a form, and AfterSignIn once the space has used one.
	DuringSignIn, AfterSignIn bool `json:"-"`

	Initiator struct {
		Stack struct {
			CallFrames []struct {
				Line   uint64 `json:"lineNumber"`
				Column uint64 `json:"columnNumber"`
			} `json:"callFrames"`
		} `json:"stack"`
	} `json:"initiator"`
	Response         networkResponse  `json:"response"`
	RedirectResponse *networkResponse `json:"redirectResponse"`
}

type networkResponse struct {
	Status   int     `json:"status"`
	MimeType string  `json:"mimeType"`
	Headers  headers `json:"headers"`

	StatusText  string  `json:"statusText"`
	Protocol    string  `json:"protocol"`
	Transferred float64 `json:"encodedDataLength"`
}

func (r networkResponse) header(name string) string {
	for key, value := range r.Headers {
		if text, _ := value.(string); strings.EqualFold(key, name) {
			return text
		}
	}
	return ""
}

// RequestSent records the start of a request, or of its next hop.
func (l *Log) RequestSent(session string, event NetworkEvent) {
	if l.byID == nil {
		l.byID, l.inFlight = map[string]*NetworkEntry{}, map[string]*NetworkEntry{}
	}
	hop := l.byID[event.RequestID]
	if hop != nil && event.RedirectResponse != nil {
		hop.Status = event.RedirectResponse.Status
		hop.noteResponse(*event.RedirectResponse, event)
		hop.noteEnd(event.RedirectResponse.Transferred, event)
	}
	if len(l.network) == maxEntries {
		if oldest := l.network[0]; l.byID[oldest.ID] == oldest {
			delete(l.byID, oldest.ID)
			delete(l.inFlight, oldest.ID)
		}
		l.network = l.network[1:]
	}
	entry := &NetworkEntry{
		ID: event.RequestID, Method: shorten(event.Request.Method, maxText), URL: shorten(event.Request.URL, maxText),
		Type: strings.ToLower(string(event.Type)), Session: session, Loader: event.LoaderID,
	}
	entry.noteRequest(event)
	l.network = append(l.network, entry)
	l.byID[entry.ID] = entry
	// A stream never ends, and the end of a worker's script is reported only to the worker.
	if event.Type != network.ResourceTypeEventSource && event.Type != network.ResourceTypeMedia && event.LoaderID != "" {
		l.inFlight[entry.ID] = entry
		l.lastActivity = time.Now()
		if hop != nil {
			l.action.redirect(hop, entry)
		} else {
			l.attribute(entry, event)
		}
	}
}

// ResponseReceived records the status and type of a response.
func (l *Log) ResponseReceived(session string, event NetworkEvent) {
	if entry := l.byID[event.RequestID]; entry != nil {
		entry.noteAnswer(event.Response)
		entry.noteResponse(event.Response, event)
		if entry.awaitsReader {
			l.lastActivity = entry.answered
		}
		l.action.responded(entry)
		if entry.MimeType == "text/event-stream" {
			l.RequestFinished(session, event)
		}
	}
}

func (e *NetworkEntry) noteAnswer(response networkResponse) {
	e.Status, e.MimeType = response.Status, shorten(response.MimeType, maxText)
	e.answered, e.hasLength = time.Now(), response.header("content-length") != ""
	e.awaitsReader = e.Type == "fetch" && strings.Contains(response.header("cache-control"), "no-store")
}

// DataReceived records that part of a body has arrived.
func (l *Log) DataReceived(_ string, event NetworkEvent) {
	if entry := l.byID[event.RequestID]; entry != nil {
		entry.awaitsReader = false
		entry.Exchange.BodySize += event.DataLength
	}
}

// RequestFinished records the end of a request, and its error if it failed.
func (l *Log) RequestFinished(session string, event NetworkEvent) {
	if entry := l.byID[event.RequestID]; entry != nil {
		entry.Error = cmp.Or(event.ErrorText, entry.Error)
		entry.noteEnd(event.Transferred, event)
	}
	if entry := l.inFlight[event.RequestID]; entry != nil {
		// An iframe's document can be requested by one process and arrive in another.
		entry.Session = session
		delete(l.inFlight, event.RequestID)
		l.noteEnded(entry)
		l.lastActivity = time.Now()
	}
}

func (l *Log) noteEnded(entry *NetworkEntry) {
	l.action.responded(entry)
	if !entry.caused && entry.source != (source{}) {
		l.polls.endedSite, l.polls.endedAt = entry.source.site, time.Now()
	}
}

func (l *Log) isInFlight(entry *NetworkEntry) bool {
	return l.inFlight[entry.ID] == entry || l.ofWorkers[entry.ID] == entry
}

// Request returns the latest hop of a request, or the zero entry. The id of a document's request is its loader's id.
func (l *Log) Request(id string) NetworkEntry {
	if entry := l.byID[id]; entry != nil {
		return *entry
	}
	return NetworkEntry{}
}

// Requests returns the log's own entries, oldest first, including those that the script has cleared from its view.
func (l *Log) Requests() []*NetworkEntry { return l.network }

// InFlight returns the log's own map of unfinished requests, by id.
func (l *Log) InFlight() map[string]*NetworkEntry { return l.inFlight }

// Loading reports whether a request in flight keeps the network busy. One whose body the page doesn't read never ends.
func (e *NetworkEntry) Loading() bool { return !e.awaitsReader }

// LastActivity returns when a request last started or ended.
func (l *Log) LastActivity() time.Time { return l.lastActivity }

// AbandonRequests stops waiting for the requests of every document but the current one. No event reports their end.
func (l *Log) AbandonRequests(current proto.LoaderID) {
	l.action.leftPage = true
	maps.DeleteFunc(l.inFlight, func(_ string, entry *NetworkEntry) bool { return entry.Loader != current })
}

// Network returns the requests that the script sees, oldest first, and then clears them from its view if told to.
func (l *Log) Network(empty bool) []NetworkEntry {
	entries := make([]NetworkEntry, 0, len(l.network))
	for _, entry := range l.network[slices.Index(l.network, l.lastCleared)+1:] {
		entries = append(entries, *entry)
	}
	if empty && len(l.network) > 0 {
		l.lastCleared = l.network[len(l.network)-1]
	}
	return entries
}
