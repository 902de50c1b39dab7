package sandbox

import (
	"cmp"
	"context"
	"slices"

	"github.com/chromedp/cdproto/emulation"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/emulate"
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
	if err := t.checkEmulationLocked(ctx, own, shared); err != nil {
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
	return cdp.FirstError(ctx, commands...)
}

func (t Tab) checkEmulationLocked(ctx context.Context, own, shared Emulation) error {
	if err := cmp.Or(t.checkUsableLocked(), emulate.CheckPermissions(shared.Permissions)); err != nil {
		return err
	}
	facts := emulate.Tab{
		Borrowed: t.tab.loan != nil, Attached: t.tab.main.session.browser.attachment != nil,
		Unproxied: t.tab.unproxiedLocked(), HasLogin: t.tab.space.logins.Count() > 0,
	}
	if decision := facts.Decide(own, shared); !decision.Allowed() {
		return t.run.sandbox.refuseLocked(attempt{run: t.run, call: traceOf(ctx)}, decision)
	}
	return nil
}

// Mobile reports whether the tab emulates a phone or a tablet.
func (t Tab) Mobile() bool {
	defer t.run.lock()()
	return t.tab.emulation.Mobile
}

// emulateLocked brings the session up to date with its tab's emulation.
func (s *session) emulateLocked() []*cdp.Pending {
	if s.root == s.tab.main && s.tab.space.emulation.Locates() {
		s.overridePositionLocked()
	}
	if !s.tab.emulated && s.tab.emulation.IsZero() {
		return nil
	}
	return s.emulation.Update(s.unchecked(), s.tab.emulation, s.browser.version, s.browser.userAgent, s.root == s.tab.main)
}

// overridePositionLocked must come before the permission is granted, so that no page gets the real position.
func (s *session) overridePositionLocked() {
	if s.tab.loan == nil {
		sendWithRetryLocked(s, emulation.SetGeolocationOverride, emulate.PositionParams(s.tab.space.emulation), s.overridePositionLocked)
	}
}

func (sp *space) grantPermissionsLocked() []*cdp.Pending {
	// Without a context, the commands would apply to the browser's default one.
	if sp.browser == nil {
		return nil
	}
	// This keeps a tab from a Ctrl-click from loading before it has the override.
	if sp.emulation.Locates() {
		sp.browser.interceptAtBrowserLevelLocked()
	}
	return emulate.Grant(sp.browser.session(), sp.context, sp.emulation)
}

// checkRemoval keeps a script from removing the position override, or a script for new documents that it did not add.
func (o *outgoing) checkRemoval() error {
	t := o.tab
	unlock := t.run.lock()
	reveals, err := t.tab.space.emulation.RevealsPosition(o.Method), t.tab.addedScripts.CheckRemoval(o.Method, o.encoded)
	unlock()
	if reveals {
		return t.run.deny(o.ctx, "the page would get the user's real position", "Use emulate({ geolocation: false }).")
	}
	return err
}

// applyOfflineLocked fails the requests of workers, which the browser's emulation misses.
func (r *pausedRequest) applyOfflineLocked() requestAction {
	if r.tab == nil && !r.space.emulation.Offline || r.tab != nil && !r.tab.emulation.FailsOffline(r.Type) {
		return undecided
	}
	r.reply = &wire.MockReply{Abort: "InternetDisconnected"}
	return fulfillMock
}
