// Package har writes a network log in the HTTP Archive format, version 1.2.
package har

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"run-browser/sandbox"
)

type object = map[string]any

// Encode returns the archive. It has no cookies, credentials in headers or response bodies, and redact is applied to
// every text that came from the page.
func Encode(requests []sandbox.NetworkEntry, redact func(string) string) ([]byte, error) {
	entries := make([]object, len(requests))
	for i, request := range requests {
		entries[i] = entry(request, redact)
	}
	return json.MarshalIndent(object{"log": object{
		"version": "1.2", "creator": object{"name": "run-browser", "version": ""}, "entries": entries,
	}}, "", " ")
}

func entry(r sandbox.NetworkEntry, redact func(string) string) object {
	const unknown = -1
	x := r.Exchange
	sent, received := x.Headers()
	pairs := func(list [][2]string) []object {
		objects := []object{}
		for _, pair := range list {
			objects = append(objects, object{"name": redact(pair[0]), "value": redact(pair[1])})
		}
		return objects
	}
	address := redact(r.URL)
	if u, err := url.Parse(address); err == nil && u.User != nil {
		u.User = nil
		address = u.String()
	}
	request := object{
		"method": redact(r.Method), "url": address, "httpVersion": x.Protocol, "cookies": []object{}, "headers": pairs(sent),
		"queryString": pairs(query(address)), "headersSize": unknown, "bodySize": len(r.PostData),
	}
	if r.PostDataOmitted {
		request["bodySize"] = unknown
	} else if r.PostData != "" {
		request["postData"] = object{"mimeType": redact(value(sent, "content-type")), "text": redact(r.PostData)}
	}
	response := object{
		"status": r.Status, "statusText": redact(x.StatusText), "httpVersion": x.Protocol, "cookies": []object{}, "headers": pairs(received),
		"content":     object{"size": x.BodySize, "mimeType": redact(cmp.Or(r.MimeType, "x-unknown"))},
		"redirectURL": redact(value(received, "location")), "headersSize": unknown, "bodySize": unknown, "_transferSize": r.Size,
	}
	if r.Error != "" {
		response["_error"] = r.Error
	}
	total := max(r.Duration, x.Wait)
	return object{
		"startedDateTime": x.Started.UTC().Format("2006-01-02T15:04:05.000Z"), "time": total, "request": request, "response": response,
		"cache": object{}, "timings": object{"send": 0, "wait": x.Wait, "receive": total - x.Wait}, "_resourceType": r.Type,
	}
}

// query returns a URL's parameters in their order.
func query(address string) (pairs [][2]string) {
	_, text, _ := strings.Cut(address, "?")
	for part := range strings.SplitSeq(text, "&") {
		parsed, _ := url.ParseQuery(part)
		for name, values := range parsed {
			pairs = append(pairs, [2]string{name, values[0]})
		}
	}
	return pairs
}

func value(headers [][2]string, name string) string {
	for _, header := range headers {
		if header[0] == name {
			return header[1]
		}
	}
	return ""
}
