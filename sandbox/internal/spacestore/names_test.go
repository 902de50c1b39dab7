package spacestore

import (
	"strings"
	"testing"
)

func TestLimitsOnSpaces(t *testing.T) {
	for name, ok := range map[string]bool{"a b": true, "": false, " a": false, "a\nb": false, strings.Repeat("a", 300): false} {
		if err := CheckName(name); (err == nil) != ok {
			t.Errorf("%q: got %v", name, err)
		}
	}
	for _, c := range []struct {
		named, all    int
		throwaway, ok bool
	}{
		{63, 128, false, true}, {64, 64, false, false}, {64, 127, true, true}, {0, 128, true, false},
	} {
		if err := CheckRoom(c.named, c.all, c.throwaway); (err == nil) != c.ok {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if Folder("h", "a b") == Folder("h", "a/b") {
		t.Error("two names share a folder")
	}
}
