package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// TestCases runs testdata/cases. A case holds pages, script.js, which starts on
// page.html, the stdout that it must print, and perhaps lines that stderr must hold.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(repo, "testdata", "cases", "*.txtar"))
	if len(paths) == 0 {
		t.Fatal("there are no cases")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			files := map[string]string{}
			for _, file := range txtar.Parse([]byte(readFile(t, path))).Files {
				files[file.Name] = string(file.Data)
			}
			pages := serve(t, files)
			got := newAgent(t).run("await openOrReuseTab(args.base + 'page.html'); "+files["script.js"], "--arg", "base="+pages.base, "--arg", "other="+pages.other)
			if got.exit != 0 || got.stdout != files["stdout"] {
				t.Errorf("%s--- want\n%s", got, files["stdout"])
			}
			contains(t, got.stderr, strings.Split(strings.TrimSpace(files["stderr"]), "\n")...)
		})
	}
}
