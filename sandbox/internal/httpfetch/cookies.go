package httpfetch

import (
	"net/http"
	"net/url"
	"strings"
)

// WithCookies returns a transport that gives each request the name=value pairs that cookiesFor returns for its URL.
// If cookiesFor fails, the request is not sent.
func WithCookies(transport http.RoundTripper, cookiesFor func(*url.URL) ([]string, error)) http.RoundTripper {
	return cookieTransport{transport, cookiesFor}
}

type cookieTransport struct {
	next       http.RoundTripper
	cookiesFor func(*url.URL) ([]string, error)
}

func (t cookieTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	pairs, err := t.cookiesFor(request.URL)
	if err != nil {
		return nil, err
	}
	if len(pairs) > 0 {
		// A redirect copies the headers of the original, which must therefore never get the cookies.
		request = request.Clone(request.Context())
		request.Header.Set("Cookie", strings.Join(pairs, "; "))
	}
	return t.next.RoundTrip(request)
}
