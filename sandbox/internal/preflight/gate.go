// Package preflight turns what is known about the browser into the reports of --gate and `run doctor`.
package preflight

import (
	"cmp"
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/pin"
	"run-browser/sandbox/policy"
)

// Browser describes a running browser.
type Browser struct {
	Session  cdp.Session
	Version  string
	Headless bool
	// Process is nil for a browser that we attached to, at Endpoint. Remote is true if that one can't reach the proxy.
	Process  *chrome.Process
	Endpoint chrome.Endpoint
	Remote   bool
}

// limitations describes what can't be enforced in an attached browser.
func (b Browser) limitations() string {
	if b.Remote {
		return "it can't reach the proxy, so the host rules are enforced only by interception: WebSockets, WebRTC, WebTransport, prefetches " +
			"and the first requests of service and shared workers bypass them; downloads, uploads and local files are refused"
	}
	return "WebRTC can bypass the host rules, because only a launch flag stops it; " +
		"in a borrowed tab so can WebSockets, WebTransport, prefetches, and service and shared workers"
}

// mainProcess asks the browser for its process id, which also shows that it is responding.
func (b Browser) mainProcess(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, chrome.LaunchTimeout, wire.Errorf(wire.BrowserUnavailable, "the browser doesn't answer"))
	defer cancel()
	answer, err := cdp.Call(ctx, b.Session, systeminfo.GetProcessInfo, proto.Empty{})
	for _, process := range answer.ProcessInfo {
		if process.Type == "browser" {
			return int(process.ID), nil
		}
	}
	return 0, err
}

// Gate checks that a script would run in the browser and the program that the user has pinned.
type Gate struct {
	Pinned config.Browser
	Script wire.Script
	Mode   policy.Mode
	// Home is the state folder, and Env is the caller's environment.
	Home string
	Env  wire.Env
	// Start launches or attaches to the browser, unless it is running.
	Start func(context.Context) (Browser, error)
	// HasBorrowedTab reports whether the space that the script would start in has a borrowed tab.
	HasBorrowedTab func() bool
}

// Check returns the report. The error is the first check that fails or can't be confirmed.
func (g Gate) Check(ctx context.Context) (wire.Preflight, error) {
	report := wire.Preflight{Permission: g.Mode.Permission(), Columns: g.Script.Columns}
	checkBrowser := g.checkLaunched
	if g.Pinned.Connect != "" {
		checkBrowser = g.checkAttached
	}
	// Each step runs even if the other fails, so that the report is as complete as possible.
	browserErr := checkBrowser(ctx, &report)
	if expected := g.Script.ExpectBrowser; expected != "" && expected != report.BrowserID {
		report.BrowserBound = false
		browserErr = wire.Errorf(wire.BrowserUnavailable, "the browser's id is %s, not the %.80q of --expect-browser", report.BrowserID, expected).
			WithHint("Check RUN_HOME, and [browser] in %s.", policy.ConfigFile)
	}
	failure := cmp.Or(browserErr, pin.CheckSelf(g.Pinned, &report))
	if report.OK = failure == nil; !report.OK {
		report.Reason = wire.AsError(failure, wire.BrowserUnavailable).Message
	}
	return report, failure
}

func (g Gate) checkLaunched(ctx context.Context, report *wire.Preflight) error {
	report.BrowserID, report.Egress = pin.BrowserID("profile", g.Home), "proxy"
	found, err := chrome.FingerprintOf(g.Pinned.Executable, g.Env)
	if err != nil {
		return err
	}
	report.Executable, report.SHA256 = found.Binary, found.SHA256
	b, err := g.Start(ctx)
	if err != nil {
		return err
	}
	pid, err := b.mainProcess(ctx)
	if err != nil {
		return err
	}
	report.BrowserBound = true
	switch {
	case b.Process == nil || !b.Process.Runs(found.Binary, pid):
		return wire.Errorf(wire.BrowserUnavailable, "the running browser is not %s as it is now on disk", found.Binary).
			WithHint("`run stop` ends it. If that doesn't help, the user can set browser.executable to the browser's own binary.")
	case g.Pinned.SHA256 == "":
		return pin.NotPinned("the browser is not pinned")
	}
	return pin.CheckFingerprint(found, g.Pinned)
}

// checkAttached hashes the binary of the running process, because we did not choose which binary was launched.
func (g Gate) checkAttached(ctx context.Context, report *wire.Preflight) error {
	report.Egress = "intercept"
	if endpoints := chrome.Endpoints(g.Pinned.Connect, g.Env); g.Pinned.Connect != chrome.Auto && len(endpoints) > 0 {
		report.BrowserID = pin.BrowserID("endpoint", endpoints[0].String())
	}
	b, err := g.Start(ctx)
	if err != nil {
		return err
	}
	if b.Endpoint.Profile != "" {
		report.BrowserID = pin.BrowserID("profile", b.Endpoint.Profile)
	}
	pid, err := b.mainProcess(ctx)
	if err != nil {
		return err
	}
	report.BrowserBound, report.Weaker = true, b.limitations()
	if b.Remote {
		return pin.Unhashed("the browser is on another machine")
	}
	if !g.HasBorrowedTab() {
		report.Egress = "proxy"
	}
	return pin.CheckProcess(pid, g.Pinned, report)
}
