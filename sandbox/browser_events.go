package sandbox

import (
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/cdprules"
	"run-browser/sandbox/internal/tablog"
)

// handleEvent updates our model of the browser. It runs on the connection's reader, so no handler may wait for the
// browser.
func (b *browser) handleEvent(event cdp.Event) {
	defer b.sandbox.lock()()
	if b.attachment != nil && b.routeAttachEventLocked(event) {
		return
	}
	if handle := browserHandlers[event.Method]; handle != nil {
		handle(b, event)
		return
	}
	if w := b.workers[event.Session]; w != nil {
		w.handleLocked(event)
		return
	}
	if parent := b.pageWorkers[event.Session]; parent != nil {
		parent.workerEventLocked(event)
		return
	}
	s := b.sessions[event.Session]
	if s == nil {
		b.controlTabOfLocked(event.Session).handleEventLocked(event)
		return
	}
	s.retryRejectedLocked()
	if handle := sessionHandlers[event.Method]; handle != nil {
		handle(s, event)
		s.tab.space.reviewPausedLocked()
		s.tab.space.saveIfChangedLocked()
		s.tab.space.broadcastLocked()
	}
	if cdprules.ScriptMaySee(event.Method) {
		s.tab.logs.AddEvent(s.tab.space.logins.withoutPasswordLocked(event))
	}
}

var browserHandlers = map[string]func(*browser, cdp.Event){
	"Target.attachedToTarget":   (*browser).targetAttachedLocked,
	"Target.detachedFromTarget": on((*browser).detachedLocked),
	"Fetch.requestPaused":       (*browser).requestPausedLocked,
	"Page.screencastFrame":      (*browser).screencastFrameLocked,
	"Browser.downloadWillBegin": on((*browser).downloadBeganLocked),
	"Browser.downloadProgress":  on((*browser).downloadProgressedLocked),
}

var sessionHandlers = map[string]func(*session, cdp.Event){
	"Inspector.targetCrashed":            on((*session).crashedLocked),
	"Inspector.targetReloadedAfterCrash": on((*session).recoveredLocked),

	"Page.frameAttached":            on((*session).frameAttachedLocked),
	"Page.frameDetached":            on((*session).frameDetachedLocked),
	"Page.frameRequestedNavigation": on((*session).navigationRequestedLocked),
	"Page.frameStartedNavigating":   on((*session).navigationStartedLocked),
	"Page.frameNavigated":           on((*session).navigationCommittedLocked),
	"Page.navigatedWithinDocument":  on((*session).navigatedWithinDocumentLocked),
	"Page.frameStoppedLoading":      on((*session).stoppedLoadingLocked),
	"Page.domContentEventFired":     on((*session).parsedLocked),
	"Page.loadEventFired":           on((*session).loadedLocked),
	"Page.windowOpen":               on((*session).windowOpenedLocked),
	"Page.javascriptDialogOpening":  on((*session).dialogOpenedLocked),
	"Page.javascriptDialogClosed":   on((*session).dialogClosedLocked),
	"Page.fileChooserOpened":        on((*session).chooserOpenedLocked),
	"Input.dragIntercepted":         on((*session).dragInterceptedLocked),

	"Runtime.executionContextCreated":   on((*session).contextCreatedLocked),
	"Runtime.executionContextDestroyed": on((*session).contextDestroyedLocked),
	"Runtime.executionContextsCleared":  on((*session).contextsClearedLocked),
	"Runtime.bindingCalled":             on((*session).reportedLocked),
	"Runtime.consoleAPICalled":          logged((*tablog.Log).ConsoleCalled),
	"Runtime.exceptionThrown":           logged((*tablog.Log).ExceptionThrown),
	"Log.entryAdded":                    logged((*tablog.Log).BrowserLogged),

	"Network.requestWillBeSent": on((*session).requestSentLocked),
	"Network.responseReceived":  logged((*tablog.Log).ResponseReceived),
	"Network.dataReceived":      logged((*tablog.Log).DataReceived),
	"Network.loadingFinished":   logged((*tablog.Log).RequestFinished),
	"Network.loadingFailed":     on((*session).requestFailedLocked),

	"Network.webSocketCreated":                  on((*session).socketCreatedLocked),
	"Network.webSocketWillSendHandshakeRequest": on((*session).socketHandshakeLocked),
	"Network.webSocketClosed":                   on((*session).socketClosedLocked),

	"Security.certificateError": on((*session).certificateErrorLocked),
	"Fetch.authRequired":        on((*session).authRequiredLocked),
}

// on adapts a handler of a decoded event. An event that doesn't decode goes to undecodableLocked instead.
func on[Receiver interface{ owner() *browser }, Params any](handle func(Receiver, Params)) func(Receiver, cdp.Event) {
	return func(receiver Receiver, event cdp.Event) {
		var params Params
		if len(event.Params) == 0 || cdp.Unmarshal(event.Params, &params) == nil {
			handle(receiver, params)
		} else {
			receiver.owner().undecodableLocked(event)
		}
	}
}

func (b *browser) owner() *browser { return b }
func (s *session) owner() *browser { return s.browser }
func (w *worker) owner() *browser  { return w.browser }
