package helpers

import (
	"context"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"
	"golang.org/x/text/language"

	"run-browser/helpers/internal/args"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

func emulationHelpers() []helper {
	return []helper{{
		name: "emulate", classes: reads, result: "void", errors: []wire.Code{wire.BadArgument},
		options: slices.Concat([]param{
			{"device", "string", "mobile, tablet or desktop; or a name that contains iPhone, iPad, Pixel or Galaxy"},
			{"width", "number", "the viewport width in CSS pixels"},
			{"height", "number", "the viewport height in CSS pixels"},
			{"colorScheme", "'light' | 'dark'", ""},
			{"locale", "string", "such as ko-KR"},
			{"block", "('image' | 'media' | 'font')[]", "the kinds of request to block; [] unblocks all"},
		}, conditionOptions, []param{{"tab", "TabId", "change only this tab"}}),
		doc: "Emulates a device, a network, a place or a time in the current tab, and in tabs that the space opens later. " +
			"Options that you omit stay as they are, and false resets one. The server sees the change at the next page load.",
		example: "await emulate({ device: 'mobile', colorScheme: 'dark' })\nawait reload()",
		run:     emulate,
	}}
}

type device struct {
	// names are the words that select this device, separated by spaces.
	names         string
	width, height int64
	scale         float64
	userAgent     string
}

var devices = []device{
	{"iphone", 390, 844, 3, "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"},
	{"ipad tablet", 820, 1180, 2, "Mozilla/5.0 (iPad; CPU OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1"},
	{"mobile phone pixel galaxy android", 412, 915, 2.625, "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version} Mobile Safari/537.36"},
	{"desktop", 0, 0, 0, ""},
}

func findDevice(name string) (device, error) {
	for _, d := range devices {
		for word := range strings.FieldsSeq(d.names) {
			if strings.Contains(strings.ToLower(name), word) {
				return d, nil
			}
		}
	}
	return device{}, wire.Errorf(wire.BadArgument, "emulate: there is no device %q", plain.Line(name, 40)).
		WithHint("Use mobile, tablet, desktop, iPhone, iPad or Pixel, or give { width, height }.")
}

func emulate(ctx context.Context, c *call) (any, error) {
	const defaultWidth, defaultHeight, largest = 1280, 800, 8000
	chosen, err := findDevice(c.Text("device"))
	if err != nil && c.Has("device") {
		return nil, err
	}
	if _, err := language.Parse(c.Text("locale")); err != nil && c.Text("locale") != "" {
		return nil, c.helper.badArgument("locale must be a language tag, such as ko-KR")
	}
	for _, side := range []string{"width", "height"} {
		if size := c.Number(side, 1); size < 1 || size > largest {
			return nil, c.helper.badArgument("%s must be from 1 to %d", side, largest)
		}
	}
	applyConditions, err := c.conditions()
	if err != nil {
		return nil, err
	}
	if err := c.tabOrBlank(ctx); err != nil {
		return nil, err
	}
	if err := c.checkTimezone(ctx); err != nil {
		return nil, err
	}
	return nothing{}, c.tab.Emulate(ctx, !c.Has("tab"), func(e *sandbox.Emulation) {
		applyConditions(e)
		if c.Has("device") {
			e.Width, e.Height, e.Scale, e.UserAgent, e.Mobile = chosen.width, chosen.height, chosen.scale, chosen.userAgent, chosen.width > 0
		}
		if c.Has("width") || c.Has("height") {
			if e.Width == 0 {
				e.Width, e.Height = defaultWidth, defaultHeight
			}
			e.Width, e.Height = int64(c.Number("width", float64(e.Width))), int64(c.Number("height", float64(e.Height)))
		}
		e.ColorScheme = args.Decode(c.Named["colorScheme"], e.ColorScheme)
		e.Locale = args.Decode(c.Named["locale"], e.Locale)
		if c.Has("block") {
			e.Block = nil
			for _, name := range c.Texts("block") {
				e.Block = append(e.Block, network.ResourceType(strings.ToUpper(name[:1])+name[1:]))
			}
		}
	})
}
