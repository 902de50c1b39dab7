package sandbox

import (
	"context"
	"fmt"
	"slices"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/pin"
)

// limitations describes what can't be enforced in an attached browser.
func (a *attachment) limitations() string {
	if a.remote {
		return "it can't reach the proxy, so the host rules are enforced only by interception: WebSockets, WebRTC, WebTransport, prefetches " +
			"and the first requests of service and shared workers bypass them; downloads, uploads and local files are refused"
	}
	return "WebRTC can bypass the host rules, because only a launch flag stops it; " +
		"in a borrowed tab so can WebSockets, WebTransport, prefetches, and service and shared workers"
}

func (b *browser) checkAttached() wire.Check {
	a, where := b.attachment, "behind the proxy"
	if a.remote {
		where = "remote"
	}
	return wire.Check{Name: "browser", OK: true, Detail: fmt.Sprintf("%s, attached at %s, %s", b.version, a.endpoint, where), Mend: a.limitations()}
}

// preflightAttached hashes the binary of the running process, because we did not choose which binary was launched.
func (r *Run) preflightAttached(ctx context.Context, report *wire.Preflight) error {
	pinned := r.config.Browser
	report.Egress = "intercept"
	if endpoints := chrome.Endpoints(pinned.Connect, r.options.Env); pinned.Connect != chrome.Auto && len(endpoints) > 0 {
		report.BrowserID = pin.BrowserID("endpoint", endpoints[0].String())
	}
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return err
	}
	a := b.attachment
	if a.endpoint.Profile != "" {
		report.BrowserID = pin.BrowserID("profile", a.endpoint.Profile)
	}
	pid, err := b.mainProcess(ctx)
	if err != nil {
		return err
	}
	report.BrowserBound, report.Weaker = true, a.limitations()
	if a.remote {
		return pin.Unhashed("the browser is on another machine")
	}
	if !r.hasBorrowedTab() {
		report.Egress = "proxy"
	}
	return pin.CheckProcess(pid, pinned, report)
}

// hasBorrowedTab reports whether the space that the run would start in has a borrowed tab.
func (r *Run) hasBorrowedTab() bool {
	defer r.lock()()
	if r.next == nil {
		return false
	}
	sp := r.sandbox.findSpaceLocked(*r.next)
	return sp != nil && slices.ContainsFunc(sp.tabs, func(t *tab) bool { return t.loan != nil })
}
