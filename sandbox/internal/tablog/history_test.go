package tablog

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestHistoryHasClearedRequestsButNoSignIn(t *testing.T) {
	var l Log
	l.RequestSent("S", NetworkEvent{RequestID: "earlier", LoaderID: "old"})
	l.RequestSent("S", NetworkEvent{RequestID: "sign-in", LoaderID: "new", DuringSignIn: true})
	l.RequestSent("S", NetworkEvent{RequestID: "current", LoaderID: "new"})
	l.Network(true)
	if _, got := l.History("new"); len(got) != 2 || got[0].Exchange.OfCurrentPage || got[1].ID != "current" || !got[1].Exchange.OfCurrentPage {
		t.Errorf("got %+v", got)
	}
}

func TestWhenTheNetworkIsIdle(t *testing.T) {
	for name, test := range map[string]struct {
		session     string
		ends        bool
		after, wake time.Duration
		idle        bool
	}{
		"in flight":           {session: "live", after: time.Minute},
		"just ended":          {session: "live", ends: true, after: 400 * time.Millisecond, wake: 600 * time.Millisecond},
		"ended long ago":      {session: "live", ends: true, after: time.Second, idle: true},
		"its session is gone": {session: "dead", after: time.Second, idle: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var l Log
			var wake time.Duration
			idle := Idle{Since: time.Now(), Quiet: time.Second, Live: func(s string) bool { return s == "live" }, Wake: func(d time.Duration) { wake = d }}
			time.Sleep(time.Hour)
			event := NetworkEvent{RequestID: "1", LoaderID: "page"}
			if l.RequestSent(test.session, event); test.ends {
				l.RequestFinished(test.session, event)
			}
			time.Sleep(test.after)
			if got := idle.Reached(&l); got != test.idle || wake != test.wake {
				t.Errorf("%s: got %v, and a wake after %v", name, got, wake)
			}
		})
	}
}
