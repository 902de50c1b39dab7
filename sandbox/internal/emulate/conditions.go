package emulate

import (
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
)

//go:embed clock.js
var clockScript string

// ClockScript returns the code that makes a page's clock run that many milliseconds ahead.
func ClockScript(offset int64) string {
	return fmt.Sprintf("(() => {\n%s\nshiftClock(%d);\n})()", clockScript, offset)
}

// IsZero reports whether the settings emulate nothing.
func (s Settings) IsZero() bool { return reflect.ValueOf(s).IsZero() }

// Locates reports whether pages may ask for their position.
func (s Settings) Locates() bool {
	return s.Position != nil || slices.Contains(s.Permissions, "geolocation")
}

// grantable are the permissions that reach none of the user's devices or data.
var grantable = []string{"geolocation", "notifications", "persistent-storage", "background-sync"}

// CheckPermissions returns an error if a permission may not be granted.
func CheckPermissions(names []string) error {
	for _, name := range names {
		if !slices.Contains(grantable, name) {
			return wire.Errorf(wire.BadArgument, "emulate: the permission %.40q can't be granted", name).
				WithHint("Use %s. The user's camera, microphone and clipboard are never granted.", strings.Join(grantable, ", "))
		}
	}
	return nil
}

// permissionCommands returns the browser commands that give a context exactly the permissions of the settings.
func permissionCommands(s Settings, context proto.BrowserContextID) []Command {
	commands := []Command{{Method: browser.CommandResetPermissions, Params: browser.ResetPermissionsParams{BrowserContextID: context}}}
	for _, name := range grantable {
		if slices.Contains(s.Permissions, name) || name == "geolocation" && s.Locates() {
			commands = append(commands, Command{Method: browser.CommandSetPermission, Params: map[string]any{
				"permission": map[string]string{"name": name}, "setting": browser.PermissionSettingGranted, "browserContextId": context,
			}})
		}
	}
	return commands
}

// PositionParams returns the override for a tab. Without a position it is unavailable, and never the real one.
func PositionParams(s Settings) emulation.SetGeolocationOverrideParams {
	if p := s.Position; p != nil {
		return emulation.SetGeolocationOverrideParams{Latitude: &p[0], Longitude: &p[1], Accuracy: &p[2]}
	}
	return emulation.SetGeolocationOverrideParams{}
}

// Changes returns the commands that take a session's network, CPU and time zone from one state to the next. It sends
// nothing for a setting that stays the same, so that what a script has set with cdp() remains.
func Changes(before, s Settings) (commands []Command) {
	if s.Offline != before.Offline || s.Network != before.Network {
		const bytesPerKilobit = 125
		// The commands that replace this one are missing from the oldest supported browsers.
		commands = append(commands, Command{Method: "Network.emulateNetworkConditions", Params: network.OverrideNetworkStateParams{
			Offline: s.Offline, Latency: s.Network.Latency,
			DownloadThroughput: s.Network.Download * bytesPerKilobit, UploadThroughput: s.Network.Upload * bytesPerKilobit,
		}})
	}
	if s.CPU != before.CPU {
		commands = append(commands, Command{Method: emulation.CommandSetCPUThrottlingRate, Params: emulation.SetCPUThrottlingRateParams{Rate: max(s.CPU, 1)}})
	}
	if s.Timezone != before.Timezone {
		// This fails if another frame of the same process has already set the time zone.
		commands = append(commands, Command{Method: emulation.CommandSetTimezoneOverride, Params: emulation.SetTimezoneOverrideParams{TimezoneID: s.Timezone}, MayFail: true})
	}
	return commands
}
