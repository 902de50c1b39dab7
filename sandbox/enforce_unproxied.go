package sandbox

import (
	"context"
	"errors"
	"strings"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/policy"
)

// unproxiedLocked reports whether the tab's requests don't pass the proxy, so that
// interception alone holds them to the rules.
func (t *tab) unproxiedLocked() bool { return t.loan != nil || t.space.browser.isRemote() }

// proceedLocked lets a request go on that has passed the rules by its host's name.
// Where no proxy will, it first judges the host's addresses.
func (s *session) proceedLocked(paused pausedRequest, topLevel bool) {
	onward := fetch.ContinueRequestParams{RequestID: paused.RequestID}
	to, leaves := egress.Destination{}, false
	if s.tab.unproxiedLocked() {
		to, leaves = destinationOf(paused)
	}
	if !leaves {
		sendInternal(s, fetch.ContinueRequest, onward)
		return
	}
	route := s.tab.space.route
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
		defer cancel()
		// A name that can't be looked up here is left to the browser, which may know it.
		_, err := route.Check(ctx, to)
		refusal, refused := errors.AsType[*wire.Error](err)
		defer s.browser.sandbox.lock()()
		switch {
		case s.dead:
		case !refused:
			sendInternal(s, fetch.ContinueRequest, onward)
		case topLevel:
			s.tab.main.refuseNavigationLocked(refusal)
			sendInternal(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
		default:
			sendInternal(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
		}
	}()
}

// destinationOf reports false for a request that stays in the browser.
func destinationOf(paused pausedRequest) (egress.Destination, bool) {
	u, err := policy.ParseURL(paused.Request.URL)
	if err != nil {
		return egress.Destination{}, false
	}
	to, err := egress.DestinationOf(paused.Request.Method, u)
	return to, err == nil
}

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

// needFiles says why the space's browser can't be given a file of this machine.
func (sp *space) needFiles() error {
	defer sp.sandbox.lock()()
	if sp.browser.isRemote() {
		return wire.Errorf(wire.Denied, "a remote browser can't open or upload this machine's files").
			WithHint("A person can remove browser.connect from config.toml, to use a browser on this machine.")
	}
	return nil
}

// CheckActivation judges a press of a mouse button, or of Enter, before any of it is sent. With
// the middle button or a modifier, a link opens a tab whose first request only a launched browser lets us intercept.
func (t Tab) CheckActivation(button input.MouseButton, modifiers int64) error {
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
	return t.run.refused(wire.Errorf(wire.Denied, "%s, a middle click, or a click or Enter with a modifier, could open a tab that the rules miss", where).
		WithHint("Click plainly, or open the link with openOrReuseTab(url).").WithEffect(wire.None))
}

// checkModifiedInput is PermitActivation for each command, whoever sends it.
func (o *outgoing) checkModifiedInput() error {
	if !strings.HasPrefix(o.method, "Input.") {
		return nil
	}
	var event struct {
		Type      string            `json:"type"`
		Button    input.MouseButton `json:"button"`
		Modifiers int64             `json:"modifiers"`
		Key       string            `json:"key"`
		Text      string            `json:"text"`
		KeyCode   int               `json:"windowsVirtualKeyCode"`
	}
	if err := o.decode(&event); err != nil {
		return err
	}
	presses := event.Type == "mousePressed" || event.Type == "mouseReleased" || event.Type == "touchEnd"
	if presses || event.Key == "Enter" || event.Text == "\r" || event.KeyCode == '\r' {
		return o.tab.CheckActivation(event.Button, event.Modifiers)
	}
	return nil
}
