package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"run-browser/internal/e2e/harness"
)

// TestCommandLine runs testdata/scripts, each with a daemon of its own. $SITE serves testdata/site.
func TestCommandLine(t *testing.T) {
	t.Parallel()
	address := harness.ServeExampleSite(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(harness.Repo, "testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			dir, err := os.MkdirTemp(harness.Scratch, "home-")
			h := harness.HomeAt(dir)
			env.Defer(h.Stop)
			env.Vars = append(slices.Clip(h.Env), "WORK="+env.WorkDir, "SITE="+address)
			env.Setenv("PATH", harness.Binary("")+string(filepath.ListSeparator)+os.Getenv("PATH"))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is `exec` for a command that must end with a given status: exits STATUS COMMAND...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		status = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if status != args[0] {
		ts.Fatalf("want exit status %s, got %s", args[0], strconv.Quote(status))
	}
}
