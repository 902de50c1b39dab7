// Package pin compares the browser and this program with the hashes in the config.
package pin

import (
	"crypto/sha256"
	"fmt"
	"os"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/policy"
)

// CheckBeforeLaunch refuses a browser that has changed since it was pinned. It is called before each launch.
func CheckBeforeLaunch(pinned config.Browser, env wire.Env) error {
	if pinned.Connect != "" || pinned.SHA256 == "" && pinned.LauncherSHA256 == "" {
		return nil
	}
	found, err := chrome.FingerprintOf(pinned.Executable, env)
	if err != nil {
		return err
	}
	return CheckFingerprint(found, pinned)
}

// CheckFingerprint fails if the browser is not the pinned one. It passes if nothing is pinned.
func CheckFingerprint(f chrome.Fingerprint, pinned config.Browser) error {
	switch {
	case pinned.SHA256 != "" && pinned.SHA256 != f.SHA256:
		return NotPinned("the hash of " + f.Binary + " is not browser.sha256")
	case pinned.LauncherSHA256 != "" && pinned.LauncherSHA256 != f.LauncherSHA256:
		return NotPinned("the hash of the script that starts " + f.Binary + " is not browser.launcher_sha256")
	}
	return nil
}

// NotPinned is the error for a program whose hash is missing from the config or differs from it.
func NotPinned(reason string) error {
	return wire.Errorf(wire.BrowserUnavailable, "%s", reason).WithHint("If the user trusts what is installed, they can run `browserctl pin`.")
}

// Unhashed is the error for an attached browser whose binary can't be read.
func Unhashed(why string) error {
	return wire.Errorf(wire.BrowserUnavailable, "%s, so its hash can't be checked", why).
		WithHint("The user can remove browser.connect from %s, or allow this to run without the gate.", policy.ConfigFile)
}

// BrowserID returns a short, stable id for a profile or an endpoint.
func BrowserID(kind, name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", kind, sum[:8])
}

// CheckSelf adds the hash of this program to the report, and fails unless it is the pinned one.
func CheckSelf(pinned config.Browser, report *wire.Preflight) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if report.RunSHA256, err = chrome.HashFile(self); err != nil {
		return err
	}
	switch pinned.RunSHA256 {
	case report.RunSHA256:
		return nil
	case "":
		return NotPinned("run is not pinned")
	}
	return NotPinned("the hash of " + self + " is not browser.run_sha256")
}

// CheckProcess adds the binary of a running browser to the report, and fails unless it is the pinned one.
func CheckProcess(pid int, pinned config.Browser, report *wire.Preflight) (err error) {
	running := fmt.Sprintf("/proc/%d/exe", pid)
	if report.Executable, err = os.Readlink(running); err != nil {
		return Unhashed("this system doesn't show which binary the attached browser runs")
	}
	if report.SHA256, err = chrome.HashFile(running); err != nil {
		return err
	}
	switch pinned.SHA256 {
	case report.SHA256:
		return nil
	case "":
		return NotPinned("the browser is not pinned")
	}
	return wire.Errorf(wire.BrowserUnavailable, "the hash of the attached %s is not browser.sha256", report.Executable).
		WithHint("If the user trusts it, they can set browser.executable to it, restart it if it has been updated, and run `browserctl pin`.")
}
