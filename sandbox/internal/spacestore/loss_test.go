package spacestore

import (
	"strings"
	"testing"

	"run-browser/internal/wire"
)

func TestALossNamesWhatWasNotRestored(t *testing.T) {
	l := Loss{Cause: "it ended", Tabs: []Tab{{URL: "https://a.test/"}, {URL: "https://b.test/private"}}, Logins: []string{"a.test"}}
	l.Tried(nil)
	l.Tried(wire.Errorf(wire.Denied, "no"))
	for _, want := range []string{"it ended; ", "with 1 of its tabs", "its logins (a.test)", "the pages of https://b.test (denied)"} {
		if got := l.Explain("s"); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
