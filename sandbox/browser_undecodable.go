package sandbox

import (
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/targets"
)

// undecodableLocked handles an event whose parameters could not be decoded. Whatever the event paused is ended,
// because it can neither stay paused nor continue unchecked. Events that no check depends on are dropped.
func (b *browser) undecodableLocked(event cdp.Event) {
	request := fetch.RequestID(cdp.Field(event.Params, "requestId"))
	switch event.Method {
	case "Fetch.requestPaused":
		b.conn.Send(event.Session, fetch.CommandFailRequest, fetch.FailRequestParams{RequestID: request, ErrorReason: network.ErrorReasonBlockedByClient})
	case "Fetch.authRequired":
		cancel := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
		b.conn.Send(event.Session, fetch.CommandContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: request, AuthChallengeResponse: cancel})
	case "Browser.downloadWillBegin":
		b.cancelUntrackedLocked(cdp.Field(event.Params, "guid"))
	case "Target.attachedToTarget":
		session := target.SessionID(cdp.Field(event.Params, "sessionId"))
		switch {
		case event.Session != "":
			b.abandonTabLocked(event)
		case b.attachment == nil:
			b.rejectTargetLocked(target.ID(cdp.Field(event.Params, "targetInfo", "targetId")), string(session))
		default:
			// It may be one of the user's own tabs, which we must not close. Ours are attached to by id anyway.
			targets.ResumeAndDetach(b.conn, session)
		}
	case "Page.frameNavigated", "Page.javascriptDialogOpening", "Network.requestWillBeSent", "Network.webSocketCreated":
		b.abandonTabLocked(event)
	}
}

// abandonTabLocked closes the tab of an event, because we no longer know the state of its page. A borrowed tab is
// returned to the user instead.
func (b *browser) abandonTabLocked(event cdp.Event) {
	s := b.sessions[event.Session]
	if s == nil {
		return
	}
	why := "because the browser's " + event.Method + " event could not be decoded"
	t := s.tab
	if t.loan != nil {
		t.loan.endLocked("ended, " + why)
		return
	}
	b.closeTarget(t.id)
	failure := wire.Errorf(wire.NotFound, "tab %s was closed, %s", t.id, why).WithHint("See listTabs().")
	t.closeLocked(failure)
	t.space.notifyLocked("tab", "%s", failure.Message)
}
