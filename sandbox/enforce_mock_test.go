package sandbox

import (
	"fmt"
	"testing"

	"run-browser/internal/wire"
)

func pausedFetch(id, method, address string) string {
	return fmt.Sprintf(`sT1 Fetch.requestPaused {"requestId":%q,"frameId":"T1","resourceType":"XHR","request":{"method":%q,"url":%q,`+
		`"headers":{"Cookie":"a=b","Authorization":"x","Accept":"*/*"}}}`, id, method, address)
}

func (s *scripted) addMock(glob string, reply *wire.MockReply) int {
	s.t.Helper()
	id, err := s.run.AddMock(s.t.Context(), wire.Mock{Pattern: wire.URLPattern{Glob: glob}, Reply: reply})
	wantCode(s.t, err, "")
	return id
}

func TestAScriptAnswersRoutedRequests(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.addMock("**/older", &wire.MockReply{Status: 200, Delay: 1})
		route := s.addMock("**", nil)
		for name, answer := range map[string]wire.RouteAnswer{
			"fulfil": {Reply: &wire.MockReply{Status: 200}}, "abort": {Reply: &wire.MockReply{Status: 200, Abort: "failed"}},
			"continue": {}, "older": {Fallback: true},
		} {
			s.play(pausedFetch(name, "GET", "https://app.example/"+name))
			request, err := s.run.NextRoutedRequest(t.Context(), route)
			if err != nil || request.URL != "https://app.example/"+name || len(request.Headers) != 1 {
				t.Fatalf("got %+v, %v", request, err)
			}
			if waited, err := s.run.AnswerRoutedRequest(t.Context(), request.ID, answer); !waited || err != nil {
				t.Fatalf("%s: got %v, %v", name, waited, err)
			}
		}
		s.play("2s", pausedFetch("read", "GET", "https://app.example/"), pausedFetch("write", "POST", "https://app.example/"))
		s.wantSent("Fetch.fulfillRequest", "requestId", "fulfil", "older")
		s.wantSent("Fetch.continueRequest", "requestId", "continue")

		s.run.End()
		s.play(pausedFetch("later", "POST", "https://app.example/"))
		s.wantSent("Fetch.continueRequest", "requestId", "continue", "later", "read")
		s.wantSent("Fetch.failRequest", "requestId", "abort", "write")
	})
}

func TestMocksSpareRefusedRequestsAndTheUser(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		s.addMock("**", &wire.MockReply{Status: 200})
		sp := s.tab.tab.space
		locked := func(change func()) {
			defer s.sandbox.lock()()
			change()
		}
		s.play(pausedFetch("faked", "GET", "https://app.example/"), pausedFetch("private", "GET", "http://10.0.0.1/"))
		s.addMock("**/slow", &wire.MockReply{Status: 200, Delay: 1})
		s.play(pausedFetch("slow", "GET", "https://app.example/slow"))
		locked(func() { sp.takeover = &takeover{} })
		s.play(pausedFetch("takeover", "GET", "https://app.example/"), "2s")
		locked(func() { sp.takeover = nil; sp.bindLoginLocked("app.example") })
		s.play(pausedFetch("login", "GET", "https://app.example/"))
		s.wantSent("Fetch.fulfillRequest", "requestId", "faked")
		s.wantSent("Fetch.failRequest", "requestId", "private", "slow")
		s.wantSent("Fetch.continueRequest", "requestId", "login", "takeover")
		s.wantNotice("were cleared, because its logins changed")
	})
}
