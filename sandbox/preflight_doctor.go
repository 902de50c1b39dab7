package sandbox

import (
	"context"
	"fmt"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/files"
)

// Checks tests what a run needs, for `run doctor`. It opens a tab to test the browser.
func (r *Run) Checks(ctx context.Context) []wire.Check {
	config := wire.Check{Name: "config", OK: true, Detail: fmt.Sprintf("%s mode, from %s", r.Policy().Mode(), r.config.Path)}
	if !r.config.Found {
		config.Detail = "the defaults, as there is no " + r.config.Path
	}
	checks := []wire.Check{config, r.checkBrowser(ctx)}
	if proxy := r.config.Proxy.URL; proxy != nil {
		checks = append(checks, wire.Check{Name: "proxy", OK: true, Detail: "requests are sent to " + proxy.Host + ", as network.proxy says; it was not tried"})
	}
	if err := files.CheckDiskSpace(r.sandbox.options.Home, 0); err != nil {
		checks = append(checks, wire.Fault("disk", err))
	}
	return checks
}

func (r *Run) checkBrowser(ctx context.Context) wire.Check {
	// The rest of the ten seconds that `run doctor` may take is for the other checks and for cleaning up.
	const timeout = 8 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, wire.Errorf(wire.BrowserUnavailable, "the browser did not open a tab within %v", timeout).
		WithHint("Try again if the machine is busy, or if the browser is waiting for the user to allow remote debugging. Otherwise use `run stop`."))
	defer cancel()
	ctx, stop := r.sandbox.whileResponsive(ctx)
	defer stop()
	tab, err := r.NewTab(ctx)
	if err != nil {
		return wire.Fault("browser", err)
	}
	b := tab.session().browser
	if b.attachment != nil {
		return b.checkAttached()
	}
	display := "with windows"
	if b.headless {
		display = "headless"
	}
	return wire.Check{Name: "browser", OK: true, Detail: fmt.Sprintf("%s at %s, %s, process %d", b.version, b.process.Executable(), display, b.process.PID())}
}
