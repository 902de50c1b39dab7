package preflight

import (
	"context"
	"fmt"
	"time"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/files"
	"run-browser/sandbox/policy"
)

// Doctor tests what a run needs. openTab opens a tab, to show that the browser works.
func Doctor(ctx context.Context, loaded *config.Config, mode policy.Mode, home string, openTab func(context.Context) (Browser, error)) []wire.Check {
	settings := wire.Check{Name: "config", OK: true, Detail: fmt.Sprintf("%s mode, from %s", mode, loaded.Path)}
	if !loaded.Found {
		settings.Detail = "the defaults, as there is no " + loaded.Path
	}
	checks := []wire.Check{settings, checkBrowser(ctx, openTab)}
	if proxy := loaded.Proxy.URL; proxy != nil {
		checks = append(checks, wire.Check{Name: "proxy", OK: true, Detail: "requests are sent to " + proxy.Host + ", as network.proxy says; it was not tried"})
	}
	if err := files.CheckDiskSpace(home, 0); err != nil {
		checks = append(checks, wire.Fault("disk", err))
	}
	return checks
}

func checkBrowser(ctx context.Context, openTab func(context.Context) (Browser, error)) wire.Check {
	// The rest of the ten seconds that `run doctor` may take is for the other checks and for cleaning up.
	const timeout = 8 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, wire.Errorf(wire.BrowserUnavailable, "the browser did not open a tab within %v", timeout).
		WithHint("Try again if the machine is busy, or if the browser is waiting for the user to allow remote debugging. Otherwise use `run stop`."))
	defer cancel()
	b, err := openTab(ctx)
	if err != nil {
		return wire.Fault("browser", err)
	}
	if b.Process == nil {
		where := "behind the proxy"
		if b.Remote {
			where = "remote"
		}
		return wire.Check{Name: "browser", OK: true, Detail: fmt.Sprintf("%s, attached at %s, %s", b.Version, b.Endpoint, where), Mend: b.limitations()}
	}
	display := "with windows"
	if b.Headless {
		display = "headless"
	}
	return wire.Check{Name: "browser", OK: true, Detail: fmt.Sprintf("%s at %s, %s, process %d", b.Version, b.Process.Executable(), display, b.Process.PID())}
}
