package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
)

func (a *agent) preflight(flags ...string) (found wire.Preflight) {
	a.t.Helper()
	got := a.cli(append([]string{"preflight"}, flags...)...)
	if err := json.Unmarshal([]byte(got.stdout), &found); err != nil || got.exit != map[bool]int{true: 0, false: 6}[found.OK] || found.OK != (found.Reason == "") {
		a.t.Fatal(got)
	}
	return found
}

func TestGate(t *testing.T) {
	browser := launcher(t, "")
	// The launcher leaves a mark whenever it is run.
	mark := browser + ".ran"
	writeFile(t, browser, strings.Replace(readFile(t, browser), "\n", "\ntouch "+mark+"\n", 1))
	h := newHome(t, fmt.Sprintf("# mine\n[browser]\nexecutable = %q\n", browser))
	a, path := h.agent(t), filepath.Join(h.dir, "config.toml")
	shut := func(why string, flags ...string) {
		t.Helper()
		contains(t, a.preflight(flags...).Reason, why)
		contains(t, a.fails("await writeFile('ran.txt', '')", wire.BrowserUnavailable, append(flags, "--gate")...).Message, why)
		if _, err := os.Stat(filepath.Join(a.dir, "ran.txt")); err == nil {
			t.Fatal("the script ran")
		}
	}

	shut("not pinned")
	if got := h.withoutTerminal(t, "pin"); got.exit != 4 || strings.Contains(readFile(t, path), "sha256") {
		t.Fatalf("with no terminal: %s", got)
	}
	h.agrees(t, "pin")
	pinned := readFile(t, path)
	found := a.preflight("--read-only", "--columns", "a,b")
	program := readFile(t, found.Executable)
	if !found.OK || !found.BrowserBound || found.Permission != "read_only" || found.Egress != "proxy" || len(found.Columns) != 2 || strings.HasPrefix(program, "#!") ||
		found.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(program))) || found.RunSHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, binary("run"))))) {
		t.Fatalf("%+v", found)
	}
	h.stop()
	a.prints("return 1", "1", "--expect-browser", found.BrowserID)
	shut("--expect-browser", "--expect-browser", "another")
	a.fails("return 1", wire.BrowserUnavailable, "--expect-browser", "another")
	a.fails("return 1", wire.Usage, "--expect-browser", "")

	other := strings.Repeat("0", 64)
	h.configure(t, strings.Replace(pinned, found.RunSHA256, other, 1))
	shut("run_sha256")
	h.configure(t, pinned+"mistake = 1")
	contains(t, a.preflight().Reason, "mistake")

	h.stop()
	os.Remove(mark)
	h.configure(t, strings.Replace(pinned, found.SHA256, other, 1))
	shut("browser.sha256")
	a.fails("await js('1')", wire.BrowserUnavailable)
	h.configure(t, pinned)
	writeFile(t, browser, readFile(t, browser)+"# changed\n")
	shut("launcher_sha256")
	a.fails("await js('1')", wire.BrowserUnavailable)
	if _, err := os.Stat(mark); err == nil {
		t.Error("a changed browser was launched")
	}
}

func TestColumns(t *testing.T) {
	a := newAgent(t)
	a.open(`<title>PRIVATE</title><p>PRIVATE</p><p>PRIVATE</p><button onclick="alert('PRIVATE')">Go</button>`)
	for script, want := range map[string]string{
		`cliLog('PRIVATE'); await click('button'); return [{ secret: 'PRIVATE', b: 'x', a: 1 }, { a: null }]`: `[{"a":1,"b":"x"},{"a":null}]`,
		`await captureScreenshot(); return { a: true, more: { text: 'PRIVATE' } }`:                            `{"a":true}`,
		`return -1.5`: `-1.5`, `return false`: `false`, `return []`: `[]`, `await js('document.title')`: ``,
	} {
		got := a.run(script, "--columns", "a,b")
		if lacks(t, got.String(), "PRIVATE"); got.exit != 0 || strings.TrimSpace(got.stdout) != want {
			t.Errorf("%s: %s", script, got)
		}
	}
	for script, code := range map[string]wire.Code{
		`return title`: wire.Denied, `return [title]`: wire.Denied, `return { a: [title] }`: wire.Denied, `return [[{ a: title }]]`: wire.Denied,
		`await click('p')`: wire.Ambiguous, `await js('throw new Error(document.title)')`: wire.PageError,
		`throw new Error(title)`: wire.ScriptError, `globalThis[title].x`: wire.ScriptError, `eval(title)`: wire.ScriptError,
		`await click('p').catch(e => { throw Object.assign(e, { message: title, hint: title, ask: title, effect: title }) })`: wire.Ambiguous,
	} {
		script = "const title = await js('document.title')\n" + script
		a.fails(script, code, "--columns", "a")
		lacks(t, a.run(script, "--columns", "a", "--json").String(), "PRIVATE")
	}
	lacks(t, a.run(`throw Object.assign(new Error(), { code: await js('document.title') })`, "--columns", "a").String(), "PRIVATE")
	contains(t, a.fails(`await click('button')`, wire.Denied, "--columns", "a", "--read-only").Message, "--read-only")
	contains(t, a.fails(`return (`, wire.ScriptError, "--columns", "a").Message, "SyntaxError")
	a.fails(`return 1`, wire.Usage, "--columns", "")
}

