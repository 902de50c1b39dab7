package endpoint

import (
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestBuildIsTheGoBuildID(t *testing.T) {
	want, err := exec.Command("go", "tool", "buildid", os.Args[0]).Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := Build(os.Args[0])
	if err != nil || !strings.HasSuffix(got, "-"+hex.EncodeToString(want[:len(want)-1])) {
		t.Errorf("got %q, %v; want the build ID %s", got, err, want)
	}
}

func TestBuildOfAFileWithoutABuildIDFollowsItsContent(t *testing.T) {
	build := func(end string) string {
		path := filepath.Join(t.TempDir(), "run")
		if err := os.WriteFile(path, []byte(strings.Repeat("x", 1<<16)+end), 0o600); err != nil {
			t.Fatal(err)
		}
		id, err := Build(path)
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	if first, same, other := build("a"), build("a"), build("b"); first != same || first == other {
		t.Errorf("got %s, %s and %s", first, same, other)
	}
}
