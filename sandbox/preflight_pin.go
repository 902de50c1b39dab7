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
