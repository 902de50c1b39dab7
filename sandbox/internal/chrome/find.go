// Package chrome finds and launches a Chromium-based browser.
package chrome

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"run-browser/internal/wire"
)

// Find returns the browser to launch: the configured one, then RUN_BROWSER, then an installed Chrome, Chromium, Edge or
// Brave. If a named browser is missing, it fails instead of choosing another.
func Find(configured string, env wire.Env) (string, error) {
	return system{runtime.GOOS, "/", env}.find(configured)
}

// system is where browsers are looked for. Tests use it to simulate other machines.
type system struct {
	goos, root string
	env        wire.Env
}

func (s system) find(configured string) (string, error) {
	for _, named := range []struct{ source, name string }{
		{"browser.executable", configured},
		{"RUN_BROWSER", s.env.Get("RUN_BROWSER")},
	} {
		if named.name == "" {
			continue
		}
		if path := s.lookPath(named.name); path != "" {
			return path, nil
		}
		return "", wire.Errorf(wire.BrowserUnavailable, "%s names %s, which is not a program on this machine", named.source, named.name).
			WithHint("Correct or remove it. To install a browser: %s", InstallCommand())
	}
	for _, name := range s.usualNames() {
		if path := s.lookPath(name); path != "" {
			return path, nil
		}
	}
	return "", wire.Errorf(wire.BrowserUnavailable, "no Chrome, Chromium, Edge or Brave was found on PATH or in the usual folders").
		WithHint("Set browser.executable in config.toml, or install one: %s", InstallCommand())
}

func (s system) usualNames() []string {
	if s.goos == "darwin" {
		return macBrowsers(s.root, s.env.Get("HOME"))
	}
	names := []string{
		"google-chrome-stable", "google-chrome", "chromium", "chromium-browser",
		"microsoft-edge-stable", "microsoft-edge", "brave-browser", "brave",
	}
	for _, app := range confinedApps {
		names = append(names, app.command)
	}
	return names
}

// commandFolders returns the caller's PATH, followed by the folders that packages
// install commands in. Some agents start run with no PATH at all.
func (s system) commandFolders() []string {
	folders := filepath.SplitList(s.env.Get("PATH"))
	for _, folder := range []string{"usr/local/bin", "usr/bin", "snap/bin", "var/lib/flatpak/exports/bin"} {
		folders = append(folders, filepath.Join(s.root, folder))
	}
	data := cmp.Or(s.env.Get("XDG_DATA_HOME"), filepath.Join(s.env.Get("HOME"), ".local/share"))
	return append(folders, filepath.Join(data, "flatpak/exports/bin"))
}

// lookPath returns the absolute path of a program, or "". It skips relative
// folders, because a script could have written there.
func (s system) lookPath(name string) string {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, folder := range s.commandFolders() {
			candidates = append(candidates, filepath.Join(folder, name))
		}
	}
	for _, path := range candidates {
		info, err := os.Stat(path)
		if err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// InstallCommand returns the command that installs a browser on this system.
func InstallCommand() string {
	release, _ := os.ReadFile("/etc/os-release")
	return installCommand(runtime.GOOS, string(release))
}

func installCommand(goos, osRelease string) string {
	if goos == "darwin" {
		return "brew install --cask google-chrome"
	}
	var ids string
	for line := range strings.Lines(osRelease) {
		if strings.HasPrefix(line, "ID=") || strings.HasPrefix(line, "ID_LIKE=") {
			ids += line
		}
	}
	for _, system := range []struct{ id, command string }{
		{"ubuntu", "sudo apt-get install ./google-chrome-stable_current_amd64.deb (from google.com/chrome), or sudo snap install chromium"},
		{"debian", "sudo apt-get install chromium"},
		{"fedora", "sudo dnf install chromium"},
		{"arch", "sudo pacman -S chromium"},
		{"alpine", "sudo apk add chromium"},
		{"suse", "sudo zypper install chromium"},
	} {
		if strings.Contains(ids, system.id) {
			return system.command
		}
	}
	return "install the chromium package of your system"
}
