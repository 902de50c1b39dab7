package sandbox

import (
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/go-json-experiment/json/jsontext"
)

// sendWithRetryLocked is command for one that must take effect, though nothing waits for it. The browser
// refuses some while a page commits, and then again is called by the next repeatRefused.
func sendWithRetryLocked[P, R any](s *session, method proto.Command[P, R], params P, again func()) {
	s.browser.conn.SendThen(s.id, method.Method, params, func(answer jsontext.Value) {
		defer s.browser.sandbox.lock()()
		if answer != nil {
			return
		}
		if s.rejected == nil {
			s.rejected = map[string]func(){}
		}
		s.rejected[method.Method] = again
	})
}

// retryRejectedLocked runs at each event of the session, as a commit ends in some, and ahead of each of a run's commands.
func (s *session) retryRejectedLocked() {
	refused := s.rejected
	s.rejected = nil
	for _, again := range refused {
		again()
	}
}
