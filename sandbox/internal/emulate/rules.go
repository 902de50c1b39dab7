package emulate

import (
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/policy"
)

const maxScripts = 1000

// Tab is what the rules need to know about a tab.
type Tab struct {
	// Attached is true in a browser that run didn't launch, and Unproxied if the tab's connections bypass the proxy.
	Borrowed, Attached, Unproxied, HasLogin bool
}

// Decide decides whether the tab may have its own settings, and its space the shared ones.
func (t Tab) Decide(own, shared Settings) policy.Decision {
	switch {
	case own.ClockOffset != 0 && t.Borrowed:
		return policy.Never("the clock of a borrowed tab can't be changed, because that would outlast the loan")
	case shared.Locates() && t.Attached:
		return policy.Never("geolocation can't be granted in an attached browser, where a new tab could read the real position")
	case shared.AcceptLocalCertificates && t.HasLogin:
		return policy.Never("untrusted certificates are never accepted in a space with a login")
	case shared.AcceptLocalCertificates && t.Unproxied:
		return policy.Never("untrusted certificates are never accepted in a remote browser, whose connections can't be checked")
	}
	return policy.Decision{Verdict: policy.Allow}
}

// FailsOffline reports whether a tab's request could be a dedicated worker's, which the browser would let through
// although the tab is offline. Such a fetch can't be told from the page's.
func (s Settings) FailsOffline(kind network.ResourceType) bool {
	return s.Offline && (kind == network.ResourceTypeXHR || kind == network.ResourceTypeFetch)
}

// Scripts is the scripts for new documents that cdp() has added to a tab. It is not safe for concurrent use.
type Scripts struct{ added map[string]bool }

// Note records the script that a command has added, if it added one.
func (s *Scripts) Note(method string, result jsontext.Value) {
	if method != page.CommandAddScriptToEvaluateOnNewDocument || len(s.added) >= maxScripts {
		return
	}
	if s.added == nil {
		s.added = map[string]bool{}
	}
	s.added[cdp.Field(result, "identifier")] = true
}

// CheckRemoval keeps a command from removing a script that cdp() did not add, such as our own page code.
func (s *Scripts) CheckRemoval(method string, params jsontext.Value) error {
	if method != page.CommandRemoveScriptToEvaluateOnNewDocument || s.added[cdp.Field(params, "identifier")] {
		return nil
	}
	return wire.Errorf(wire.NotFound, "no script with that identifier was added to this tab").
		WithHint("Pass the { identifier } that %s returned.", page.CommandAddScriptToEvaluateOnNewDocument)
}

// RevealsPosition reports whether a command would let a page of the space read the user's real position.
func (s Settings) RevealsPosition(method string) bool {
	return method == emulation.CommandClearGeolocationOverride && s.Locates()
}
