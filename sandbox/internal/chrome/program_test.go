package chrome

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

func TestResolveFollowsLaunchers(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "DIR/", dir+"/")), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	binary := write("browser", "\x7fELF")
	write("inner", "#!/bin/sh\nexec DIR/browser \"$@\"\n")
	for script, scripts := range map[string]int{
		"APP=browser\nLIB=DIR/.\nset -- \"$@\" x\nif true; then\n  exec $LIB/$APP $FLAGS \"$@\"\nfi": 1,
		"HERE=\"`dirname \"$WRAPPER\"`\"\nexec -a \"$0\" \"$HERE/browser\" \"$@\"":                   1,
		"HERE=\"$(dirname \"$0\")\"\n\"${HERE}/browser\" \"$@\" || true":                             1,
		"exec inner --flag \"$@\"":     2,
		"exec $(which browser) \"$@\"": 0,
		"exec DIR/launcher \"$@\"":     0,
	} {
		program, err := Resolve(write("launcher", "#!/bin/sh\n"+script), wire.Env{"PATH=" + dir})
		if scripts == 0 && err == nil || scripts > 0 && (program.Binary != binary || len(program.Scripts) != scripts) {
			t.Errorf("%q: got %+v, %v", script, program, err)
		}
	}
}
