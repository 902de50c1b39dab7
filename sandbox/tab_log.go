package sandbox

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

// A tab keeps only the newest of each.
const (
	maxLogEntries = 1000
	maxLogText    = 2000
	maxEventBytes = 2 << 20
)

// ConsoleEntry is a console message, an uncaught error, or a message of the browser.
type ConsoleEntry struct {
	Level string `json:"level"`
	Text  string `json:"text"`
	URL   string `json:"url,omitempty"`
	Line  int64  `json:"line,omitempty"`
}

// NetworkEntry is one request of a tab. It has no status until it is answered.
type NetworkEntry struct {
	ID       string `json:"id"`
	Method   string `json:"method"`
	URL      string `json:"url"`
	Type     string `json:"type"`
	Status   int    `json:"status,omitempty"`
	MimeType string `json:"mimeType,omitempty"`
	Error    string `json:"error,omitempty"`

	session *session
	loader  proto.LoaderID
}

type logs struct {
	console  []ConsoleEntry
	network  []*NetworkEntry
	requests map[string]*NetworkEntry
	// inFlight holds the requests that an idle network has none of.
	inFlight     map[string]*NetworkEntry
	lastActivity time.Time
	events       []cdp.Event
	eventBytes   int
	// lastCleared is the newest request that the script has cleared from view.
	lastCleared *NetworkEntry
	lastDialog  *Dialog
}

func newLogs() logs {
	return logs{requests: map[string]*NetworkEntry{}, inFlight: map[string]*NetworkEntry{}}
}

// keep saves an event for DrainEvents.
func (l *logs) keep(event cdp.Event) {
	if !scriptMaySee(event.Method) {
		return
	}
	l.events = append(l.events, event)
	l.eventBytes += len(event.Params)
	for len(l.events) > maxLogEntries || l.eventBytes > maxEventBytes {
		l.eventBytes -= len(l.events[0].Params)
		l.events[0] = cdp.Event{}
		l.events = l.events[1:]
	}
}

func (l *logs) addConsole(level, text, url string, line int64) {
	if len(l.console) == maxLogEntries {
		l.console = l.console[1:]
	}
	text = text[:min(len(text), 8*maxLogText)]
	l.console = append(l.console, ConsoleEntry{level, plain.Line(text, maxLogText), plain.Line(url, 300), line})
}

func (s *session) consoleCalledLocked(event runtime.EventConsoleAPICalled) {
	words := make([]string, len(event.Args))
	for i, argument := range event.Args {
		words[i] = describeValue(argument)
	}
	url, line := "", int64(0)
	if event.StackTrace != nil && len(event.StackTrace.CallFrames) > 0 {
		url, line = event.StackTrace.CallFrames[0].URL, event.StackTrace.CallFrames[0].LineNumber+1
	}
	s.tab.logs.addConsole(string(event.Type), strings.Join(words, " "), url, line)
}

func (s *session) exceptionThrownLocked(event runtime.EventExceptionThrown) {
	details := event.ExceptionDetails
	text := details.Text
	if details.Exception != nil {
		thrown, _, _ := strings.Cut(describeValue(details.Exception), "\n    at ")
		text += " " + thrown
	}
	s.tab.logs.addConsole("error", text, details.URL, details.LineNumber+1)
}

func (s *session) browserLoggedLocked(event log.EventEntryAdded) {
	if event.Entry.Level != log.EntryLevelVerbose {
		s.tab.logs.addConsole(string(event.Entry.Level), event.Entry.Text, event.Entry.URL, 0)
	}
}

// describeValue shows a logged value much as the console does.
func describeValue(value *runtime.RemoteObject) string {
	var text string
	switch {
	case cdp.Unmarshal(value.Value, &text) == nil && value.Type == "string":
		return text
	case len(value.Value) > 0:
		return string(value.Value)
	case value.Preview != nil && (value.Subtype == "" || value.Subtype == "array"):
		return describePreview(value.Preview)
	case value.Description != "":
		return value.Description
	}
	return string(value.Type)
}

