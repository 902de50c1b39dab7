package mock

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/ctxsync"
)

func TestWhatBecomesOfARequestThatWaitsForAScript(t *testing.T) {
	leased, reply := Situation{Run: "own"}, &wire.MockReply{Status: 200, Delay: 1}
	for name, test := range map[string]struct {
		answer *wire.RouteAnswer
		later  Situation
		want   Verdict
	}{
		"a reply":                 {&wire.RouteAnswer{Reply: reply}, leased, Fake},
		"a reply after a handoff": {&wire.RouteAnswer{Reply: reply}, Situation{ForUser: true}, Abort},
		"sent on":                 {&wire.RouteAnswer{}, leased, Pass},
		"left to an older mock":   {&wire.RouteAnswer{Fallback: true}, leased, Fake},
		"an unanswered read":      {nil, Situation{}, Pass},
		"an unanswered write":     {nil, Situation{}, Block},
		"its tab closes":          {nil, Situation{Run: "own", TabClosed: true}, Abort},
	} {
		synctest.Test(t, func(t *testing.T) {
			var set Set
			for _, given := range []*wire.MockReply{reply, nil} {
				if rule, err := NewRule(wire.Mock{Pattern: wire.URLPattern{Glob: "**"}, Reply: given}, "own"); err != nil || set.Add(rule) != nil {
					t.Fatal(err)
				}
			}
			var got []Verdict
			now, changed := leased, &ctxsync.Cond{L: &sync.Mutex{}}
			changed.L.Lock()
			set.HandleLocked(&Request{
				RoutedRequest: wire.RoutedRequest{URL: "https://a.test/", Headers: map[string]string{"Cookie": "a=b"}},
				Writes:        name != "an unanswered read",
				Changed:       changed, Situation: func() Situation { return now }, Done: func(_ *Request, v Verdict) { got = append(got, v) },
			})
			shown, _ := set.Take("own", 2)
			set.Unanswered("own", shown.ID).Answer, now = test.answer, test.later
			changed.BroadcastLocked()
			changed.L.Unlock()
			time.Sleep(time.Minute)
			changed.L.Lock()
			defer changed.L.Unlock()
			if !slices.Equal(got, []Verdict{test.want}) || len(shown.Headers) > 0 || len(set.waiting) > 0 {
				t.Errorf("%s: got %v, after the script saw %v", name, got, shown)
			}
		})
	}
}
