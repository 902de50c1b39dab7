package sandbox

import (
	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
)

// Fingerprint identifies the browser that a config launches.
type Fingerprint = chrome.Fingerprint

// FingerprintOf hashes the browser that would be launched, without running it.
func FingerprintOf(browser config.Browser, env wire.Env) (Fingerprint, error) {
	return chrome.FingerprintOf(browser.Executable, env)
}

// HashFile returns a file's SHA-256 in hex.
func HashFile(path string) (string, error) { return chrome.HashFile(path) }

// checkPin refuses a browser that has changed since it was pinned. It is called before each launch.
func checkPin(pinned config.Browser, env wire.Env) error {
	if pinned.Connect != "" || pinned.SHA256 == "" && pinned.LauncherSHA256 == "" {
		return nil
	}
	found, err := FingerprintOf(pinned, env)
	if err != nil {
		return err
	}
	return checkFingerprint(found, pinned)
}

// checkFingerprint fails if the browser is not the pinned one. It passes if nothing is pinned.
func checkFingerprint(f Fingerprint, pinned config.Browser) error {
	switch {
	case pinned.SHA256 != "" && pinned.SHA256 != f.SHA256:
		return errNotPinned("the hash of " + f.Binary + " is not browser.sha256")
	case pinned.LauncherSHA256 != "" && pinned.LauncherSHA256 != f.LauncherSHA256:
		return errNotPinned("the hash of the script that starts " + f.Binary + " is not browser.launcher_sha256")
	}
	return nil
}

func errNotPinned(reason string) error {
	return wire.Errorf(wire.BrowserUnavailable, "%s", reason).WithHint("If the user trusts what is installed, they can run `browserctl pin`.")
}
