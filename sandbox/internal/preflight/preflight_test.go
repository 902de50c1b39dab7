package preflight

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp/cdptest"
	"run-browser/sandbox/policy"
)

func TestTheGateOfAnAttachedBrowser(t *testing.T) {
	for name, test := range map[string]struct {
		remote, borrowed bool
		expect           string
		egress, reason   string
		bound            bool
	}{
		"on this machine":     {egress: "proxy", bound: true},
		"with a borrowed tab": {borrowed: true, egress: "intercept", bound: true},
		"remote":              {remote: true, egress: "intercept", reason: "another machine", bound: true},
		"another browser":     {remote: true, expect: "profile-0", egress: "intercept", reason: "--expect-browser"},
	} {
		fake, session := cdptest.Open(t)
		fake.Answer("SystemInfo.getProcessInfo", `{"processInfo":[{"type":"browser","id":0}]}`)
		report, err := Gate{
			Pinned: config.Browser{Connect: "http://127.0.0.1:9222"}, Script: wire.Script{ExpectBrowser: test.expect}, Mode: policy.ReadOnly,
			Start:          func(context.Context) (Browser, error) { return Browser{Session: session, Remote: test.remote}, nil },
			HasBorrowedTab: func() bool { return test.borrowed },
		}.Check(t.Context())
		// Nothing is pinned, so no row may pass.
		if err == nil || report.OK || report.Egress != test.egress || report.BrowserBound != test.bound || !strings.Contains(report.Reason, test.reason) {
			t.Errorf("%s: got %+v, %v", name, report, err)
		}
	}
}

func TestWhatDoctorSaysOfTheBrowser(t *testing.T) {
	for want, openTab := range map[string]func(context.Context) (Browser, error){
		"behind the proxy": func(context.Context) (Browser, error) { return Browser{}, nil },
		", remote":         func(context.Context) (Browser, error) { return Browser{Remote: true}, nil },
		"did not open a tab": func(ctx context.Context) (Browser, error) {
			<-ctx.Done()
			return Browser{}, context.Cause(ctx)
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			if check := checkBrowser(t.Context(), openTab); !strings.Contains(check.Detail, want) {
				t.Errorf("got %+v, want %q", check, want)
			}
		})
	}
}
