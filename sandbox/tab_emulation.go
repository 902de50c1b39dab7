package sandbox

import (
	"cmp"
	"context"
	"strings"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"

	"run-browser/sandbox/internal/cdp"
)

// Emulation is the device and settings that a tab emulates. The zero value emulates nothing.
type Emulation struct {
	Width, Height int64
	Scale         float64
	Mobile        bool
	// UserAgent may contain {version}, which stands for the browser's version.
	UserAgent   string
	ColorScheme string
	Locale      string
	// Block lists the types of request that are blocked.
	Block []network.ResourceType
}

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
	_, version, _ := strings.Cut(s.browser.version, "/")
	agent := strings.ReplaceAll(e.UserAgent, "{version}", version)
	if e.Locale != "" {
		// The language header can be set only along with a user agent.
		agent = cmp.Or(agent, s.browser.userAgent)
	}
	// This fails where another frame of the same process has set the locale already.
	sendInternal(s, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: e.Locale})
	commands := []*cdp.Pending{
		sendInternal(s, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: agent, AcceptLanguage: e.Locale}),
		sendInternal(s, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: e.ColorScheme}},
		}),
	}
	if s.root != s.tab.main {
		return commands
	}
	commands = append(commands, sendInternal(s, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: e.Mobile}))
	if e.Width == 0 {
		return append(commands, sendInternal(s, emulation.ClearDeviceMetricsOverride, proto.Empty{}))
	}
	return append(commands, sendInternal(s, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{
		Width: e.Width, Height: e.Height, DeviceScaleFactor: e.Scale, Mobile: e.Mobile,
	}))
}
