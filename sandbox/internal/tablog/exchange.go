package tablog

import (
	"math"
	"slices"
	"strings"
	"time"
)

const (
	// MaxPostData is the size in bytes of the largest request body that is kept. A body is never shortened, because a
	// secret that is cut in two would not be redacted.
	MaxPostData = 8 << 10
	// maxHeaderBytes limits the headers that are kept of one request or response.
	maxHeaderBytes = 8 << 10
)

// Exchange is what a HAR file says about a request beyond its entry in the log.
type Exchange struct {
	Started time.Time
	// Wait is the time in milliseconds until the response began.
	Wait                 float64
	StatusText, Protocol string
	// BodySize is the size of the decoded response body, in bytes.
	BodySize int64
	// DuringSignIn is true if a saved password was in a form at the time. Such a request is never written to a file.
	DuringSignIn bool
	// OfCurrentPage is set by History if the request was made by or for the page that the tab shows.
	OfCurrentPage bool

	// sent is the start on the browser's clock, in seconds.
	sent                            float64
	requestHeaders, responseHeaders headers
}

type headers map[string]any

// bounded returns nil if the headers are too large to keep.
func (h headers) bounded() headers {
	size := 0
	for name, value := range h {
		text, _ := value.(string)
		size += len(name) + len(text)
	}
	if size > maxHeaderBytes {
		return nil
	}
	return h
}

// list returns the headers by name, in lower case, without those whose names suggest a credential.
func (h headers) list() [][2]string {
	var list [][2]string
	for name, value := range h {
		name = strings.ToLower(name)
		if text, _ := value.(string); !slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(name, word) }) {
			list = append(list, [2]string{name, text})
		}
	}
	slices.SortFunc(list, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return list
}

var credentialWords = []string{"cookie", "auth", "token", "secret", "session", "password", "key", "csrf", "xsrf"}

// Headers returns the headers of the request and of its response, without credentials.
func (e Exchange) Headers() (request, response [][2]string) {
	return e.requestHeaders.list(), e.responseHeaders.list()
}

// millisecondsAt returns the time from the start of the request until an event, to a tenth of a millisecond.
func (e Exchange) millisecondsAt(event NetworkEvent) float64 {
	return max(0.1, math.Round((event.Timestamp-e.sent)*1e4)/10)
}

func (e *NetworkEntry) noteRequest(event NetworkEvent) {
	request := event.Request
	e.Exchange = Exchange{Started: time.Now(), sent: event.Timestamp, DuringSignIn: event.DuringSignIn}
	if !event.DuringSignIn {
		e.Exchange.requestHeaders = request.Headers.bounded()
	}
	if !event.DuringSignIn && !event.AfterSignIn && len(request.PostData) <= MaxPostData {
		e.PostData = request.PostData
	}
	e.PostDataOmitted = request.HasPostData && e.PostData == ""
}

func (e *NetworkEntry) noteResponse(response networkResponse, event NetworkEvent) {
	x := &e.Exchange
	x.Wait, x.StatusText, x.Protocol = x.millisecondsAt(event), shorten(response.StatusText, 100), response.Protocol
	if !x.DuringSignIn {
		x.responseHeaders = response.Headers.bounded()
	}
}

func (e *NetworkEntry) noteEnd(size float64, event NetworkEvent) {
	e.Duration, e.Size = e.Exchange.millisecondsAt(event), int64(size)
}
