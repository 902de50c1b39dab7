package emulate

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
)

func TestWhatATabMayEmulate(t *testing.T) {
	clock, certificates := Settings{ClockOffset: 1}, Settings{AcceptLocalCertificates: true}
	for _, test := range []struct {
		tab      Tab
		settings Settings
		refusal  string
	}{
		{Tab{}, Settings{ClockOffset: 1, AcceptLocalCertificates: true, Position: &[3]float64{}}, ""},
		{Tab{true, true, true, true}, Settings{Offline: true, Permissions: []string{"notifications"}}, ""},
		{Tab{Borrowed: true}, clock, "borrowed tab"},
		{Tab{Attached: true}, Settings{Position: &[3]float64{}}, "real position"},
		{Tab{Attached: true}, Settings{Permissions: []string{"geolocation"}}, "real position"},
		{Tab{HasLogin: true}, certificates, "with a login"},
		{Tab{Unproxied: true}, certificates, "remote browser"},
	} {
		if got := test.tab.Decide(test.settings, test.settings); got.Allowed() != (test.refusal == "") || !strings.Contains(got.Reason, test.refusal) {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestWhichRequestsFailOffline(t *testing.T) {
	for kind, want := range map[network.ResourceType]bool{"Fetch": true, "XHR": true, "Image": false} {
		if (Settings{Offline: true}).FailsOffline(kind) != want || (Settings{}).FailsOffline(kind) {
			t.Errorf("wrong for %s", kind)
		}
	}
}

func TestOnlyAnAddedScriptCanBeRemoved(t *testing.T) {
	var scripts Scripts
	scripts.Note(page.CommandAddScriptToEvaluateOnNewDocument, []byte(`{"identifier":"2"}`))
	scripts.Note(page.CommandNavigate, []byte(`{"identifier":"1"}`))
	for params, want := range map[string]bool{`{"identifier":"2"}`: true, `{"identifier":"1"}`: false, `{}`: false} {
		if err := scripts.CheckRemoval(page.CommandRemoveScriptToEvaluateOnNewDocument, []byte(params)); (err == nil) != want {
			t.Errorf("%s: got %v", params, err)
		}
	}
}
