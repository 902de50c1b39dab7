package chrome

import (
	"regexp"
	"strconv"

	"run-browser/internal/wire"
)

// MinimumVersion is the first major version of Chromium that reports
// TargetInfo.parentFrameId, without which cross-site frames are lost.
const MinimumVersion = 141

// CheckVersion refuses a browser that is too old, given the result of
// Browser.getVersion. It accepts one that names no Chromium version.
func CheckVersion(product, userAgent string) error {
	found := regexp.MustCompile(`(?:Chrome|Edg)/(\d+)`).FindStringSubmatch(product + " " + userAgent)
	if found == nil {
		return nil
	}
	if major, _ := strconv.Atoi(found[1]); major < MinimumVersion {
		return wire.Errorf(wire.BrowserUnavailable, "the browser is based on Chromium %d, and run needs %d or later", major, MinimumVersion).
			WithHint("Ask the user to update it, or to name another under [browser] in config.toml.")
	}
	return nil
}
