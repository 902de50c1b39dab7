package redact

import (
	"testing"
)

func TestAPasswordIsFoundInAQueryOrFragment(t *testing.T) {
	search := Search{For: func() string { return "a b" }}
	for address, want := range map[string]bool{"/?p=a+b": true, "/#a%20b": true, "/?a b": true, "/a b": false, "/?p=ab": false} {
		if got := search.InURL(address); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}
