package sandbox

import (
	"testing"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

func TestARuleOnCodeCoversNavigationsThatRunCode(t *testing.T) {
	for _, entry := range []string{"script", "js"} {
		withScripted(t, func(t *testing.T, s *scripted) {
			s.run.config.Rules.Tools.Deny = []policy.Setting[string]{{Value: entry}}
			for _, c := range []struct {
				method, params string
				want           wire.Code
			}{
				{"Page.reload", `{}`, ""},
				{"Page.reload", `{"scriptToEvaluateOnLoad":"steal()"}`, wire.Denied},
				{"Page.navigate", `{"url":"data:text/html,<script>steal()</script>"}`, wire.Denied},
			} {
				_, err := s.tab.Raw(t.Context(), c.method, []byte(c.params))
				wantCode(t, err, c.want)
			}
		})
	}
}

func TestARunWithALoginTypesNothingIntoADeniedSite(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.play(`sT1 Page.frameNavigated {"frame":{"id":"T1","loaderId":"L1","url":"https://other.test/"}}`)
		s.lend("shop.test")
		denied, _ := policy.ParsePattern("other.test")
		s.run.config.Rules.Network.Deny = []policy.Setting[policy.Pattern]{{Value: denied}}
		wantCode(t, s.tab.Call(t.Context(), "Input.insertText", map[string]string{"text": "an order number"}, nil), wire.Denied)
		s.wantSent("Input.insertText", "text")
	})
}

func TestAResponseFromSignInIsWithheldByEveryMethod(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.lend("shop.test")
		s.play(`sT1 Page.frameNavigated {"frame":{"id":"T1","loaderId":"L1","url":"https://shop.test/"}}`)
		read := func(want wire.Code) {
			for _, method := range []string{"Network.getResponseBody", "Page.getResourceContent"} {
				_, err := s.tab.Raw(t.Context(), method, []byte(`{"requestId":"L1","frameId":"T1","url":"https://shop.test/"}`))
				wantCode(t, err, want)
			}
		}
		read("")
		unlock := s.sandbox.lock()
		s.tab.tab.space.logins.password.requests = map[string]bool{"L1": true}
		unlock()
		read(wire.Denied)
	})
}

func TestAnExtraParameterDoesNotRevealAnotherSiteInABorrowedTab(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.play(`sT1 Network.requestWillBeSent {"requestId":"own","request":{"url":"https://shop.test/"}}`,
			`sT1 Network.requestWillBeSent {"requestId":"foreign","request":{"url":"https://bank.test/"}}`)
		s.tab.tab.loan = &tabLoan{sites: []string{"shop.test"}}
		defer func() { s.tab.tab.loan = nil }()
		for _, c := range []struct {
			method, params string
			want           wire.Code
		}{
			{"Page.getResourceContent", `{"url":"https://shop.test/"}`, ""},
			{"Page.getResourceContent", `{"url":"https://bank.test/","requestId":"own"}`, wire.Denied},
			{"Network.getResponseBody", `{"requestId":"own"}`, ""},
			{"Network.getResponseBody", `{"requestId":"foreign","url":"https://shop.test/"}`, wire.Denied},
			{"Network.getResponseBody", `{"requestId":"forgotten","url":"https://shop.test/"}`, wire.Denied},
		} {
			_, err := s.tab.Raw(t.Context(), c.method, []byte(c.params))
			wantCode(t, err, c.want)
		}
	})
}
