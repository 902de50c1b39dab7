package sandbox

import (
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/go-json-experiment/json/jsontext"
)

// insist is command for one that must take effect, though nothing waits for it. The browser
// refuses some while a page commits, and then again is called by the next repeatRefused.
func insist[P, R any](s *session, method proto.Command[P, R], params P, again func()) {
	s.browser.conn.SendThen(s.id, method.Method, params, func(answer jsontext.Value) {
		defer s.browser.sandbox.lock()()
		if answer != nil {
			return
		}
		if s.refused == nil {
			s.refused = map[string]func(){}
		}
		s.refused[method.Method] = again
	})
}

// repeatRefused runs at each event of the session, as a commit ends in some, and ahead of each of a run's commands.
func (s *session) repeatRefused() {
	refused := s.refused
	s.refused = nil
	for _, again := range refused {
		again()
	}
}
