package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedReplaceLeavesOnlyTheOldFile(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if err := errors.Join(root.WriteFile("a", []byte("old"), 0o600), root.WriteFile("a.new", []byte("left by a kill"), 0o600)); err != nil {
		t.Fatal(err)
	}
	err = Replace(root, "a", Options{Mode: 0o600, DraftSuffix: ".new"}, func(draft *os.File) error {
		_, _ = draft.WriteString("half")
		return fs.ErrInvalid
	})
	content, _ := root.ReadFile("a")
	if files, _ := os.ReadDir(dir); !errors.Is(err, fs.ErrInvalid) || string(content) != "old" || len(files) != 1 {
		t.Errorf("got %v, the content %q and %d files", err, content, len(files))
	}
}

func TestTheOldModeIsKeptOnlyOnRequest(t *testing.T) {
	for keep, want := range map[bool]fs.FileMode{true: 0o666, false: 0o600} {
		path := filepath.Join(t.TempDir(), "a")
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chmod(path, 0o666), Write(path, []byte("new"), Options{Mode: 0o600, KeepMode: keep})); err != nil {
			t.Fatal(err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want || info.Size() != 3 {
			t.Errorf("with KeepMode %v: got %v, %v", keep, info, err)
		}
	}
}
