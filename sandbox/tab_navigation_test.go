package sandbox

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"run-browser/sandbox/internal/cdp/cdptest"
)

func TestANavigationIsRepeatedOnlyIfTheOldPageReplacedIt(t *testing.T) {
	events := map[string]string{
		"request": `sT1 Page.frameRequestedNavigation {"frameId":"T1","url":"http://localhost/","disposition":"currentTab"%.0s}`,
		"start":   `sT1 Page.frameStartedNavigating {"frameId":"T1","loaderId":%q}`,
		"commit":  `sT1 Page.frameNavigated {"frame":{"id":"T1","loaderId":%q,"url":"about:blank"}}`,
	}
	// The script's navigation has the loader L, and the page's has M.
	for name, test := range map[string]struct {
		steps string
		want  int
	}{
		"nothing interferes":                           {"start:L reply commit:L", 1},
		"the old page aborts it":                       {"start:L request start:M abort", 2},
		"the old page navigates before the reply":      {"start:L request start:M reply", 2},
		"the old page navigates before the commit":     {"start:L reply start:M", 2},
		"the new page redirects":                       {"start:L reply commit:L request start:M", 1},
		"the new page redirects before we look":        {"start:L commit:L request start:M reply", 1},
		"it replaces the old page's navigation":        {"request start:M start:L reply commit:L", 1},
		"the script navigates again before it is done": {"start:L reply navigate start:M", 2},
	} {
		t.Run(name, func(t *testing.T) {
			withScripted(t, func(t *testing.T, s *scripted) {
				s.Handle("Page.navigate", func(cdptest.Command) {})
				navigate := func() {
					go func() { _, _ = s.tab.Navigate(t.Context(), t.Context(), "about:blank") }()
					synctest.Wait()
				}
				navigate()
				first := s.Received("Page.navigate")[0]
				for step := range strings.FieldsSeq(test.steps) {
					switch kind, loader, _ := strings.Cut(step, ":"); kind {
					case "navigate":
						navigate()
					case "reply":
						s.Reply(first, `{"frameId":"T1","loaderId":"L"}`)
					case "abort":
						s.Reply(first, `{"frameId":"T1","loaderId":"L","errorText":"net::ERR_ABORTED"}`)
					default:
						s.play(fmt.Sprintf(events[kind], loader))
					}
					synctest.Wait()
				}
				if got := len(s.Received("Page.navigate")); got != test.want {
					t.Errorf("Page.navigate was sent %d times, want %d", got, test.want)
				}
			})
		})
	}
}
