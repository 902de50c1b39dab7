package sandbox

import (
	"errors"
	"slices"
	"strings"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/policy"
)

// explainFailureLocked names the cause of a failed navigation. Of a failure at the
// proxy, the browser knows only that there was one.
func (sp *space) explainFailureLocked(address, browserError string) *wire.Error {
	const recent = 30 * time.Second
	atProxy := slices.ContainsFunc([]string{"TUNNEL", "PROXY", "MULTIPLE_CONTENT_LENGTH"}, func(sign string) bool {
		return strings.Contains(browserError, sign)
	})
	if u, err := policy.ParseURL(address); err == nil && sp.route != nil && (atProxy || browserError == "") {
		cause := sp.route.Failure(u.Hostname(), policy.Port(u), time.Now().Add(-recent))
		if refusal, ok := errors.AsType[*wire.Error](cause); ok {
			return refusal
		}
		if unreachable, ok := errors.AsType[*egress.Error](cause); ok {
			return navigationFailed(address, unreachable.Cause).WithHint("Check the address, and that its server is running.")
		}
	}
	failure := navigationFailed(sp.shownURLLocked(address), strings.TrimPrefix(browserError, "net::"))
	switch {
	case browserError == "":
		return navigationFailed(sp.shownURLLocked(address), "the browser shows its error page")
	case strings.Contains(browserError, "ERR_ABORTED"):
		return failure.WithHint("The server sent no page, or another navigation took its place.")
	case strings.Contains(browserError, "ERR_CERT"):
		return failure.WithHint("The browser doesn't trust the site's certificate, and a script can't overrule that.")
	case strings.Contains(browserError, "ERR_SSL_PROTOCOL"):
		return failure.WithHint("Does the server speak http:// rather than https://?")
	}
	return failure
}
