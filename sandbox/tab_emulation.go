package sandbox

import (
	"context"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/emulate"
)

// Emulation is the device and settings that a tab emulates. The zero value emulates nothing.
type Emulation = emulate.Settings

// Emulate changes the tab's emulation. With laterTabs, it also applies to the tabs that the space opens later.
func (t Tab) Emulate(ctx context.Context, laterTabs bool, change func(*Emulation)) error {
	unlock := t.run.lock()
	if err := t.checkUsableLocked(); err != nil {
		unlock()
		return err
	}
	change(&t.tab.emulation)
	if laterTabs {
		change(&t.tab.space.emulation)
	}
	t.tab.emulated = true
	var commands []*cdp.Pending
	for _, s := range t.tab.sessions {
		commands = append(append(commands, s.interceptLocked()), s.emulateLocked()...)
	}
	unlock()
	for _, sent := range commands {
		if err := sent.Wait(ctx, nil); err != nil {
			return translateError(err)
		}
	}
	return nil
}

// Mobile reports whether the tab emulates a phone or a tablet.
func (t Tab) Mobile() bool {
	defer t.run.lock()()
	return t.tab.emulation.Mobile
}

func (s *session) emulateLocked() []*cdp.Pending {
	e := s.tab.emulation
	if !s.tab.emulated && e.Width == 0 && e.ColorScheme == "" && e.Locale == "" {
		return nil
	}
	var replies []*cdp.Pending
	for _, command := range emulate.Commands(e, s.browser.version, s.browser.userAgent, s.root == s.tab.main) {
		if reply := s.browser.conn.Send(s.id, command.Method, command.Params); !command.MayFail {
			replies = append(replies, reply)
		}
	}
	return replies
}
