package spacelogins

import (
	"testing"
	"time"
)

func TestALoanWarnsOnceBeforeEachExpiry(t *testing.T) {
	var login Login
	for range 2 {
		login.ExpireAfter(time.Hour, func() {})
		for _, c := range []struct {
			after int
			want  bool
		}{{54, false}, {61, false}, {56, true}, {57, false}} {
			if got := login.NeedsWarning(time.Now().Add(time.Duration(c.after) * time.Minute)); got != c.want {
				t.Errorf("after %d minutes: %v", c.after, got)
			}
		}
	}
	login.timer.Stop()
}
