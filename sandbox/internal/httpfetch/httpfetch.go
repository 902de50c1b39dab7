// Package httpfetch makes the HTTP request of a script's fetch(), outside the browser.
package httpfetch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/policy"
)

const (
	// MaxBody is the size in bytes of the largest response.
	MaxBody      = 32 << 20
	maxRedirects = 20
)

// Do sends a request whose method and URL the caller has checked, and reads the whole response.
// checkRedirect is called before each redirect is followed. The transport applies the rules for hosts.
func Do(ctx context.Context, transport http.RoundTripper, method string, u *url.URL, request wire.FetchRequest,
	checkRedirect func(method string, next *url.URL) error,
) (wire.FetchResponse, error) {
	outgoing, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(request.Body))
	if err != nil {
		return wire.FetchResponse{}, wire.Errorf(wire.BadArgument, "%v", err)
	}
	for _, header := range request.Headers {
		outgoing.Header.Add(header[0], header[1])
	}
	for name, value := range map[string]string{"User-Agent": "run-browser", "Accept": "*/*"} {
		if outgoing.Header.Get(name) == "" {
			outgoing.Header.Set(name, value)
		}
	}
	// Without this header, the transport asks for gzip and decodes it.
	outgoing.Header.Del("Accept-Encoding")

	redirected := false
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch {
		case request.Redirect == "manual":
			return http.ErrUseLastResponse
		case request.Redirect == "error":
			return fetchFailed(u, "it redirects, and redirect is 'error'")
		case len(via) > maxRedirects:
			return wire.Errorf(wire.Limit, "%s redirects more than %d times", u.Redacted(), maxRedirects)
		}
		redirected = true
		canonical, err := policy.ParseURL(next.URL.String())
		if err != nil {
			return fetchFailed(u, "it redirects to something that is not a URL")
		}
		next.URL = canonical
		return checkRedirect(next.Method, canonical)
	}}
	response, err := client.Do(outgoing)
	if err != nil {
		return wire.FetchResponse{}, explainFetch(ctx, u, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBody+1))
	if err != nil {
		return wire.FetchResponse{}, explainFetch(ctx, u, err)
	}
	if len(body) > MaxBody {
		return wire.FetchResponse{}, wire.Errorf(wire.Limit, "the response of %s is over %d MB", u.Redacted(), MaxBody>>20).
			WithHint("Ask for a part with a Range header, or download it in a tab.")
	}
	return wire.FetchResponse{
		URL: response.Request.URL.String(), Status: response.StatusCode, Redirected: redirected, Body: body,
		StatusText: strings.TrimSpace(strings.TrimPrefix(response.Status, strconv.Itoa(response.StatusCode))),
		Headers:    headerList(response.Header),
	}, nil
}

func headerList(header http.Header) [][2]string {
	list := [][2]string{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			list = append(list, [2]string{strings.ToLower(name), value})
		}
	}
	return list
}

// explainFetch turns the error of a request into one for the script.
func explainFetch(ctx context.Context, u *url.URL, err error) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal
	}
	if unreachable, ok := errors.AsType[*egress.Error](err); ok {
		return fetchFailed(u, unreachable.Cause).WithHint("Check the address, and that its server is running.").WithEffect(wire.None)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fetchFailed(u, err.Error())
}

func fetchFailed(u *url.URL, cause string) *wire.Error {
	return wire.Errorf(wire.HTTPError, "%s can't be fetched: %s", plain.Line(u.Redacted(), 200), plain.Line(cause, 200))
}
