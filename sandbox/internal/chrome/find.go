// Package chrome finds and launches a Chromium-based browser.
package chrome

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"run-browser/internal/wire"
)

// Find returns the browser to launch: the configured one, else RUN_BROWSER,
// else the installed Chrome, Chromium, Edge or Brave. A named browser that is
// missing is an error, never a reason to take another.
func Find(configured string, env wire.Env) (string, error) {
	for _, named := range []struct{ source, name string }{
		{"browser.executable", configured},
		{"RUN_BROWSER", env.Get("RUN_BROWSER")},
	} {
		if named.name == "" {
			continue
		}
		if path := lookPath(named.name, env); path != "" {
			return path, nil
		}
		return "", wire.Errorf(wire.BrowserUnavailable, "%s names %s, which is not a program on this machine", named.source, named.name).
			WithHint("Correct or remove it. To install a browser: %s", InstallCommand())
	}
	for _, name := range usualNames(env) {
		if path := lookPath(name, env); path != "" {
			return path, nil
		}
	}
	return "", wire.Errorf(wire.BrowserUnavailable, "no Chrome, Chromium, Edge or Brave is installed").
		WithHint("Install one: %s", InstallCommand())
}

func usualNames(env wire.Env) []string {
	if runtime.GOOS != "darwin" {
		return []string{
			"google-chrome-stable", "google-chrome", "chromium", "chromium-browser",
			"microsoft-edge-stable", "microsoft-edge", "brave-browser", "brave",
		}
	}
	var paths []string
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		for _, root := range []string{"/", env.Get("HOME")} {
			paths = append(paths, filepath.Join(root, "Applications", app+".app", "Contents", "MacOS", app))
		}
	}
	return append(paths, "chromium")
}

// lookPath searches the caller's PATH, not the daemon's. It passes over relative
// folders, where a script could have written.
func lookPath(name string, env wire.Env) string {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, folder := range filepath.SplitList(env.Get("PATH")) {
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