func describePreview(preview *runtime.ObjectPreview) string {
	var parts []string
	for _, property := range preview.Properties {
		part := property.Value
		if property.Type == "string" {
			part = strconv.Quote(part)
		}
		if preview.Subtype != "array" {
			part = property.Name + ": " + part
		}
		parts = append(parts, part)
	}
	if preview.Overflow {
		parts = append(parts, "…")
	}
	if preview.Subtype == "array" {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// networkEvent holds the little that we read of the network events, which are many and large.
type networkEvent struct {
	RequestID string               `json:"requestId"`
	LoaderID  proto.LoaderID       `json:"loaderId"`
	Type      network.ResourceType `json:"type"`
	ErrorText string               `json:"errorText"`
	Request   struct {
		URL      string `json:"url"`
		Method   string `json:"method"`
		PostData string `json:"postData"`
	} `json:"request"`
	Response         networkResponse  `json:"response"`
	RedirectResponse *networkResponse `json:"redirectResponse"`
}

type networkResponse struct {
	Status   int    `json:"status"`
	MimeType string `json:"mimeType"`
}

func (s *session) requestSentLocked(event networkEvent) {
	s.tab.space.logins.noteRequestLocked(event)
	l := &s.tab.logs
	if hop := l.requests[event.RequestID]; hop != nil && event.RedirectResponse != nil {
		hop.Status = event.RedirectResponse.Status
	}
	if len(l.network) == maxLogEntries {
		if oldest := l.network[0]; l.requests[oldest.ID] == oldest {
			delete(l.requests, oldest.ID)
			delete(l.inFlight, oldest.ID)
		}
		l.network = l.network[1:]
	}
	url := event.Request.URL
	entry := &NetworkEntry{
		ID: event.RequestID, Method: event.Request.Method, URL: strings.Clone(url[:min(len(url), maxLogText)]),
		Type: strings.ToLower(string(event.Type)), session: s, loader: event.LoaderID,
	}
	l.network = append(l.network, entry)
	l.requests[entry.ID] = entry
	// A stream never ends, and the end of a worker's script is told only to the worker.
	if event.Type != network.ResourceTypeEventSource && event.Type != network.ResourceTypeMedia && event.LoaderID != "" {
		l.inFlight[entry.ID] = entry
		l.lastActivity = time.Now()
	}
}

func (s *session) responseReceivedLocked(event networkEvent) {
	if entry := s.tab.logs.requests[event.RequestID]; entry != nil {
		entry.Status, entry.MimeType = event.Response.Status, event.Response.MimeType
		if entry.MimeType == "text/event-stream" {
			s.requestFinishedLocked(event)
		}
	}
}

func (s *session) requestFailedLocked(event networkEvent) {
	if entry := s.tab.logs.requests[event.RequestID]; entry != nil {
		entry.Error = event.ErrorText
	}
	s.requestFinishedLocked(event)
}

func (s *session) requestFinishedLocked(event networkEvent) {
	l := &s.tab.logs
	if entry := l.inFlight[event.RequestID]; entry != nil {
		// A frame's page is asked for by one process and arrives in another.
		entry.session = s
		delete(l.inFlight, event.RequestID)
		l.lastActivity = time.Now()
	}
}

// request returns what is known of a request. A page's request has its loader's id.
func (l *logs) request(id string) NetworkEntry {
	if entry := l.requests[id]; entry != nil {
		return *entry
	}
	return NetworkEntry{}
}

// abandonRequests forgets those of a page that is gone, whose end no event tells.
func (l *logs) abandonRequests(current proto.LoaderID) {
	for id, entry := range l.inFlight {
		if entry.loader != current {
			delete(l.inFlight, id)
		}
	}
}

// Console returns the tab's console log, oldest first, and empties it if told to.
func (t Tab) Console(empty bool) []ConsoleEntry {
	defer t.run.lock()()
	entries := slices.Clone(t.tab.logs.console)
	if empty {
		t.tab.logs.console = nil
	}
	return entries
}

// Network returns the tab's requests, oldest first, and empties the log if told to.
func (t Tab) Network(empty bool) []NetworkEntry {
	defer t.run.lock()()
	l := &t.tab.logs
	entries := make([]NetworkEntry, 0, len(l.network))
	for _, entry := range l.network[l.shown():] {
		entries = append(entries, *entry)
	}
	if empty && len(l.network) > 0 {
		l.lastCleared = l.network[len(l.network)-1]
	}
	return entries
}

// shown returns the index of the first request since the log was emptied.
func (l *logs) shown() int { return slices.Index(l.network, l.lastCleared) + 1 }

// ResponseBody returns the body of a request in the tab's network log, once it has arrived.
func (t Tab) ResponseBody(ctx context.Context, id string) ([]byte, error) {
	l := &t.tab.logs
	var entry NetworkEntry
	if err := t.tab.space.await(ctx, func() bool {
		entry = l.request(id)
		return l.inFlight[id] == nil || t.tab.space.logins.password.requests[id] || t.blockedLocked()
	}); err != nil {
		return nil, err
	}
	if entry.session == nil {
		return nil, wire.Errorf(wire.NotFound, "the tab's network log has no request %q", plain.Line(id, 60)).WithHint("Take an id from networkLog().")
	}
	var result network.GetResponseBodyResult
	err := t.send(ctx, entry.session, byHelper, network.CommandGetResponseBody, network.GetResponseBodyParams{RequestID: network.RequestID(id)}).Wait(ctx, &result)
	if wire.HasCode(err, wire.PageError) {
		return nil, wire.Errorf(wire.NotFound, "the browser holds no body of %s", plain.Line(entry.URL, 200)).
			WithHint("Bodies go when the tab leaves the page. Read it sooner, or use browserFetch(url).")
	}
	return result.Body, err
}

// LoadingSince reports whether a request is in flight, with the network in use since that time.
func (t Tab) LoadingSince(since time.Time) bool {
	defer t.run.lock()()
	return len(t.tab.logs.inFlight) > 0 && t.tab.logs.lastActivity.After(since)
}

// AwaitIdle waits until the tab has had no request in flight for quiet. If the
// timeout passes first, it returns the URL of one that is.
func (t Tab) AwaitIdle(ctx context.Context, quiet, timeout time.Duration) (idle bool, busyWith string, err error) {
	l, began := &t.tab.logs, time.Now()
	var timed time.Time
	idle, err = t.tab.space.awaitFor(ctx, timeout, func() bool {
		if t.tab.closed != nil {
			return true
		}
		for _, entry := range l.inFlight {
			if !entry.session.dead {
				busyWith = entry.URL
				return false
			}
		}
		// A request that the last action is about to start must count too.
		since := began
		if l.lastActivity.After(since) {
			since = l.lastActivity
		}
		if since != timed {
			timed = since
			t.tab.space.broadcastAfterLocked(quiet - time.Since(since))
		}
		return time.Since(since) >= quiet
	})
	return idle, busyWith, err
}
