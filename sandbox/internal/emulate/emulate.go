// Package emulate turns the device and settings that a tab should emulate into CDP commands.
package emulate

import (
	"cmp"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
)

// Settings is the device and settings that a tab emulates. The zero value emulates nothing.
type Settings struct {
	Width, Height int64
	Scale         float64
	Mobile        bool
	// UserAgent may contain {version}, which stands for the browser's version.
	UserAgent   string
	ColorScheme string
	Locale      string
	// Block lists the types of request that are blocked.
	Block         []network.ResourceType
	ReducedMotion string
	Offline       bool
	// Network is in milliseconds and kilobits per second. Zero means no limit.
	Network struct{ Latency, Download, Upload float64 }
	// CPU is how many times slower the page runs.
	CPU      float64
	Timezone string
	// ClockOffset is how many milliseconds the page's clock is ahead.
	ClockOffset int64

	// The settings below apply to a whole space, so a tab's copy of them means nothing.

	// Position is the latitude, the longitude and the accuracy in meters.
	Position                *[3]float64
	Permissions             []string
	AcceptLocalCertificates bool
}

// Command is a CDP command for a tab's session.
type Command struct {
	Method string
	Params any
	// MayFail is true if an error from the command is expected and harmless.
	MayFail bool
}

// Commands returns the commands that apply the settings to a session, and undo any earlier ones.
// product and userAgent are the browser's own. Only the main frame's session has a screen to emulate.
func Commands(s Settings, product, userAgent string, mainFrame bool) []Command {
	_, version, _ := strings.Cut(product, "/")
	agent := strings.ReplaceAll(s.UserAgent, "{version}", version)
	if s.Locale != "" {
		// The language header can be set only along with a user agent.
		agent = cmp.Or(agent, userAgent)
	}
	commands := []Command{
		// This fails if another frame of the same process has already set the locale.
		{Method: emulation.CommandSetLocaleOverride, Params: emulation.SetLocaleOverrideParams{Locale: s.Locale}, MayFail: true},
		{Method: emulation.CommandSetUserAgentOverride, Params: emulation.SetUserAgentOverrideParams{UserAgent: agent, AcceptLanguage: s.Locale}},
		{Method: emulation.CommandSetEmulatedMedia, Params: emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.ColorScheme}, {Name: "prefers-reduced-motion", Value: s.ReducedMotion}},
		}},
	}
	if !mainFrame {
		return commands
	}
	commands = append(commands, Command{Method: emulation.CommandSetTouchEmulationEnabled, Params: emulation.SetTouchEmulationEnabledParams{Enabled: s.Mobile}})
	if s.Width == 0 {
		return append(commands, Command{Method: emulation.CommandClearDeviceMetricsOverride})
	}
	return append(commands, Command{Method: emulation.CommandSetDeviceMetricsOverride, Params: emulation.SetDeviceMetricsOverrideParams{
		Width: s.Width, Height: s.Height, DeviceScaleFactor: s.Scale, Mobile: s.Mobile,
	}})
}
