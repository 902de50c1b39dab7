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
	const recent = 30 * time.Second
	if u, err := policy.ParseURL(address); err == nil && sp.route != nil && navstate.MayBeAtProxy(browserError) {
		cause := sp.route.Failure(u.Hostname(), policy.Port(u), time.Now().Add(-recent))
		if refusal, ok := errors.AsType[*wire.Error](cause); ok {
			return refusal
		}
		if unreachable, ok := errors.AsType[*egress.Error](cause); ok {
			return navstate.Failed(address, unreachable.Cause).WithHint("Check the address, and that its server is running.")
		}
	}
	return navstate.Explain(sp.shownURLLocked(address), sp.certificates.Cause(address, browserError))
}
