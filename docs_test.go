package runbrowser

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// captures returns the first group of each match of pattern in a file.
func captures(t *testing.T, file, pattern string) (all []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		all = append(all, string(match[1]))
	}
	return all
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages in docs: %v", err)
	}
	return append(pages, "README.md", "SKILL.md", "SECURITY.md")
}

// anchors returns the fragments that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) (all []string) {
	t.Helper()
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range captures(t, page, `(?m)^#+ (.+)$`) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return all
}

func TestLinksInTheDocsResolve(t *testing.T) {
	for _, page := range manualPages(t) {
		// URLs and the refs in sample snapshots are not relative links.
		for _, link := range captures(t, page, `\]\(([\w./#-]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	listed := captures(t, "README.md", `(?m)^\| \[[^\]]+\]\(([^)]+)\)`)
	for _, page := range manualPages(t) {
		if page != "README.md" && !slices.Contains(listed, page) {
			t.Errorf("the table in README.md has no row for %s", page)
		}
	}
}

func TestTheDocsNameTestsAndCodeThatExist(t *testing.T) {
	var tests []string
	err := filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if strings.HasSuffix(file, "_test.go") {
			tests = append(tests, captures(t, file, `(?m)^func ((?:Test|Fuzz)\w+)\(`)...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range []string{"docs/security.md", "docs/architecture.md"} {
		for _, name := range captures(t, page, "`((?:Test|Fuzz)[A-Z]\\w+)`") {
			if !slices.Contains(tests, name) {
				t.Errorf("%s names %s, which does not exist", page, name)
			}
		}
		for _, pattern := range captures(t, page, "`((?:cmd|helpers|internal|runtime|sandbox|testdata)/[\\w./*]+)`") {
			if found, _ := filepath.Glob(pattern); len(found) == 0 {
				t.Errorf("%s names %s, which does not exist", page, pattern)
			}
		}
	}
}
