package files

import (
	"os"
	"path/filepath"
	"testing"

	"run-browser/internal/wire"
)

func TestCopyFolderTakesOnlyWhatMayBeRead(t *testing.T) {
	top, f := machine(t)
	for _, name := range []string{"day/a.txt", ".env", ".git/config"} {
		put(t, f.Work+"/trip/"+name, "")
	}
	check(t, os.Symlink(top+"/home/notes.txt", f.Work+"/trip/notes.txt"))
	check(t, os.Symlink(top+"/home", f.Work+"/trip/home"))
	copied, leftOut, err := f.CopyFolder("trip", t.TempDir())
	check(t, err)
	entries, _ := filepath.Glob(copied + "/*")
	if _, err := os.Stat(copied + "/day/a.txt"); err != nil || len(entries) != 1 || leftOut != 4 {
		t.Errorf("copied %v and left out %d: %v", entries, leftOut, err)
	}
	for _, path := range []string{"..", "trip/home", "trip/.git", "state"} {
		if _, _, err := f.CopyFolder(path, t.TempDir()); codeOf(err) != wire.Denied {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
