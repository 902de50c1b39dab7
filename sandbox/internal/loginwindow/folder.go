package loginwindow

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"run-browser/internal/wire"
)

// lockProfile creates the sign-in window's profile if it is missing, and keeps other sign-in windows out of it until unlock is called.
func lockProfile(folder string) (unlock func(), err error) {
	if err := create(folder); err != nil {
		return nil, wire.Errorf(wire.BrowserUnavailable, "the profile can't be created: %v", err)
	}
	lock := flock.New(filepath.Join(folder, "signin.lock"))
	if got, _ := lock.TryLock(); !got {
		return nil, wire.Errorf(wire.BrowserUnavailable, "another `browserctl login` has the profile open").WithHint("Finish that one first.")
	}
	return func() { _ = lock.Close() }, nil
}

// create gives a new profile a preferences file. Chromium treats a profile without one as new, and a new profile drops
// its session cookies when its last window closes.
func create(folder string) error {
	preferences := filepath.Join(folder, "Default", "Preferences")
	if _, err := os.Stat(preferences); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(preferences), 0o700); err != nil {
		return err
	}
	return os.WriteFile(preferences, []byte(`{"session": {"restore_on_startup": 1}}`), 0o600)
}

// forgetTabs keeps the next launch from reopening the last tabs, which is a side effect of keeping session cookies.
func forgetTabs(folder string) { _ = os.RemoveAll(filepath.Join(folder, "Default", "Sessions")) }
