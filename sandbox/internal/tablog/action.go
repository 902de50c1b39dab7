package tablog

import (
	"net/http"
	"slices"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
)

const (
	// chainWindow is how soon after a response a request must start to count as following from it.
	chainWindow = 150 * time.Millisecond
	// bodyTimeout is how long an action waits for a body of unknown length, which may be a stream.
	bodyTimeout = 500 * time.Millisecond
	// pollRepeats is the number of identical GET requests after which an action is taken to have started polling.
	pollRepeats = 3

	maxCaused = 200
	// maxReported limits each list of a Report.
	maxReported = 10
)

// action is the requests and errors that followed the input of the tab's latest action.
//
// The browser doesn't say what caused a request, so the time decides. A request counts if it starts while the page is
// reacting to the input, or to the response to a request that counts. The page's own polling never counts.
type action struct {
	active bool
	// inputEnded is false while the input is being sent and handled.
	inputEnded bool
	// openUntil is the time until which a new request counts although others are in flight.
	openUntil time.Time
	// awaitsBodies is true if a body of unknown length is waited for until it ends.
	awaitsBodies bool
	// leftPage is true once the tab has a new page, whose requests are its own.
	leftPage bool
	caused   []*NetworkEntry
	errors   []string
	// progress counts the starts and ends of the caused requests.
	progress int
}

// Request is a request that an action caused. It has neither a status nor an error while it is pending.
type Request struct {
	Method, URL, Error string
	Status             int
	// IsPage is true for the request of a page or a frame.
	IsPage bool
	// Arriving is true for a pending request whose response has begun.
	Arriving bool
}

// Report is what has become of an action's requests, and the errors that the page didn't catch meanwhile.
type Report struct {
	Failed  []Request
	Pending []Request
	Errors  []string
	// Wrote is true if one of the requests was not a GET.
	Wrote bool
}

// BeginAction starts to collect requests and errors, and forgets those collected so far.
func (l *Log) BeginAction() { l.action = action{active: true} }

// EndInput records that the page has handled the input, and how long its timers may take to start a request.
func (l *Log) EndInput(timers time.Duration) {
	l.action.inputEnded = true
	l.action.keepOpen(timers)
}

// AwaitBodies lifts the limit on the action's wait for a body of unknown length, unless its type is that of a stream.
func (l *Log) AwaitBodies() { l.action.awaitsBodies = true }

// EndAction stops collecting, and returns the report.
func (l *Log) EndAction() (report Report) {
	for _, entry := range l.action.caused {
		request := Request{Method: entry.Method, URL: entry.URL, IsPage: entry.Type == "document"}
		report.Wrote = report.Wrote || entry.Method != http.MethodGet
		switch {
		case entry.Status >= 400:
			request.Status = entry.Status
		case entry.Error != "" && entry.Error != "net::ERR_ABORTED":
			// A request is aborted when the page no longer wants it, or when it becomes a download.
			request.Error = entry.Error
		default:
			request.Arriving = entry.Status != 0 && entry.Loading() && !entry.isStream()
			if entry.caused && (entry.Status == 0 || request.Arriving) && l.isInFlight(entry) && len(report.Pending) < maxReported {
				report.Pending = append(report.Pending, request)
			}
			continue
		}
		if len(report.Failed) < maxReported && !slices.Contains(report.Failed, request) {
			report.Failed = append(report.Failed, request)
		}
	}
	report.Errors = l.action.errors
	l.action = action{}
	return report
}

// ActionProgress returns a number that grows whenever one of the action's requests starts or ends.
func (l *Log) ActionProgress() int { return l.action.progress }

// ActionBusy reports whether one of the action's requests is worth waiting for. If recheck is not zero, the answer may
// change at that time without any event.
func (l *Log) ActionBusy() (busy bool, recheck time.Time) {
	for _, entry := range l.action.caused {
		if !entry.caused || !l.isInFlight(entry) {
			continue
		}
		until := entry.unreadAt()
		if until.IsZero() && entry.Status != 0 && !entry.hasLength && (!l.action.awaitsBodies || entry.isStream()) {
			until = entry.answered.Add(bodyTimeout)
		}
		if until.IsZero() || time.Now().Before(until) {
			return true, until
		}
	}
	return false, time.Time{}
}

// streamTypes are parts of the media types of responses that need never end.
var streamTypes = []string{"ndjson", "jsonl", "json-seq", "stream+json", "x-mixed-replace", "grpc", "connect+"}

// isStream reports whether a response is of use before it ends. A page is, as it is shown while it arrives.
func (e *NetworkEntry) isStream() bool {
	return e.Type == "document" || slices.ContainsFunc(streamTypes, func(part string) bool { return strings.Contains(e.MimeType, part) })
}

func (a *action) keepOpen(period time.Duration) {
	if until := time.Now().Add(period); until.After(a.openUntil) {
		a.openUntil = until
	}
}

// attribute decides whether the action caused a new request.
func (l *Log) attribute(entry *NetworkEntry, event NetworkEvent) {
	switch event.Type {
	case network.ResourceTypeFetch, network.ResourceTypeXHR, network.ResourceTypeDocument, network.ResourceTypeScript, network.ResourceTypeStylesheet:
	default:
		return
	}
	a := &l.action
	entry.source = sourceOf(event)
	busy, _ := l.ActionBusy()
	reacting := a.active && !a.leftPage && (!a.inputEnded || !busy || time.Now().Before(a.openUntil))
	switch {
	case event.Type != network.ResourceTypeDocument && (!reacting || l.isPolling(entry)):
		l.polls.note(entry.source)
	case !reacting || len(a.caused) == maxCaused || a.loads(entry):
	case entry.Method == http.MethodGet && a.dropIfRepeated(entry):
		l.polls.note(entry.source)
	default:
		entry.caused = true
		a.caused = append(a.caused, entry)
		a.progress++
	}
}

// loads reports whether the request comes from a frame's page that the action itself has loaded.
func (a *action) loads(entry *NetworkEntry) bool {
	return slices.ContainsFunc(a.caused, func(page *NetworkEntry) bool { return proto.LoaderID(page.ID) == entry.Loader })
}

// dropIfRepeated reports whether the action keeps making this request, and if so stops following its earlier copies.
func (a *action) dropIfRepeated(entry *NetworkEntry) bool {
	copies := slices.DeleteFunc(slices.Clone(a.caused), func(other *NetworkEntry) bool {
		return other.source.exact != entry.source.exact || other.Type == "document"
	})
	if len(copies)+1 < pollRepeats {
		return false
	}
	for _, other := range copies {
		other.caused = false
	}
	return true
}

// redirect follows a caused request to its next hop.
func (a *action) redirect(from, to *NetworkEntry) {
	to.source, to.caused = from.source, from.caused
	if slices.Contains(a.caused, from) && len(a.caused) < maxCaused {
		a.caused = append(a.caused, to)
	}
}

// responded records that the page is about to react to the headers or the end of a request.
func (a *action) responded(entry *NetworkEntry) {
	if entry.caused && slices.Contains(a.caused, entry) {
		a.progress++
		a.keepOpen(chainWindow)
	}
}

func (a *action) addError(text string) {
	if a.active && len(a.errors) < maxReported && !slices.Contains(a.errors, text) {
		a.errors = append(a.errors, text)
	}
}
