package chrome

import "run-browser/internal/wire"

const managedHint = "Ask the user to check chrome://policy. Their administrator can change it, or tell them which browser to set as browser.executable."

// DevToolsDisabled returns the error for a browser that creates a page, but refuses to attach to it.
func DevToolsDisabled() error {
	return wire.Errorf(wire.BrowserUnavailable, "the browser refuses to debug its pages, as it does when the policy DeveloperToolsAvailability is 2").
		WithHint(managedHint)
}
