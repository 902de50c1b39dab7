package pages

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"run-browser/internal/e2e/harness"
)

// TestCases runs testdata/cases. A case is a txtar archive of pages and these files:
//
//   - script.js starts on page.html.
//   - stdout is exactly what the script must print.
//   - stderr has one line for each notice that must appear: any part of its text.
//   - stderr-optional does the same for notices that depend on timing, and may be absent.
//
// Any other notice fails the case.
func TestCases(t *testing.T) {
	t.Parallel()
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
				t.Fatalf("%s--- want\n%s", got, files["stdout"])
			}
			harness.Contains(t, got.Stderr, lines(files["stderr"])...)
			expected := lines(files["stderr"] + files["stderr-optional"])
			for _, notice := range lines(got.Stderr) {
				if !slices.ContainsFunc(expected, func(part string) bool { return strings.Contains(notice, part) }) {
					t.Errorf("unexpected notice (if it is right, add a part of it under -- stderr --): %s", notice)
				}
			}
		})
	}
}

// lines returns the lines of a text that are not empty.
func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
