package navstate

import (
	"testing"

	"github.com/chromedp/cdproto/page"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
)

func TestCommit(t *testing.T) {
	const plain, failed = `{"frame":{"loaderId":"L"}}`, `{"frame":{"loaderId":"L","unreachableUrl":"u"}}`
	refusal := wire.Errorf(wire.Denied, "no")
	for name, test := range map[string]struct {
		before        State
		event, method string
		status        int
		want          State
		unexplained   bool
	}{
		"a form's response":   {State{Pending: "L", Loaded: true, Failure: refusal}, plain, "POST", 200, State{Status: 200, Posted: true}, false},
		"another has begun":   {State{Pending: "M"}, plain, "GET", 0, State{Pending: "M"}, false},
		"from the cache":      {State{Pending: "M"}, `{"frame":{"loaderId":"L"},"type":"BackForwardCacheRestore"}`, "", 0, State{Parsed: true, Loaded: true}, false},
		"a network error":     {State{}, failed, "GET", 0, State{ErrorPage: true}, true},
		"an empty HTTP error": {State{}, failed, "GET", 500, State{ErrorPage: true, Status: 500}, false},
		"a refusal":           {State{Failure: refusal}, failed, "GET", 0, State{ErrorPage: true, Failure: refusal}, false},
	} {
		var event page.EventFrameNavigated
		if err := cdp.Unmarshal([]byte(test.event), &event); err != nil {
			t.Fatal(err)
		}
		got := test.before
		test.want.Loader = "L"
		if unexplained := got.Commit(event, test.method, test.status); got != test.want || unexplained != test.unexplained {
			t.Errorf("%s: got %+v, %v", name, got, unexplained)
		}
	}
}
