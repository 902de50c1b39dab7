package pages

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"run-browser/internal/e2e/harness"
)

// TestCases runs testdata/cases. A case holds pages, script.js, which starts on
// page.html, the stdout that it must print, and perhaps lines that stderr must hold.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(harness.Repo, "testdata", "cases", "*.txtar"))
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			files := map[string]string{}
			for _, file := range txtar.Parse([]byte(harness.ReadFile(t, path))).Files {
				files[file.Name] = string(file.Data)
			}
			pages := harness.Serve(t, files)
			got := harness.NewAgent(t).Run("await openOrReuseTab(args.base + 'page.html'); "+files["script.js"], "--arg", "base="+pages.Base, "--arg", "other="+pages.Other)
			if got.Exit != 0 || got.Stdout != files["stdout"] {
				t.Errorf("%s--- want\n%s", got, files["stdout"])
			}
			harness.Contains(t, got.Stderr, strings.Split(strings.TrimSpace(files["stderr"]), "\n")...)
		})
	}
}
