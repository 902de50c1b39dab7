package files

import (
	"errors"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

// machine lays out a small machine below top. Each file holds its own name.
func machine(t *testing.T) (top string, f Folders) {
	top = realPath(t.TempDir())
	for name := range strings.FieldsSeq(`home/notes.txt home/.ssh/key home/work/a.txt home/work/.env home/work/.git/config
		home/work/site/index.html home/work/state/config.toml home/work/state/spaces/1/shot.png
		home/work/state/spaces/2/shot.png home/work2/a.txt data/d.txt data/.hidden out/theirs.txt tmp/theirs.txt`) {
		put(t, filepath.Join(top, name), name)
	}
	work := top + "/home/work"
	for link, target := range map[string]string{
		"in": "a.txt", "absolute": work + "/a.txt", "out": "../notes.txt", "up": "..", "env": ".env", ".alias": "a.txt",
		"git": ".git", "settings": "state/config.toml", "dangling": "../new.txt", "loop": "loop", "data": "../../data",
		"plain.txt": "AGENTS.md", "CLAUDE.md": "rules.txt", "climb": "data/../home/notes.txt",
	} {
		check(t, os.Symlink(target, filepath.Join(work, link)))
	}
	check(t, syscall.Mkfifo(work+"/fifo", 0o600))
	return top, Folders{
		Work: work, Space: work + "/state/spaces/1", Temp: []string{"", "relative", top + "/tmp"}, Read: []string{top + "/data"}, Write: []string{top + "/out"},
		State: []string{work + "/state", top + "/tmp/socket"}, Home: top + "/home", Ledger: NewLedger(work + "/state/written"),
	}
}

func codeOf(err error) wire.Code {
	if err == nil {
		return ""
	}
	return wire.AsError(err, "not a wire error").Code
}

func readAll(f Folders, path string) (string, error) {
	file, err := f.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	return string(data), err
}

func approveAll(policy.FileChange) error { return nil }

func TestReadAndWriteStayInTheirFolders(t *testing.T) {
	const ok, denied, missing, bad = wire.Code(""), wire.Denied, wire.NotFound, wire.BadArgument
	top, f := machine(t)
	for _, c := range []struct {
		path        string
		read, write wire.Code
	}{
		{"a.txt", ok, ok}, {"site/../a.txt", ok, ok}, {"~/work/a.txt", ok, ok}, {"in", ok, ok}, {"absolute", ok, ok},
		{"up/work/a.txt", ok, ok}, {"new/deep/b.txt", missing, ok}, {"state/spaces/1/shot.png", ok, ok},
		{top + "/data/d.txt", ok, denied}, {"data/d.txt", ok, denied},
		{top + "/out/theirs.txt", denied, ok}, {top + "/tmp/theirs.txt", denied, ok},

		{"../notes.txt", denied, denied}, {"../absent.txt", denied, denied}, {"../work2/a.txt", denied, denied},
		{"out", denied, denied}, {"up/notes.txt", denied, denied}, {"dangling", denied, denied}, {"climb", denied, denied},
		{"~/.ssh/key", denied, denied}, {".env", denied, denied}, {"env", denied, denied}, {".alias", denied, denied},
		{"git/config", denied, denied}, {"git/hooks/new", denied, denied}, {"site/.new/x", denied, denied},
		{top + "/data/.hidden", denied, denied}, {top + "/tmp/.x", denied, denied},
		{"state/config.toml", denied, denied}, {"STATE/config.toml", denied, denied}, {"settings", denied, denied},
		{"state/spaces/2/shot.png", denied, denied}, {"state/spaces/1/../../config.toml", denied, denied},
		{top + "/tmp/socket/new", denied, denied},

		{"fifo", bad, bad}, {"site", bad, bad}, {".", bad, bad}, {"loop", bad, bad}, {"a.txt/x", bad, bad},
		{"", bad, bad}, {"a\x00b", bad, bad}, {"folder/", missing, bad},
	} {
		text, err := readAll(f, c.path)
		resolved, resolveErr := f.Resolve(c.path)
		if codeOf(err) != c.read || codeOf(resolveErr) != c.read {
			t.Errorf("reading %q: got %v and %v, want %q", c.path, err, resolveErr, c.read)
		} else if err == nil && resolved != top+"/"+text {
			t.Errorf("reading %q: got %q from %s", c.path, text, resolved)
		}
		change, _ := planned(f, c.path)
		written, err := f.WriteFile(c.path, []byte(strings.TrimPrefix(change.Path, top+"/")), approveAll)
		if codeOf(err) != c.write {
			t.Errorf("writing %q: got %v, want %q", c.path, err, c.write)
		} else if text, readErr := readAll(f, c.path); err == nil && written != top+"/"+text {
			t.Errorf("reading back %q: got %q, %v", c.path, text, readErr)
		}
	}
}

func TestHomeAndRootAreNoWorkingFolder(t *testing.T) {
	top, f := machine(t)
	check(t, os.Symlink("home", top+"/link"))
	for _, folder := range []string{f.Home, top + "/link", top, "/"} {
		f.Work, f.Temp = folder, []string{folder}
		_, readErr := f.Resolve(top + "/home/notes.txt")
		_, writeErr := planned(f, top+"/home/new.txt")
		if codeOf(readErr) != wire.Denied || codeOf(writeErr) != wire.Denied || !strings.Contains(readErr.Error(), "home or root") {
			t.Errorf("in %s: got %v and %v", folder, readErr, writeErr)
		}
	}
	f.Read = []string{f.Home}
	if _, err := f.Resolve("~/notes.txt"); err != nil {
		t.Errorf("with home in files.read: %v", err)
	}
	if _, err := f.Resolve("~/.ssh/key"); codeOf(err) != wire.Denied {
		t.Errorf("a hidden file in it: %v", err)
	}
}

func TestFolderMayItselfBeHiddenLinkedOrNew(t *testing.T) {
	top, f := machine(t)
	put(t, top+"/home/.trees/one/a.txt", "")
	check(t, os.Symlink("home/.trees/one", top+"/link"))
	f.Work, f.Space = top+"/link", f.State[0]+"/spaces/3"
	for _, path := range []string{"a.txt", f.Space + "/shot.png"} {
		if _, err := f.WriteFile(path, nil, approveAll); err != nil {
			t.Error(err)
		}
	}
}

// A link stands in for the second spelling that a case-insensitive file system takes.
func TestFolderIsKnownUnderAnotherSpelling(t *testing.T) {
	top, f := machine(t)
	check(t, os.Symlink(f.State[0], top+"/other"))
	if !f.isState(top+"/other/config.toml") || f.isState(top+"/other/spaces/1/shot.png") {
		t.Error("state and space should be told by identity")
	}
}

func TestPlanTellsWhatAFileIs(t *testing.T) {
	_, f := machine(t)
	check(t, os.WriteFile(f.Work+"/tool", nil, 0o700))
	code, instructions := policy.FileChange{Code: true}, policy.FileChange{Instructions: true}
	for name, want := range map[string]policy.FileChange{
		"rows.csv": {}, "page.html": {}, "data.json": {}, "notes.md": {}, "README": {},
		"x.js": code, "src/X.PY": code, "Makefile": code, "package.json": code, "x.ſh": code, "docker-compose.dev.yml": code,
		"docs/agents.MD": instructions, "SKILL.md": instructions, "plain.txt": instructions, "CLAUDE.md": instructions,
		"a.txt": {Foreign: true}, "tool": {Code: true, Foreign: true},
	} {
		got, err := planned(f, name)
		if got.Path = ""; err != nil || got != want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestRefusedWriteTouchesNothing(t *testing.T) {
	_, f := machine(t)
	refusal := errors.New("no")
	_, err := f.WriteFile("new/tool", []byte("#!/bin/sh"), func(change policy.FileChange) error {
		if !change.Code {
			t.Error("a #! line should make it code")
		}
		return refusal
	})
	if _, statErr := os.Stat(f.Work + "/new"); !errors.Is(err, refusal) || statErr == nil {
		t.Errorf("got %v, and the folder: %v", err, statErr)
	}
}

func TestWriteReplacesTheNameAndKeepsTheMode(t *testing.T) {
	top, f := machine(t)
	check(t, os.Link(top+"/home/notes.txt", f.Work+"/site/hard.txt"))
	_, err := f.WriteFile("site/hard.txt", []byte("new"), approveAll)
	check(t, err)
	outside, _ := os.ReadFile(top + "/home/notes.txt")
	info, _ := os.Stat(f.Work + "/site/hard.txt")
	if left, _ := os.ReadDir(f.Work + "/site"); string(outside) != "home/notes.txt" || info.Mode() != 0o600 || len(left) != 2 {
		t.Errorf("outside %q, mode %v, files %v", outside, info.Mode(), left)
	}
}

func TestLedger(t *testing.T) {
	_, f := machine(t)
	expectForeign := func(path string, want bool) {
		t.Helper()
		if change, err := planned(f, path); err != nil || change.Foreign != want {
			t.Errorf("got %+v, %v", change, err)
		}
	}
	path, err := f.WriteFile(f.Temp[2]+"/r.csv", []byte("ours"), approveAll)
	check(t, err)
	f.Ledger = NewLedger(f.Ledger.dir)
	expectForeign(path, false)
	for _, text := range []string{"OURS", "ours, and more"} {
		put(t, path, text)
		expectForeign(path, true)
		if _, err := f.Open(path); codeOf(err) != wire.Denied {
			t.Errorf("another's file in the temp folder: %v", err)
		}
	}
	check(t, os.Remove(path))
	sweep(filepath.Dir(f.Ledger.recordPath(path)))
	if _, ok := readRecord(f.Ledger.recordPath(path)); ok {
		t.Error("a dead record stayed")
	}

	sample, err := os.ReadFile("../../../testdata/formats/written-file-v1.json")
	check(t, err)
	put(t, path, "a,b\n")
	put(t, f.Ledger.recordPath(path), string(sample))
	expectForeign(path, false)
	put(t, f.Ledger.recordPath(path), string(sample[:20]))
	expectForeign(path, true)
}

func TestCheckArgument(t *testing.T) {
	top, f := machine(t)
	for path, want := range map[string]wire.Code{
		"task.js": "", "../notes.txt": "", top + "/elsewhere/out.jsonl": "", "fifo": "", "state/spaces/1/shot.png": "",
		".env": wire.Denied, "env": wire.Denied, "../.ssh/key": wire.Denied, "up/.ssh/new": wire.Denied,
		"state/config.toml": wire.Denied, "settings": wire.Denied, "/proc/self/environ": wire.Denied,
	} {
		if _, err := f.CheckArgument(path); codeOf(err) != want {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	f.Work = top + "/home/.trees/one"
	if got, err := f.CheckArgument("task.js"); err != nil || got != f.Work+"/task.js" {
		t.Errorf("in a hidden working folder: got %q, %v", got, err)
	}
}

func TestHandler(t *testing.T) {
	_, f := machine(t)
	put(t, f.Work+"/latin.html", "<meta charset=windows-1252>caf\xe9")
	folder, urlPath, err := f.Page("site")
	if err != nil || folder != f.Work || urlPath != "/site/index.html" {
		t.Fatalf("got %s, %s, %v", folder, urlPath, err)
	}
	if _, _, err := f.Page("out"); codeOf(err) != wire.Denied {
		t.Errorf("a page outside: %v", err)
	}
	get := func(method, target string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		f.Handler(folder).ServeHTTP(response, httptest.NewRequest(method, target, nil))
		return response
	}
	for target, want := range map[string]int{
		urlPath: 200, "/site/": 200, "/site": 302, "/in": 200, "/": 404, "/absent": 404, "/fifo": 404,
		"/../notes.txt": 404, "/%2e%2e%2fnotes.txt": 404, "/out": 403, "/.env": 403, "/env": 403,
		"/state/config.toml": 403, "/data/d.txt": 403,
	} {
		if got := get("GET", target); got.Code != want || strings.HasPrefix(got.Body.String(), "home/work/") != (want == 200) {
			t.Errorf("%s: got %d %q, want %d", target, got.Code, got.Body, want)
		}
	}
	if got := get("PUT", urlPath).Code; got != 405 {
		t.Errorf("PUT: got %d", got)
	}
	for target, want := range map[string]string{urlPath: "text/html; charset=utf-8", "/latin.html": "text/html"} {
		if got := get("GET", target).Header().Get("Content-Type"); got != want {
			t.Errorf("%s: got %s", target, got)
		}
	}
}

func planned(f Folders, path string) (policy.FileChange, error) {
	_, change, err := f.plan(path)
	return change, err
}
