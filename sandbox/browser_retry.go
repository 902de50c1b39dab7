package sandbox

import (
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/sandbox/internal/cdp"
)

// sendWithRetryLocked sends a command that must take effect although nothing waits for it. The browser rejects some
// commands while a page commits. In that case the next retryRejectedLocked calls again.
func sendWithRetryLocked[P, R any](s *session, method proto.Command[P, R], params P, again func()) *cdp.Pending {
	return s.browser.conn.SendThen(s.id, method.Method, params, func(answer jsontext.Value) {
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

// retryRejectedLocked repeats the rejected commands. It runs at each event of the session, because a commit ends with
// events, and before each command of a run.
func (s *session) retryRejectedLocked() {
	rejected := s.rejected
	s.rejected = nil
	for _, again := range rejected {
		again()
	}
}
