package sandbox

import (
	"context"

	protobrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// unproxiedLocked reports whether the tab's requests bypass the proxy, so that only interception applies the rules to
// them.
func (t *tab) unproxiedLocked() bool { return t.loan != nil || t.space.browser.isRemote() }

// downloadBehavior sends a context's downloads to its space, unless they would land on another machine.
func (b *browser) downloadBehavior() protobrowser.SetDownloadBehaviorBehavior {
	if b.isRemote() {
		return protobrowser.SetDownloadBehaviorBehaviorDeny
	}
	return protobrowser.SetDownloadBehaviorBehaviorAllowAndName
}

// refuseDownloadLocked ends a download that can't reach the space's folder.
func (b *browser) refuseDownloadLocked(d *download, from *tab) {
	why := "a remote browser can't save files on this machine"
	if from.loan != nil {
		why = "a borrowed tab would save it among the user's own downloads"
		b.conn.Send("", protobrowser.CommandCancelDownload, protobrowser.CancelDownloadParams{GUID: d.guid})
	}
	if from.unproxiedLocked() {
		b.endDownloadLocked(d, wire.Errorf(wire.Denied, "the download of %s was cancelled, as %s", d.Name, why).
			WithHint("Fetch its URL with browserFetch, and save that with writeFile."))
	}
}

// needFiles returns an error if the space's browser can't be given a file from this machine.
func (sp *space) needFiles() error {
	defer sp.sandbox.lock()()
	if sp.browser.isRemote() {
		return policy.Decision{
			Verdict: policy.Deny, Rule: "a remote browser", Reason: "a remote browser can't open or upload this machine's files",
			Change: "remove browser.connect from config.toml, to use a browser on this machine",
		}.Err()
	}
	return nil
}

// CheckActivation checks a mouse press or Enter, before any of it is sent. With the middle button or a modifier, a link
// opens a tab whose first request can be intercepted only in a browser that we launched.
func (t Tab) CheckActivation(ctx context.Context, button input.MouseButton, modifiers int64) error {
	if modifiers == 0 && button != input.MouseButtonMiddle {
		return nil
	}
	unlock := t.run.lock()
	b, where := t.tab.main.session.browser, ""
	b.interceptAtBrowserLevelLocked()
	switch {
	case t.tab.closed != nil:
	case t.tab.unproxiedLocked():
		where = "in a borrowed tab or a remote browser"
	case b.attachment != nil && t.run.restrictsNavigationLocked():
		where = "with a login or a site tool in an attached browser"
	}
	unlock()
	if where == "" {
		return nil
	}
	return t.run.deny(ctx, where+", a middle click, or a click or Enter with a modifier, could open a tab that the rules miss",
		"Click without a modifier, or open the link with openOrReuseTab(url).")
}
