package sandbox

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestVideoLeavesOutTakeoversAndSignIns(t *testing.T) {
	withScripted(t, func(t *testing.T, s *scripted) {
		sp := s.tab.tab.space
		s.tab.Activate()
		var shown []string
		stop := s.run.RecordVideo(100*time.Millisecond, func(frame []byte) { shown = append(shown, string(frame)) })
		draw := func(picture string) {
			frame := fmt.Sprintf(`sT1 Page.screencastFrame {"data":%q,"sessionId":1,"metadata":{}}`, base64.StdEncoding.EncodeToString([]byte(picture)))
			s.play(frame, "250ms", frame, "250ms")
		}
		locked := func(change func()) {
			defer s.sandbox.lock()()
			change()
		}
		draw("before")
		_, endSignIn, err := sp.exclusive.Acquire(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		draw("sign-in")
		endSignIn()
		draw("between")
		locked(func() { sp.takeover = &takeover{} })
		draw("takeover")
		locked(func() { sp.takeover = nil })
		draw("after")
		stop()
		if got := slices.Compact(shown); !slices.Equal(got, []string{"before", "between", "after"}) {
			t.Errorf("the video has %q", got)
		}
	})
}
