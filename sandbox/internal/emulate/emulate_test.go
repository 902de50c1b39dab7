package emulate

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
)

func TestCommands(t *testing.T) {
	for name, test := range map[string]struct {
		settings    Settings
		mainFrame   bool
		agent, last string
	}{
		"nothing":           {Settings{}, true, "", "Emulation.clearDeviceMetricsOverride"},
		"a locale":          {Settings{Locale: "de"}, true, "own", "Emulation.clearDeviceMetricsOverride"},
		"a phone":           {Settings{Width: 400, UserAgent: "Phone/{version}"}, true, "Phone/1.2", "Emulation.setDeviceMetricsOverride"},
		"a phone's iframes": {Settings{Width: 400, UserAgent: "Phone"}, false, "Phone", "Emulation.setEmulatedMedia"},
	} {
		commands := Commands(test.settings, "Chrome/1.2", "own", test.mainFrame)
		agent, last := commands[1].Params.(emulation.SetUserAgentOverrideParams).UserAgent, commands[len(commands)-1].Method
		if agent != test.agent || last != test.last {
			t.Errorf("%s: the user agent is %q, and the last command %s", name, agent, last)
		}
	}
}
