package chrome

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"run-browser/internal/wire"
)

// confinedApp is a browser that snap or Flatpak runs in a sandbox. It has a
// private /tmp and can't use hidden folders in the user's home, such as ~/.config.
type confinedApp struct {
	// command is the name of the command that the package installs.
	command string
	// folder is the part of the user's home that the app can always write to.
	folder string
	// profile is the user's everyday profile, relative to folder.
	profile string
}

var confinedApps = []confinedApp{
	{"chromium", "snap/chromium/common", "chromium"},
	{"brave", "snap/brave/common", "../current/.config/BraveSoftware/Brave-Browser"},
	{"com.google.Chrome", ".var/app/com.google.Chrome", "config/google-chrome"},
	{"org.chromium.Chromium", ".var/app/org.chromium.Chromium", "config/chromium"},
	{"com.microsoft.Edge", ".var/app/com.microsoft.Edge", "config/microsoft-edge"},
	{"com.brave.Browser", ".var/app/com.brave.Browser", "config/BraveSoftware/Brave-Browser"},
}

func (app confinedApp) stateFolder(env wire.Env) string {
	return filepath.Join(env.Get("HOME"), app.folder, "run-browser")
}

// ConfinedFolders returns every folder outside RUN_HOME in which DataFolder can put run's state.
func ConfinedFolders(env wire.Env) []string {
	folders := make([]string, len(confinedApps))
	for i, app := range confinedApps {
		folders[i] = app.stateFolder(env)
	}
	return folders
}

// DataFolder returns the folder for the files that the browser itself opens:
// profiles, unfinished downloads and uploads. It is runHome, unless the browser
// is a snap or a Flatpak.
func DataFolder(executable, runHome string, env wire.Env) string {
	program, _ := follow(executable, env)
	if !program.confined() || !filepath.IsAbs(env.Get("HOME")) {
		return runHome
	}
	for _, app := range confinedApps {
		if app.command == program.app {
			// Every spelling of runHome must give the same folder.
			if resolved, err := filepath.EvalSymlinks(runHome); err == nil {
				runHome = resolved
			}
			sum := sha256.Sum256([]byte(runHome))
			return filepath.Join(app.stateFolder(env), fmt.Sprintf("%x", sum[:8]))
		}
	}
	return runHome
}
