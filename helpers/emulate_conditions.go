package helpers

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"

	"run-browser/helpers/internal/args"
	"run-browser/sandbox"
)

var conditionOptions = []param{
	{"reducedMotion", "boolean | 'reduce' | 'no-preference'", ""},
	{"offline", "boolean", ""},
	{"network", "'slow-3g' | 'fast-3g' | '4g' | object | false", "a preset, or { latency, download, upload } in ms and kbit/s"},
	{"cpu", "number | false", "how many times slower, from 1 to 20"},
	{"timezone", "string | false", "such as Asia/Seoul"},
	{"clock", "string | number | false", "the time from which the page's clock runs on: a Date, ISO text or milliseconds"},
	{"geolocation", "object | false", "{ latitude, longitude, accuracy? }, which also grants the permission; for the whole space"},
	{"permissions", "string[]", "geolocation, notifications, persistent-storage or background-sync; for the whole space"},
	{"acceptLocalCertificates", "boolean", "accept untrusted certificates from loopback addresses, in a space without a login"},
}

type throttling = struct{ Latency, Download, Upload float64 }

// networkPresets have the values of Chrome DevTools.
var networkPresets = map[string]throttling{"slow-3g": {2000, 400, 400}, "fast-3g": {562.5, 1440, 675}, "4g": {165, 8100, 1350}}

// conditions checks the conditionOptions, and returns a function that applies those that were given.
func (c *call) conditions() (apply func(*sandbox.Emulation), err error) {
	const slowestCPU = 20
	if c.Has("tab") && slices.ContainsFunc([]string{"geolocation", "permissions", "acceptLocalCertificates"}, c.Has) {
		return nil, c.helper.badArgument("geolocation, permissions and acceptLocalCertificates apply to the whole space, so leave out tab")
	}
	if cpu := c.Number("cpu", 1); cpu < 1 || cpu > slowestCPU {
		return nil, c.helper.badArgument("cpu must be from 1 to %d", slowestCPU)
	}
	network := networkPresets[c.Text("network")]
	if !decodeObject(c.Named["network"], &network) || min(network.Latency, network.Download, network.Upload) < 0 {
		return nil, c.helper.badArgument("network must be a preset or { latency, download, upload }, in ms and kbit/s")
	}
	position, err := c.position()
	if err != nil {
		return nil, err
	}
	offset, err := c.clockOffset()
	return func(e *sandbox.Emulation) {
		for name, set := range map[string]func(){
			"network":     func() { e.Network = network },
			"cpu":         func() { e.CPU = c.Number("cpu", 0) },
			"timezone":    func() { e.Timezone = c.Text("timezone") },
			"clock":       func() { e.ClockOffset = offset },
			"geolocation": func() { e.Position = position },
			"permissions": func() { e.Permissions = c.Texts("permissions") },
			"reducedMotion": func() {
				if e.ReducedMotion = "no-preference"; c.Bool("reducedMotion", c.Text("reducedMotion") == "reduce") {
					e.ReducedMotion = "reduce"
				}
			},
		} {
			if c.Has(name) {
				set()
			}
		}
		e.Offline, e.AcceptLocalCertificates = c.Bool("offline", e.Offline), c.Bool("acceptLocalCertificates", e.AcceptLocalCertificates)
	}, err
}

// decodeObject reports false if the value is an object that doesn't fit into the struct. It ignores any other value.
func decodeObject(value json.RawMessage, into any) bool {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields()
	return args.TypeOf(value) != "object" || decoder.Decode(into) == nil
}

func (c *call) position() (*[3]float64, error) {
	value := c.Named["geolocation"]
	if args.TypeOf(value) != "object" {
		return nil, nil
	}
	given := struct{ Latitude, Longitude, Accuracy float64 }{math.Inf(1), math.Inf(1), 10}
	if !decodeObject(value, &given) || math.Abs(given.Latitude) > 90 || math.Abs(given.Longitude) > 180 || given.Accuracy < 0 {
		return nil, c.helper.badArgument("geolocation must be { latitude: -90 to 90, longitude: -180 to 180 }, and may have an accuracy in meters")
	}
	return &[3]float64{given.Latitude, given.Longitude, given.Accuracy}, nil
}

// clockOffset returns how many milliseconds the clock option is ahead of now.
func (c *call) clockOffset() (int64, error) {
	const year10000 = 253402300800000
	switch value := c.Named["clock"]; args.TypeOf(value) {
	case "number":
		if start := c.Number("clock", 0); math.Abs(start) < year10000 {
			return int64(start) - time.Now().UnixMilli(), nil
		}
	case "string":
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
			if start, err := time.Parse(layout, c.Text("clock")); err == nil {
				return start.UnixMilli() - time.Now().UnixMilli(), nil
			}
		}
	default:
		return 0, nil
	}
	return 0, c.helper.badArgument("clock must be a Date, milliseconds since 1970, or a time with its zone, such as 2030-01-01T09:00:00Z")
}

// checkTimezone asks the browser, which has its own list of zones.
func (c *call) checkTimezone(ctx context.Context) error {
	if c.Text("timezone") == "" {
		return nil
	}
	err := c.tab.Call(ctx, emulation.CommandSetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: c.Text("timezone")}, nil)
	if err != nil && strings.Contains(err.Error(), "Invalid timezone") {
		return c.helper.badArgument("there is no time zone %.60q; use a name such as Asia/Seoul or UTC", c.Text("timezone"))
	}
	return err
}
