package risk

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/headers"
)

// PausedRequest is a request as the browser describes it in Fetch.requestPaused.
type PausedRequest struct {
	URL         string         `json:"url"`
	Method      string         `json:"method"`
	Headers     headers.Fields `json:"headers"`
	PostData    string         `json:"postData"`
	HasPostData bool           `json:"hasPostData"`
	// Entries are the parts of the body, in base64. The part for a file or a stream has no bytes.
	Entries []struct {
		Bytes *string `json:"bytes"`
	} `json:"postDataEntries"`
}

// Decode returns the request for Assess. u is its parsed URL.
func (p PausedRequest) Decode(u *url.URL) Request {
	r := Request{Method: p.Method, URL: u, Header: http.Header{}, Incomplete: p.HasPostData && len(p.Entries) == 0}
	for name, value := range p.Headers {
		r.Header.Set(name, value)
	}
	// A service worker passes a navigation on as a request of its own.
	r.Navigation = strings.HasPrefix(r.Header.Get("Accept"), "text/html,application/xhtml")
	for _, entry := range p.Entries {
		if entry.Bytes == nil {
			r.Incomplete = true
			continue
		}
		part, err := base64.StdEncoding.DecodeString(*entry.Bytes)
		r.Body, r.Incomplete = append(r.Body, part...), r.Incomplete || err != nil
	}
	return r
}

// AssessFetch is Assess for a request that a script has asked for. u is its parsed URL.
func AssessFetch(request wire.FetchRequest, u *url.URL) *Assessment {
	header := http.Header{}
	for _, pair := range request.Headers {
		header.Add(pair[0], pair[1])
	}
	return Assess(Request{Method: request.Method, URL: u, Header: header, Body: request.Body})
}
