package sandbox

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp/cdptest"
)

func TestAnUndecodableEventNeitherWaitsNorPasses(t *testing.T) {
	for name, test := range map[string]struct {
		steps                []string
		method, field, value string
	}{
		"a tab's request":       {[]string{`sT1 Fetch.requestPaused {"requestId":"R","request":[[}`}, "Fetch.failRequest", "requestId", "R"},
		"the browser's request": {[]string{`- Fetch.requestPaused {"requestId":"R","request":7}`}, "Fetch.failRequest", "requestId", "R"},
		"a worker's request": {
			[]string{"- Target.attachedToTarget " + attachedEvent("W", "C1", `"type":"service_worker"`), `sW Fetch.requestPaused {"requestId":"R","request":7}`},
			"Fetch.failRequest", "requestId", "R",
		},
		"a challenge":  {[]string{`sT1 Fetch.authRequired {"requestId":"R","authChallenge":7}`}, "Fetch.continueWithAuth", "requestId", "R"},
		"a popup":      {[]string{"- Target.attachedToTarget " + attachedEvent("P", "C1", `"type":"page","title":7`)}, "Target.closeTarget", "targetId", "P"},
		"an iframe":    {[]string{"sT1 Target.attachedToTarget " + attachedEvent("F", "C1", `"type":"iframe","url":7`)}, "Target.closeTarget", "targetId", "T1"},
		"a navigation": {[]string{`sT1 Page.frameNavigated {"frame":{"id":"T1","name":7}}`}, "Target.closeTarget", "targetId", "T1"},
		"a dialog":     {[]string{`sT1 Page.javascriptDialogOpening {"message":7}`}, "Target.closeTarget", "targetId", "T1"},
		"a download":   {[]string{`- Browser.downloadWillBegin {"frameId":"T1","guid":"G","url":7}`}, "Browser.cancelDownload", "guid", "G"},
	} {
		t.Run(name, func(t *testing.T) {
			withScripted(t, func(t *testing.T, s *scripted) {
				s.play(append(test.steps, `sT1 Runtime.consoleAPICalled {"args":7}`)...)
				s.wantSent(test.method, test.field, test.value)
				s.wantSent("Fetch.continueRequest", "requestId")
				if closed := s.tab.Call(t.Context(), "Page.getLayoutMetrics", nil, nil) != nil; closed != (test.value == "T1") {
					t.Errorf("the tab is closed: %v", closed)
				}
				_, err := s.run.NewTab(t.Context())
				wantCode(t, err, "")
			})
		})
	}
}

func TestPopupsOverTheLimitAreClosedAndForgotten(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		for i := range maxTabs {
			s.play("- Target.attachedToTarget " + attachedEvent(fmt.Sprint("P", i), "C1", `"type":"page","openerId":"T1"`))
		}
		last := fmt.Sprint("P", maxTabs-1)
		s.wantSent("Target.closeTarget", "targetId", last)
		s.play(`- Fetch.requestPaused {"requestId":"R","frameId":"`+last+`"}`, "5s")
		s.wantSent("Fetch.failRequest", "requestId", "R")
		defer s.sandbox.lock()()
		if left := s.sandbox.browser.overLimit; len(left) > 0 {
			t.Errorf("closed popups are still remembered: %v", left)
		}
	})
}

func TestTheTotalNumberOfTabsIsLimited(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		var err error
		open := 1
		for space := 0; open < 300 && !strings.Contains(fmt.Sprint(err), "all spaces"); space++ {
			run := s.begin(fmt.Sprint("space ", space))
			defer run.End()
			for _, err = run.NewTab(t.Context()); err == nil; _, err = run.NewTab(t.Context()) {
				open++
			}
		}
		if open != 200 {
			t.Errorf("%d tabs opened before %v", open, err)
		}
		s.play("- Target.attachedToTarget " + attachedEvent("P", "C1", `"type":"page","openerId":"T1"`))
		s.wantSent("Target.closeTarget", "targetId", "P")
		// Other spaces can't keep a new one from working.
		late := s.begin("late")
		defer late.End()
		_, err = late.NewTab(t.Context())
		wantCode(t, err, "")
	})
}

func TestAPendingCommandFailsWithItsPage(t *testing.T) {
	for name, test := range map[string]struct {
		event string
		want  wire.Code
	}{
		"a crash":  {`sT1 Inspector.targetCrashed {}`, wire.PageError},
		"a close":  {`- Target.detachedFromTarget {"sessionId":"sT1"}`, wire.NotFound},
		"a dialog": {`sT1 Page.javascriptDialogOpening {"type":"confirm","message":"Sure?"}`, wire.DialogOpen},
	} {
		t.Run(name, func(t *testing.T) {
			withScripted(t, func(t *testing.T, s *scripted) {
				s.Handle("Page.getLayoutMetrics", func(cdptest.Command) {})
				reply := s.tab.Send(t.Context(), "Page.getLayoutMetrics", nil)
				s.play(test.event)
				wantCode(t, reply.Wait(t.Context(), nil), test.want)
			})
		})
	}
}

func TestAFrozenBrowserIsNamedAndKeepsItsSpaces(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.Freeze(true)
		other := s.begin("other")
		defer other.End()
		for _, run := range []*Run{other, s.run} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			if _, err := run.NewTab(ctx); err == nil {
				t.Error("a frozen browser opened a tab")
			}
			cancel()
		}
		if check := other.Checks(t.Context())[1]; check.OK || !strings.Contains(check.Detail, "is not responding") {
			t.Errorf("doctor says %+v", check)
		}
		s.Freeze(false)
		s.play("1s")
		// The contexts that arrived too late belong to no space.
		s.wantSent("Target.disposeBrowserContext", "browserContextId", "C2", "C3")
		if s.tab.Call(t.Context(), "Page.getLayoutMetrics", nil, nil) != nil {
			t.Error("the tab did not survive")
		}
	})
}

func TestTabsAreRestoredInTheNextBrowser(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.play(started, committed, loaded)
		s.run.Yield()
		_ = s.Close()
		s.play("1s")
		s.connect()
		_, err := s.run.Tabs(t.Context())
		wantCode(t, err, "")
		s.wantSent("Page.navigate", "url", "https://a.test/")
		s.wantNotice("the browser ended")
	})
}
