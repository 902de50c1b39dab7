package cdprules

import (
	"strings"
	"testing"
)

func TestAResultWithHalfEmojiNamesIsStillScrubbed(t *testing.T) {
	got, err := StripAuthHeaders([]byte(`{"\ud83d":1,"\ud83c":2,"headers":{"Cookie":"secret","Cookie":"secret"}}`))
	if err != nil || strings.Contains(string(got), "secret") || !strings.Contains(string(got), ":2") {
		t.Errorf("got %s, %v", got, err)
	}
}
