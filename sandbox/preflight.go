package sandbox

import (
	"context"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/preflight"
)

// Preflight runs the checks of --gate. The error is the first check that fails or can't be confirmed.
func (r *Run) Preflight(ctx context.Context) (wire.Preflight, error) {
	return preflight.Gate{
		Pinned: r.config.Browser, Script: r.options.Script, Mode: r.StartingPolicy().Mode(), Home: r.sandbox.options.Home, Env: r.options.Env,
		HasBorrowedTab: r.hasBorrowedTab,
		Start: func(ctx context.Context) (preflight.Browser, error) {
			b, err := r.ensureBrowser(ctx)
			if err != nil {
				return preflight.Browser{}, err
			}
			return b.describe(), nil
		},
	}.Check(ctx)
}

func (r *Run) hasBorrowedTab() bool {
	defer r.lock()()
	sp := r.nextSpaceLocked()
	return sp != nil && sp.hasBorrowedTabLocked()
}

// Checks tests what a run needs, for `run doctor`. It opens a tab to test the browser.
func (r *Run) Checks(ctx context.Context) []wire.Check {
	return preflight.Doctor(ctx, r.config, r.Policy().Mode(), r.sandbox.options.Home, func(ctx context.Context) (preflight.Browser, error) {
		ctx, stop := r.sandbox.whileResponsive(ctx)
		defer stop()
		tab, err := r.NewTab(ctx)
		if err != nil {
			return preflight.Browser{}, err
		}
		return tab.session().browser.describe(), nil
	})
}

func (b *browser) describe() preflight.Browser {
	described := preflight.Browser{Session: b.session(), Version: b.version, Headless: b.headless, Process: b.process}
	if a := b.attachment; a != nil {
		described.Endpoint, described.Remote = a.endpoint, a.remote
	}
	return described
}

// Fingerprint identifies the browser that a config launches.
type Fingerprint = chrome.Fingerprint

// FingerprintOf hashes the browser that would be launched, without running it.
func FingerprintOf(browser config.Browser, env wire.Env) (Fingerprint, error) {
	return chrome.FingerprintOf(browser.Executable, env)
}

// HashFile returns a file's SHA-256 in hex.
func HashFile(path string) (string, error) { return chrome.HashFile(path) }
