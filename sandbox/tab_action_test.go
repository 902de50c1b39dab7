package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"run-browser/internal/wire"
)

// These are the events of a navigation of the first tab, and of a popup that it opens.
const (
	requested = `sT1 Page.frameRequestedNavigation {"frameId":"T1","url":"https://a.test/","disposition":"currentTab"}`
	started   = `sT1 Page.frameStartedNavigating {"frameId":"T1","loaderId":"L"}`
	sent      = `sT1 Network.requestWillBeSent {"requestId":"L","loaderId":"L","request":{"url":"https://a.test/","method":"GET"}}`
	committed = `sT1 Page.frameNavigated {"frame":{"id":"T1","loaderId":"L","url":"https://a.test/"}}`
	errorPage = `sT1 Page.frameNavigated {"frame":{"id":"T1","loaderId":"L","url":"chrome-error://chromewebdata/","unreachableUrl":"https://a.test/"}}`
	parsed    = `sT1 Page.domContentEventFired {}`
	loaded    = `sT1 Page.loadEventFired {}`
	stopped   = `sT1 Page.frameStoppedLoading {"frameId":"T1"}`
	crashed   = `sT1 Inspector.targetCrashed {}`

	windowOpen     = `sT1 Page.windowOpen {"url":"https://b.test/"}`
	popupCommitted = `sP Page.frameNavigated {"frame":{"id":"P","loaderId":"M","url":"https://b.test/"}}`
	popupStopped   = `sP Page.frameStoppedLoading {"frameId":"P"}`
)

func TestWhatFollowsFromAnAction(t *testing.T) {
	popup := func(fields string) string { return "- Target.attachedToTarget " + attachedEvent("P", "C1", fields) }
	for name, test := range map[string]struct {
		// Settle is called after the first step.
		steps        []string
		want, notice string
		code         wire.Code
	}{
		"a navigation":                 {steps: []string{requested, "500ms", started, "5s", committed, parsed, loaded}, want: "https://a.test/"},
		"a load event that never came": {steps: []string{started, committed, parsed}, want: "https://a.test/"},
		"a request that was dropped":   {steps: []string{requested}},
		"an answer with no content":    {steps: []string{started, sent, stopped}},
		"a server that never answers":  {steps: []string{started}, notice: "still loading"},
		"an HTTP error": {
			steps: []string{started, sent, `sT1 Network.responseReceived {"requestId":"L","response":{"status":404}}`, committed, stopped},
			want:  "https://a.test/", notice: "http: 404 from https://a.test/",
		},
		"a network error": {
			steps: []string{started, sent, `sT1 Network.loadingFailed {"requestId":"L","errorText":"net::ERR_CONNECTION_RESET"}`, errorPage, stopped},
			want:  "https://a.test/", code: wire.NavigationFailed,
		},
		"pushState during a navigation": {
			steps: []string{requested, `sT1 Page.navigatedWithinDocument {"frameId":"T1","url":"about:blank#x","navigationType":"historyApi"}`, started, committed, stopped},
			want:  "https://a.test/",
		},
		"a second navigation that starts before the first commits": {
			steps: []string{
				started, `sT1 Page.frameStartedNavigating {"frameId":"T1","loaderId":"N"}`, committed, parsed, loaded, "5s",
				`sT1 Page.frameNavigated {"frame":{"id":"T1","loaderId":"N","url":"https://c.test/"}}`, stopped,
			},
			want: "https://c.test/",
		},
		"a refused navigation": {
			steps: []string{started, `sT1 Fetch.requestPaused {"requestId":"R","frameId":"T1","resourceType":"Document","request":{"url":"file:///x","method":"GET"}}`, stopped},
			code:  wire.Denied,
		},
		"a crash":                {steps: []string{started, crashed}, code: wire.PageError, notice: "crashed"},
		"a popup":                {steps: []string{windowOpen, "500ms", popup(`"type":"page","openerId":"T1"`), popupCommitted, popupStopped}, want: "popup https://b.test/"},
		"a popup with no opener": {steps: []string{windowOpen, popup(`"type":"page"`), popupCommitted, popupStopped}, want: "popup https://b.test/"},
		"a popup that closes":    {steps: []string{windowOpen, popup(`"type":"page"`), `- Target.detachedFromTarget {"sessionId":"sP"}`}},
		"a blocked popup":        {steps: []string{windowOpen}},
		"an alert":               {steps: []string{`sT1 Page.javascriptDialogOpening {"type":"alert","message":"Hi"}`}, want: "dialog Hi", notice: "was accepted"},
		"a confirm":              {steps: []string{started, `sT1 Page.javascriptDialogOpening {"type":"confirm","message":"Sure?"}`}, want: "dialog Sure?", notice: "is open"},
	} {
		t.Run(name, func(t *testing.T) {
			withScripted(t, func(t *testing.T, s *scripted) {
				watch := s.tab.Watch()
				s.play(test.steps[0])
				var outcome Outcome
				settled := make(chan error, 1)
				go func() {
					var err error
					outcome, err = watch.Settle(t.Context(), time.Minute)
					settled <- err
				}()
				s.play(test.steps[1:]...)
				wantCode(t, <-settled, test.code)
				got := outcome.URL
				if outcome.Popup != nil {
					got += "popup " + outcome.Popup.URL
				}
				if outcome.Dialog != nil {
					got += "dialog " + outcome.Dialog.Message
				}
				if got != test.want {
					t.Errorf("got %q, want %q", got, test.want)
				}
				if test.notice != "" {
					s.wantNotice(test.notice)
				}
			})
		})
	}
}

