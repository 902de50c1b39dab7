package pin

import (
	"testing"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
)

func TestOnlyThePinnedFingerprintPasses(t *testing.T) {
	found := chrome.Fingerprint{Binary: "chrome", SHA256: "a", LauncherSHA256: "b"}
	for _, c := range []struct {
		binary, launcher string
		ok               bool
	}{
		{"", "", true}, {"a", "", true}, {"a", "b", true}, {"x", "b", false}, {"a", "x", false},
	} {
		if err := CheckFingerprint(found, config.Browser{SHA256: c.binary, LauncherSHA256: c.launcher}); (err == nil) != c.ok {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestThisProgramMustBePinned(t *testing.T) {
	var report wire.Preflight
	if CheckSelf(config.Browser{}, &report) == nil {
		t.Error("passed without a pin")
	}
	for hash, ok := range map[string]bool{report.RunSHA256: true, "other": false} {
		if err := CheckSelf(config.Browser{RunSHA256: hash}, &report); (err == nil) != ok {
			t.Errorf("%s: got %v", hash, err)
		}
	}
}
