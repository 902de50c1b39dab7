package sandbox

import (
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"
)

// A link that is followed with a modifier or the middle button opens a tab that
// the browser doesn't hold for us: its first navigation, with all its redirects,
// passes that tab's interception by. The browser's own interception sees it.

// interceptAtBrowserLevelLocked comes before a command that could open such a tab. As each
// document is then paused twice, it is on only from the first need.
func (b *browser) interceptAtBrowserLevelLocked() {
	// In an attached browser it would pause the user's own pages.
	if b.interceptsAtBrowserLevel || b.attachment != nil {
		return
	}
	b.interceptsAtBrowserLevel = true
	b.conn.Send("", fetch.CommandEnable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: "*", ResourceType: network.ResourceTypeDocument}}})
}

// documentPausedLocked judges the navigation of a tab whose own interception, which comes first, has seen none.
func (b *browser) documentPausedLocked(paused pausedRequest) {
	id := target.ID(paused.FrameID)
	if b.overLimit[id] {
		b.conn.Send("", fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
		return
	}
	for _, sp := range b.spaces {
		if t := sp.tabLocked(id); t != nil && !t.intercepted {
			// With no id, a session answers on the browser's own.
			(&session{browser: b, tab: t, root: t.main}).requestPausedLocked(paused)
			return
		}
	}
	b.conn.Send("", fetch.CommandContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
}

// restrictsNavigationLocked reports whether the run has rules for a tab's page that the proxy can't apply.
func (r *Run) restrictsNavigationLocked() bool { return len(r.bound)+len(r.toolScope.layers) > 0 }
