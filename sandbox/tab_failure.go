package sandbox

import (
	"errors"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/navstate"
	"run-browser/sandbox/policy"
)

// explainFailureLocked names the cause of a failed navigation. Of a failure at the
// proxy, the browser knows only that there was one.
func (sp *space) explainFailureLocked(address, browserError string) *wire.Error {
	cause := sp.proxyFailureLocked(address, browserError)
	if refusal, ok := errors.AsType[*wire.Error](cause); ok {
		return refusal
	}
	if unreachable, ok := errors.AsType[*egress.Error](cause); ok {
		return navstate.Failed(address, unreachable.Cause).WithHint("Check the address, and that its server is running.")
	}
	return navstate.Explain(sp.shownURLLocked(address), sp.certificates.Cause(address, browserError))
}

// proxyFailureLocked returns the proxy's reason for a request's failure, or nil if it didn't fail there.
func (sp *space) proxyFailureLocked(address, browserError string) error {
	const recent = 30 * time.Second
	u, err := policy.ParseURL(address)
	if err != nil || sp.route == nil || !navstate.MayBeAtProxy(browserError) {
		return nil
	}
	return sp.route.Failure(u.Hostname(), policy.Port(u), time.Now().Add(-recent))
}

// requestFailedLocked logs a failed request. The browser's error for a failure at the proxy would mislead, so the
// proxy's reason takes its place.
func (s *session) requestFailedLocked(event networkEvent) {
	cause := s.tab.space.proxyFailureLocked(s.tab.logs.Request(event.RequestID).URL, event.ErrorText)
	if unreachable, ok := errors.AsType[*egress.Error](cause); ok {
		event.ErrorText = navstate.ProxyError(unreachable.Cause)
	} else if cause != nil {
		event.ErrorText = navstate.ProxyError("blocked by the policy")
	}
	s.tab.logs.RequestFinished(s.id, event)
}