func TestFramesFollowTheirProcesses(t *testing.T) {
	const (
		attached = `sT1 Page.frameAttached {"frameId":"F","parentFrameId":"T1"}`
		swapped  = `sT1 Page.frameDetached {"frameId":"F","reason":"swap"}`
	)
	remote := "sT1 Target.attachedToTarget " + attachedEvent("F", "C1", `"type":"iframe","parentFrameId":"T1"`)
	for name, test := range map[string]struct {
		steps, want []string
	}{
		"in the page's process":     {[]string{attached}, []string{"F in sT1"}},
		"swapped, then attached":    {[]string{attached, swapped, remote}, []string{"F in sF"}},
		"attached, then swapped":    {[]string{attached, remote, swapped}, []string{"F in sF"}},
		"with a child":              {[]string{remote, `sF Page.frameAttached {"frameId":"G","parentFrameId":"F"}`}, []string{"F in sF", "G in sF"}},
		"back in the page's":        {[]string{remote, `sT1 Target.detachedFromTarget {"sessionId":"sF"}`}, []string{"F in sT1"}},
		"removed":                   {[]string{attached, `sT1 Page.frameDetached {"frameId":"F","reason":"remove"}`}, nil},
		"replaced with its page":    {[]string{attached, committed}, nil},
		"lost in its page's crash":  {[]string{remote, crashed}, nil},
		"kept after its own crash":  {[]string{remote, `sF Inspector.targetCrashed {}`}, []string{"F in sF"}},
		"whose parent is long gone": {[]string{"sT1 Target.attachedToTarget " + attachedEvent("F", "C1", `"type":"iframe","parentFrameId":"X"`)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			withScripted(t, func(t *testing.T, s *scripted) {
				s.play(test.steps...)
				var got []string
				for _, f := range s.tab.Frames()[1:] {
					got = append(got, fmt.Sprint(f.ID(), " in ", f.frame.session.id))
				}
				if !slices.Equal(got, test.want) {
					t.Errorf("got %q, want %q", got, test.want)
				}
			})
		})
	}
}

func TestARefEndsWithItsDocument(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.play(`sT1 Runtime.executionContextCreated {"context":{"id":1,"uniqueId":"U","name":"run-browser","auxData":{"frameId":"T1"}}}`)
		doc, err := s.tab.MainFrame().Document(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		ref := doc.Ref(7)
		if _, number, err := s.run.Element(t.Context(), ref); number != 7 {
			t.Errorf("the ref names element %d: %v", number, err)
		}
		s.play(`sT1 Runtime.executionContextsCleared {}`)
		_, _, err = s.run.Element(t.Context(), ref)
		wantCode(t, err, wire.StaleRef)
		if _, err := s.tab.MainFrame().Document(t.Context()); !errors.Is(err, ErrDocumentGone) {
			t.Errorf("between documents, got %v", err)
		}
	})
}

func TestTheNetworkIsIdleOnceItsRequestsEnd(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.play(sent)
		if idle, busyWith, _ := s.tab.AwaitIdle(t.Context(), time.Second, time.Minute); idle || busyWith != "https://a.test/" {
			t.Errorf("idle is %v, busy with %q", idle, busyWith)
		}
		s.play(`sT1 Network.loadingFinished {"requestId":"L"}`)
		if idle, _, _ := s.tab.AwaitIdle(t.Context(), time.Second, time.Minute); !idle {
			t.Error("the network never became idle")
		}
	})
}
