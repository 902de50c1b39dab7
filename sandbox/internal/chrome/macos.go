package chrome

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const chromeForTesting = "Google Chrome for Testing"

func bundleExecutable(folder, app string) string {
	return filepath.Join(folder, app+".app", "Contents", "MacOS", app)
}

// macBrowsers returns the paths to try on macOS. Chrome for Testing comes first
// because it is an app of its own, to which macOS sends none of the user's links.
func macBrowsers(root, home string) []string {
	applications := []string{filepath.Join(root, "Applications"), filepath.Join(home, "Applications")}
	paths := []string{newestChromeForTesting(append([]string{
		filepath.Join(home, ".cache/puppeteer/chrome/*/chrome-mac*"),
		filepath.Join(home, "Library/Caches/ms-playwright/chromium-*/chrome-mac*"),
	}, applications...))}
	for _, app := range []string{"Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"} {
		for _, folder := range applications {
			paths = append(paths, bundleExecutable(folder, app))
		}
	}
	return append(paths, "chromium")
}

// newestChromeForTesting returns "" if no copy is new enough. Chrome for Testing
// never updates itself, so the caches of other tools often contain old ones.
func newestChromeForTesting(folderPatterns []string) (newest string) {
	version := regexp.MustCompile(`<key>CFBundleShortVersionString</key>\s*<string>(\d+)`)
	best := MinimumVersion - 1
	for _, pattern := range folderPatterns {
		paths, _ := filepath.Glob(bundleExecutable(pattern, chromeForTesting))
		for _, path := range paths {
			plist, _ := os.ReadFile(filepath.Join(path, "../../Info.plist"))
			if found := version.FindSubmatch(plist); found != nil {
				if major, _ := strconv.Atoi(string(found[1])); major > best {
					best, newest = major, path
				}
			}
		}
	}
	return newest
}

// IsEverydayApp reports whether the browser is a macOS app that the user may
// also browse with. While it runs, macOS can send it their links and Dock clicks.
func (p *Process) IsEverydayApp() bool {
	return strings.Contains(p.Executable(), ".app/Contents/MacOS/") && filepath.Base(p.Executable()) != chromeForTesting
}
