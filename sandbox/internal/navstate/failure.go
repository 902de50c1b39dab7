package navstate

import (
	"slices"
	"strings"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// Failed returns the error for an address that did not load.
func Failed(url, cause string) *wire.Error {
	return wire.Errorf(wire.NavigationFailed, "%s did not load: %s", plain.Line(url, 200), cause)
}

const proxyErrorPrefix = "net::ERR_FAILED ("

// ProxyError returns the error text of a request that failed at the proxy.
func ProxyError(cause string) string { return proxyErrorPrefix + cause + ")" }

// MayBeAtProxy reports whether the proxy may know more about a failure than the browser does.
func MayBeAtProxy(browserError string) bool {
	return browserError == "" || slices.ContainsFunc([]string{"TUNNEL", "PROXY", "MULTIPLE_CONTENT_LENGTH", proxyErrorPrefix}, func(sign string) bool {
		return strings.Contains(browserError, sign)
	})
}

// Explain turns the browser's error, which may be empty, into one with a hint.
func Explain(address, browserError string) *wire.Error {
	failure := Failed(address, strings.TrimPrefix(browserError, "net::"))
	switch {
	case browserError == "":
		return Failed(address, "the browser shows its error page")
	case strings.Contains(browserError, "ERR_ABORTED"):
		return failure.WithHint("The server sent no page, or another navigation took its place.")
	case strings.Contains(browserError, "ERR_CERT"):
		return failure.WithHint("The browser doesn't trust the site's certificate. For a server on this machine, in a space without a login, " +
			"call emulate({ acceptLocalCertificates: true }) first. For any other, the user must install its CA.")
	case strings.Contains(browserError, "ERR_INTERNET_DISCONNECTED"):
		return failure.WithHint("If an earlier script made the tab offline, call emulate({ offline: false }).")
	case strings.Contains(browserError, "ERR_SSL_PROTOCOL"):
		return failure.WithHint("Does the server speak http:// rather than https://?")
	}
	return failure
}
