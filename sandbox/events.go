package sandbox

import (
	"run-browser/sandbox/internal/cdp"
)

// handleEvent keeps our picture of the browser up to date. It runs on the
// connection's reader, so neither it nor any handler may wait for the browser.
func (b *browser) handleEvent(event cdp.Event) {
	b.sandbox.mu.Lock()
	defer b.sandbox.mu.Unlock()
	if b.attachment != nil && b.intercede(event) {
		return
	}
	if handle := browserHandlers[event.Method]; handle != nil {
		handle(b, event)
		return
	}
	if event.Session == "" && event.Method == "Fetch.requestPaused" {
		on((*browser).documentPaused)(b, event)
		return
	}
	if w := b.workers[event.Session]; w != nil {
		w.handle(event)
		return
	}
	s := b.sessions[event.Session]
	if s == nil {
		b.deskOf(event.Session).handleEvent(event)
		return
	}
	s.repeatRefused()
	if handle := sessionHandlers[event.Method]; handle != nil {
		handle(s, event)
		s.tab.space.announce()
	}
	s.tab.logs.keep(s.tab.space.logins.password.withoutPassword(event))
}

var browserHandlers = map[string]func(*browser, cdp.Event){
	"Target.attachedToTarget":   on((*browser).attached),
	"Target.detachedFromTarget": on((*browser).detached),
	"Page.screencastFrame":      (*browser).screencastFrame,
	"Browser.downloadWillBegin": on((*browser).downloadBegan),
	"Browser.downloadProgress":  on((*browser).downloadProgressed),
}

var sessionHandlers = map[string]func(*session, cdp.Event){
	"Inspector.targetCrashed":            on((*session).crashed),
	"Inspector.targetReloadedAfterCrash": on((*session).recovered),

	"Page.frameAttached":            on((*session).frameAttached),
	"Page.frameDetached":            on((*session).frameDetached),
	"Page.frameRequestedNavigation": on((*session).navigationRequested),
	"Page.frameStartedNavigating":   on((*session).navigationStarted),
	"Page.frameNavigated":           on((*session).navigationCommitted),
	"Page.navigatedWithinDocument":  on((*session).navigatedWithinDocument),
	"Page.frameStoppedLoading":      on((*session).stoppedLoading),
	"Page.domContentEventFired":     on((*session).parsed),
	"Page.loadEventFired":           on((*session).loaded),
	"Page.windowOpen":               on((*session).windowOpened),
	"Page.javascriptDialogOpening":  on((*session).dialogOpened),
	"Page.javascriptDialogClosed":   on((*session).dialogClosed),
	"Page.fileChooserOpened":        on((*session).chooserOpened),
	"Input.dragIntercepted":         on((*session).dragIntercepted),

	"Runtime.executionContextCreated":   on((*session).contextCreated),
	"Runtime.executionContextDestroyed": on((*session).contextDestroyed),
	"Runtime.executionContextsCleared":  on((*session).contextsCleared),
	"Runtime.bindingCalled":             on((*session).reported),
	"Runtime.consoleAPICalled":          on((*session).consoleCalled),
	"Runtime.exceptionThrown":           on((*session).exceptionThrown),
	"Log.entryAdded":                    on((*session).browserLogged),

	"Network.requestWillBeSent": on((*session).requestSent),
	"Network.responseReceived":  on((*session).responseReceived),
	"Network.loadingFinished":   on((*session).requestFinished),
	"Network.loadingFailed":     on((*session).requestFailed),

	"Network.webSocketCreated":                  on((*session).socketCreated),
	"Network.webSocketWillSendHandshakeRequest": on((*session).socketShaking),
	"Network.webSocketClosed":                   on((*session).socketClosed),

	"Fetch.requestPaused": on((*session).requestPaused),
	"Fetch.authRequired":  on((*session).authRequired),
}

// on adapts a handler of a decoded event. An event that doesn't decode is
// dropped, which leaves a paused target or request paused.
func on[Receiver, Params any](handle func(Receiver, Params)) func(Receiver, cdp.Event) {
	return func(receiver Receiver, event cdp.Event) {
		var params Params
		if len(event.Params) == 0 || cdp.Unmarshal(event.Params, &params) == nil {
			handle(receiver, params)
		}
	}
}
