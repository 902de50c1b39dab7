package sandbox

import (
	"cmp"
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/pin"
	"run-browser/sandbox/policy"
)

// Preflight runs the checks of --gate. The error is the first check that fails or can't be confirmed.
func (r *Run) Preflight(ctx context.Context) (wire.Preflight, error) {
	report := wire.Preflight{Permission: r.StartingPolicy().Mode().Permission(), Columns: r.options.Script.Columns}
	// Each step runs even if the other fails, so that the report is as complete as possible.
	browserErr := r.preflightBrowser(ctx, &report)
	if expected := r.options.Script.ExpectBrowser; expected != "" && expected != report.BrowserID {
		report.BrowserBound = false
		browserErr = wire.Errorf(wire.BrowserUnavailable, "the browser's id is %s, not the %.80q of --expect-browser", report.BrowserID, expected).
			WithHint("Check RUN_HOME, and [browser] in %s.", policy.ConfigFile)
	}
	failure := cmp.Or(browserErr, pin.CheckSelf(r.config.Browser, &report))
	if report.OK = failure == nil; !report.OK {
		report.Reason = wire.AsError(failure, wire.BrowserUnavailable).Message
	}
	return report, failure
}

func (r *Run) preflightBrowser(ctx context.Context, report *wire.Preflight) error {
	pinned := r.config.Browser
	if pinned.Connect != "" {
		return r.preflightAttached(ctx, report)
	}
	report.BrowserID, report.Egress = pin.BrowserID("profile", r.sandbox.options.Home), "proxy"
	found, err := FingerprintOf(pinned, r.options.Env)
	if err != nil {
		return err
	}
	report.Executable, report.SHA256 = found.Binary, found.SHA256
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return err
	}
	pid, err := b.mainProcess(ctx)
	if err != nil {
		return err
	}
	report.BrowserBound = true
	switch {
	case b.process == nil || !b.process.Runs(found.Binary, pid):
		return wire.Errorf(wire.BrowserUnavailable, "the running browser is not %s as it is now on disk", found.Binary).
			WithHint("`run stop` ends it. If that doesn't help, the user can set browser.executable to the browser's own binary.")
	case pinned.SHA256 == "":
		return pin.NotPinned("the browser is not pinned")
	}
	return pin.CheckFingerprint(found, pinned)
}

// mainProcess asks the browser for its process id, which also shows that it is responding.
func (b *browser) mainProcess(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, launchTimeout, wire.Errorf(wire.BrowserUnavailable, "the browser doesn't answer"))
	defer cancel()
	answer, err := browserCall(ctx, b, systeminfo.GetProcessInfo, proto.Empty{})
	for _, process := range answer.ProcessInfo {
		if process.Type == "browser" {
			return int(process.ID), nil
		}
	}
	return 0, err
}
