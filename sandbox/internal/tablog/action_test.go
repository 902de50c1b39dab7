package tablog

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/cdproto/network"
)

func TestActionFollowsOnlyItsOwnRequests(t *testing.T) {
	// "+URL" starts a request and "-URL" ends it. A "#" suffix tells requests to one URL apart.
	for _, c := range []struct{ name, steps, pending string }{
		{"direct", "+old begin +save handled", "save"},
		{"chained", "begin +a +b handled 1s -a 20ms +c", "b c"},
		{"unrelated, while waiting", "begin +save handled 1s +other", "save"},
		{"interval", "+p?n=1 -p?n=1 1s +p?n=2 -p?n=2 1s begin +p?n=3 +save handled", "save"},
		{"long poll", "+p#1 5s begin +save handled -p#1 +p#2", "save"},
		{"loaded twice at the start", "+list#1 1ms +list#2 -list#1 -list#2 1s begin +list#3 handled", "list"},
		{"polling that the action starts", "begin +job#1 handled -job#1 +job#2 -job#2 +job#3", ""},
		{"a loop over items", "begin +i?n=1 handled -i?n=1 +i?n=2 -i?n=2 +i?n=3", "i?n=3"},
		{"a new page", "begin +save handled commit +boot", ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			var l Log
			for step := range strings.FieldsSeq(c.steps) {
				event := NetworkEvent{RequestID: step[1:], LoaderID: "page", Type: network.ResourceTypeFetch}
				event.Request.Method = "GET"
				event.Request.URL, _, _ = strings.Cut(step[1:], "#")
				pause, _ := time.ParseDuration(step)
				switch {
				case step == "begin":
					l.BeginAction()
				case step == "handled":
					l.EndInput(0)
				case step == "commit":
					l.AbandonRequests("next")
				case step[0] == '+':
					l.RequestSent("", event)
				case step[0] == '-':
					l.RequestFinished("", event)
				}
				time.Sleep(pause)
			}
			busy, _ := l.ActionBusy()
			var urls []string
			for _, request := range l.EndAction().Pending {
				urls = append(urls, request.URL)
			}
			if got := strings.Join(urls, " "); got != c.pending || busy != (got != "") {
				t.Errorf("%s: pending %q, busy %v, want %q", c.name, got, busy, c.pending)
			}
		})
	}
}

func TestActionAwaitsABodyOfUnknownLengthOnlyIfTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Log
		event := NetworkEvent{RequestID: "save", LoaderID: "page", Type: network.ResourceTypeFetch, Response: networkResponse{Status: 200}}
		l.BeginAction()
		l.RequestSent("", event)
		l.ResponseReceived("", event)
		time.Sleep(2 * bodyTimeout)
		byDefault, _ := l.ActionBusy()
		l.AwaitBodies()
		ifTold, _ := l.ActionBusy()
		if pending := l.EndAction().Pending; byDefault || !ifTold || len(pending) != 1 || !pending[0].Arriving {
			t.Errorf("busy by default %v, busy if told %v, pending %v", byDefault, ifTold, pending)
		}
	})
}
