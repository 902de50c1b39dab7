package sandbox

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/emulate"
	"run-browser/sandbox/policy"
)

// Emulation is the device and settings that a tab emulates. The zero value emulates nothing.
type Emulation = emulate.Settings

// Emulate changes the tab's emulation. With laterTabs, it also applies to the tabs that the space opens later, and the
// settings that belong to the whole space apply to all of its tabs.
func (t Tab) Emulate(ctx context.Context, laterTabs bool, change func(*Emulation)) error {
	sp := t.tab.space
	unlock := t.run.lock()
	own, before, shared := t.tab.emulation, sp.emulation, sp.emulation
	if change(&own); laterTabs {
		change(&shared)
	}
	err := t.checkUsableLocked()
	if err == nil {
		err = t.checkEmulationLocked(ctx, own, shared)
	}
	if err != nil {
		unlock()
		return err
	}
	t.tab.emulation, t.tab.emulated, sp.emulation = own, true, shared
	var commands []*cdp.Pending
	for _, s := range t.tab.sessions {
		commands = append(append(commands, s.interceptLocked()), s.emulateLocked()...)
	}
	if shared.Position != before.Position || shared.Locates() != before.Locates() {
		for _, other := range sp.tabs {
			other.main.session.overridePositionLocked()
		}
	}
	if shared.Locates() != before.Locates() || !slices.Equal(shared.Permissions, before.Permissions) {
		commands = append(commands, sp.grantPermissionsLocked()...)
	}
	commands = slices.Concat(commands, sp.updateCertificatesLocked(), sp.updateWorkersLocked())
	unlock()
	for _, sent := range commands {
		if err := sent.Wait(ctx, nil); err != nil {
			return cdp.Translate(err)
		}
	}
	return nil
}

func (t Tab) checkEmulationLocked(ctx context.Context, own, shared Emulation) error {
	sp, why := t.tab.space, ""
	switch {
	case own.ClockOffset != 0 && t.tab.loan != nil:
		why = "the clock of a borrowed tab can't be changed, because that would outlast the loan"
	case shared.Locates() && t.tab.main.session.browser.attachment != nil:
		why = "geolocation can't be granted in an attached browser, where a new tab could read the real position"
	case shared.AcceptLocalCertificates && sp.logins.Count() > 0:
		why = "untrusted certificates are never accepted in a space with a login"
	case shared.AcceptLocalCertificates && t.tab.unproxiedLocked():
		why = "untrusted certificates are never accepted in a remote browser, whose connections can't be checked"
	default:
		return emulate.CheckPermissions(shared.Permissions)
	}
	return t.run.sandbox.refuseLocked(attempt{run: t.run, call: traceOf(ctx)}, policy.Never("%s", why))
}

// Mobile reports whether the tab emulates a phone or a tablet.
func (t Tab) Mobile() bool {
	defer t.run.lock()()
	return t.tab.emulation.Mobile
}

// emulateLocked brings the session up to date with its tab's emulation.
func (s *session) emulateLocked() (replies []*cdp.Pending) {
	e := s.tab.emulation
	if s.root == s.tab.main && s.tab.space.emulation.Locates() {
		s.overridePositionLocked()
	}
	if !s.tab.emulated && e.IsZero() {
		return nil
	}
	for _, command := range append(emulate.Commands(e, s.browser.version, s.browser.userAgent, s.root == s.tab.main), emulate.Changes(s.emulation, e)...) {
		if reply := s.browser.conn.Send(s.id, command.Method, command.Params); !command.MayFail {
			replies = append(replies, reply)
		}
	}
	if e.ClockOffset != s.emulation.ClockOffset {
		replies = append(replies, s.setClockLocked(e.ClockOffset))
	}
	s.emulation = e
	return replies
}

func (s *session) setClockLocked(offset int64) *cdp.Pending {
	params := page.AddScriptToEvaluateOnNewDocumentParams{Source: emulate.ClockScript(offset), RunImmediately: new(true)}
	return s.browser.conn.SendThen(s.id, page.CommandAddScriptToEvaluateOnNewDocument, params, func(answer jsontext.Value) {
		defer s.browser.sandbox.lock()()
		if s.clockScript != "" {
			sendInternal(s, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: s.clockScript})
		}
		s.clockScript = page.ScriptIdentifier(cdp.Field(answer, "identifier"))
	})
}

// overridePositionLocked must come before the permission is granted, so that no page gets the real position.
func (s *session) overridePositionLocked() {
	if s.tab.loan == nil {
		sendWithRetryLocked(s, emulation.SetGeolocationOverride, emulate.PositionParams(s.tab.space.emulation), s.overridePositionLocked)
	}
}

func (sp *space) grantPermissionsLocked() (replies []*cdp.Pending) {
	// Without a context, the commands would apply to the browser's default one.
	if sp.browser == nil {
		return nil
	}
	// This keeps a tab from a Ctrl-click from loading before it has the override.
	if sp.emulation.Locates() {
		sp.browser.interceptAtBrowserLevelLocked()
	}
	for _, command := range emulate.PermissionCommands(sp.emulation, sp.context) {
		replies = append(replies, sp.browser.conn.Send("", command.Method, command.Params))
	}
	return replies
}

// checkRemoval keeps a script from removing the position override, or a script for new documents that it did not add.
func (o *outgoing) checkRemoval() error {
	if o.Method != emulation.CommandClearGeolocationOverride && o.Method != page.CommandRemoveScriptToEvaluateOnNewDocument {
		return nil
	}
	t := o.tab
	unlock := t.run.lock()
	locates, added := t.tab.space.emulation.Locates(), t.tab.addedScripts[cdp.Field(o.encoded, "identifier")]
	unlock()
	switch isPosition := o.Method == emulation.CommandClearGeolocationOverride; {
	case isPosition && locates:
		return t.run.deny(o.ctx, "the page would get the user's real position", "Use emulate({ geolocation: false }).")
	case !isPosition && !added:
		return wire.Errorf(wire.NotFound, "no script with that identifier was added to this tab").
			WithHint("Pass the { identifier } that %s returned.", page.CommandAddScriptToEvaluateOnNewDocument)
	}
	return nil
}

// noteAddedScript records the identifier in the result of a script's own command, if that added a script.
func (t Tab) noteAddedScript(method string, result jsontext.Value) {
	if method == page.CommandAddScriptToEvaluateOnNewDocument {
		defer t.run.lock()()
		firstTime(&t.tab.addedScripts, cdp.Field(result, "identifier"))
	}
}

// applyOfflineLocked fails the requests of workers, which the browser's emulation misses. A dedicated worker's fetch
// can't be told from its page's.
func (r *pausedRequest) applyOfflineLocked() requestAction {
	offline := r.space.emulation.Offline
	if r.tab != nil {
		offline = r.tab.emulation.Offline && (r.Type == network.ResourceTypeXHR || r.Type == network.ResourceTypeFetch)
	}
	if !offline {
		return undecided
	}
	r.reply = &wire.MockReply{Abort: "InternetDisconnected"}
	return fulfillMock
}