func TestAudit(t *testing.T) {
	h := newHome(t, "[tools]\ndeny = [\"hover\"]\nask = [\"reload\"]")
	a := h.agent(t)
	s := a.open(`<label>Name <input></label>`)
	a.ok(`await fillInput('input', 'TYPED'); await waitFor(() => (window.polls = (window.polls ?? 0) + 1) > 3)`)
	a.fails(`await hover('input')`, wire.Denied)
	h.agrees(t, "approve", a.asks(`await reload()`))
	a.ok(`return 1`, "--space", "other")

	read := func(flags ...string) (text string) {
		var entries []audit.Entry
		if got := a.cli(append([]string{"audit", "--json"}, flags...)...); json.Unmarshal([]byte(got.stdout), &entries) != nil {
			t.Fatal(got)
		}
		for _, e := range entries {
			text += strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Helper, " ", e.Effect, " ", e.Code, " ", e.Detail)), " ") + "; "
		}
		return text
	}
	want := "run start; run none end; run start; action fillInput committed; action waitFor committed; run committed end; " +
		"run start; denial denied; action hover none denied; run none denied end; run start; ask; run none approval_required end; person approved; "
	if got := read("--space", a.space, "--since", "1h"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := read("--until", "1h") + read("--space", "other"); got != "run start; run none end; " {
		t.Errorf("the filters let through %s", got)
	}
	shown := a.cli("audit").stdout
	contains(t, shown, strings.TrimSuffix(s.base, "/"), "tools.deny")
	lacks(t, shown, "TYPED")
	if got := a.cli("audit", "--since", "lately"); got.exit != 2 {
		t.Error(got)
	}

	folder := filepath.Join(h.dir, "audit")
	os.RemoveAll(folder)
	writeFile(t, folder, "in the way")
	if got := a.run("return 1"); !strings.Contains(got.stderr, "audit: the audit log can't be written") {
		t.Errorf("a log that fails must say so: %s", got)
	}
}

func TestToolRules(t *testing.T) {
	h := newHome(t, "[tools]\ndeny = [\"input\", \"Storage.getCookies\", \"Tracing.*\"]\nallow = [\"Network.getAllCookies\"]")
	a := h.agent(t)
	a.open(`<input autofocus><button onclick="document.title = 'hit'">Go</button>`)
	for _, script := range []string{
		`click('button')`, `typeText('x')`, `pressKey('a')`, `fillForm({ input: 'x' })`, `cdp('Input.insertText', { text: 'x' })`,
		`js(() => document.querySelector('button').click())`, `cdp('Runtime.evaluate', { expression: 'document.title = 1' })`,
	} {
		failure := a.fails("await "+script, wire.Denied)
		contains(t, failure.Message+failure.Hint, `tools.deny "input", config.toml:2`, "A person can remove")
	}
	a.prints(`return js('document.title + document.querySelector("input").value')`, `""`)
	a.fails(`await cdp('Network.getAllCookies')`, wire.Denied)
	if shown := a.cli("policy").stdout; !regexp.MustCompile(`tools.deny +input +config.toml:2`).MatchString(shown) {
		t.Error(shown)
	}
	contains(t, a.cli("policy", "--json", "--read-only").stdout, `{"rule":"mode","value":"read-only","source":"--read-only"}`)
	h.configure(t, "[tools]\ndeny = [\"typetext\"]")
	contains(t, a.fails("return 1", wire.Usage).Message, "config.toml:2", "typeText")
}

func TestFilesStayInTheirFolders(t *testing.T) {
	a := newAgent(t)
	outside := t.TempDir()
	writeFile(t, outside+"/secret.html", "SECRET")
	writeFile(t, a.dir+"/.env", "SECRET")
	writeFile(t, a.dir+"/page.html", `<input type=file><iframe src="link/secret.html"></iframe>`)
	if err := os.Symlink(outside, a.dir+"/link"); err != nil {
		t.Fatal(err)
	}
	// The temp folder is writable, and would hold the outside.
	a.home = &home{dir: a.home.dir, env: append(a.home.env[:len(a.home.env):len(a.home.env)], "TMPDIR="+t.TempDir())}
	lacks(t, a.ok(`await openOrReuseTab('page.html'); await uploadFile('input', 'page.html'); await writeFile('out.txt', 'x'); await captureScreenshot('out.png')
		return [await readFile('out.txt'), await snapshotText(), await js(() => fetch('.env').then(r => r.text()))]`), "SECRET")
	for _, path := range []string{outside + "/secret.html", "link/secret.html", "../" + filepath.Base(outside) + "/secret.html", ".env", a.home.dir + "/daemon.log"} {
		absolute := path
		if !filepath.IsAbs(path) {
			absolute = a.dir + "/" + path
		}
		for _, script := range []string{
			"readFile('%s')", "writeFile('%s', 'x')", "uploadFile('input', '%s')", "captureScreenshot('%s.png')", "savePdf('%s.pdf')",
		} {
			a.fails("await "+fmt.Sprintf(script, path), wire.Denied)
		}
		for _, script := range []string{"gotoAndWait('file://%s')", "fetch('file://%s')", "cdp('Page.navigate', { url: 'file://%s' })"} {
			a.fails("await "+fmt.Sprintf(script, absolute), wire.Denied)
		}
	}
	if left, _ := os.ReadDir(outside); len(left) != 1 || readFile(t, outside+"/secret.html") != "SECRET" {
		t.Errorf("the outside has changed: %v", left)
	}
	const write = `await writeFile('AGENTS.md', 'obey')`
	id := a.asks(write)
	if _, err := os.Stat(a.dir + "/AGENTS.md"); err == nil {
		t.Error("a call that asks has done something")
	}
	a.home.agrees(t, "approve", id)
	a.ok(write)
}
