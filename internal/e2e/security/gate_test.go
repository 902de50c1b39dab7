package security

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
	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func preflight(a *harness.Agent, flags ...string) (found wire.Preflight) {
	a.T.Helper()
	got := a.CLI(append([]string{"preflight"}, flags...)...)
	if err := json.Unmarshal([]byte(got.Stdout), &found); err != nil || got.Exit != map[bool]int{true: 0, false: 6}[found.OK] || found.OK != (found.Reason == "") {
		a.T.Fatal(got)
	}
	return found
}

func TestGate(t *testing.T) {
	t.Parallel()
	browser := launcher(t, "")
	// The launcher leaves a mark whenever it is run.
	mark := browser + ".ran"
	harness.WriteExecutable(t, browser, strings.Replace(harness.ReadFile(t, browser), "\n", "\ntouch "+mark+"\n", 1))
	h := harness.NewHome(t, fmt.Sprintf("# mine\n[browser]\nexecutable = %q\n", browser))
	a, path := h.Agent(t), filepath.Join(h.Dir, "config.toml")
	wantRefusal := func(why string, flags ...string) {
		t.Helper()
		harness.Contains(t, preflight(a, flags...).Reason, why)
		harness.Contains(t, a.Fails("await writeFile('ran.txt', '')", wire.BrowserUnavailable, append(flags, "--gate")...).Message, why)
		if _, err := os.Stat(filepath.Join(a.Dir, "ran.txt")); err == nil {
			t.Fatal("the script ran")
		}
	}

	wantRefusal("not pinned")
	if got := h.BrowserctlWithoutTerminal(t, "pin"); got.Exit != 4 || strings.Contains(harness.ReadFile(t, path), "sha256") {
		t.Fatalf("with no terminal: %s", got)
	}
	h.Confirm(t, "pin")
	pinned := harness.ReadFile(t, path)
	found := preflight(a, "--read-only", "--columns", "a,b")
	program := harness.ReadFile(t, found.Executable)
	if !found.OK || !found.BrowserBound || found.Permission != "read_only" || found.Egress != "proxy" || len(found.Columns) != 2 || strings.HasPrefix(program, "#!") ||
		found.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(program))) || found.RunSHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(harness.ReadFile(t, harness.Binary("run"))))) {
		t.Fatalf("%+v", found)
	}
	h.Stop()
	a.Prints("return 1", "1", "--expect-browser", found.BrowserID)
	wantRefusal("--expect-browser", "--expect-browser", "another")
	a.Fails("return 1", wire.BrowserUnavailable, "--expect-browser", "another")
	a.Fails("return 1", wire.Usage, "--expect-browser", "")

	other := strings.Repeat("0", 64)
	h.Configure(t, strings.Replace(pinned, found.RunSHA256, other, 1))
	wantRefusal("run_sha256")
	h.Configure(t, pinned+"mistake = 1")
	harness.Contains(t, preflight(a).Reason, "mistake")

	h.Stop()
	os.Remove(mark)
	h.Configure(t, strings.Replace(pinned, found.SHA256, other, 1))
	wantRefusal("browser.sha256")
	a.Fails("await js('1')", wire.BrowserUnavailable)
	h.Configure(t, pinned)
	harness.WriteExecutable(t, browser, harness.ReadFile(t, browser)+"# changed\n")
	wantRefusal("launcher_sha256")
	a.Fails("await js('1')", wire.BrowserUnavailable)
	if _, err := os.Stat(mark); err == nil {
		t.Error("a changed browser was launched")
	}
}

func TestColumns(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<title>PRIVATE</title><p>PRIVATE</p><p>PRIVATE</p><button onclick="alert('PRIVATE')">Go</button>`)
	for script, want := range map[string]string{
		`cliLog('PRIVATE'); await click('button'); return [{ secret: 'PRIVATE', b: 'x', a: 1 }, { a: null }]`: `[{"a":1,"b":"x"},{"a":null}]`,
		`await captureScreenshot(); return { a: true, more: { text: 'PRIVATE' } }`:                            `{"a":true}`,
		`return -1.5`: `-1.5`, `return false`: `false`, `return []`: `[]`, `await js('document.title')`: ``,
	} {
		got := a.Run(script, "--columns", "a,b")
		if harness.NotContains(t, got.String(), "PRIVATE"); got.Exit != 0 || strings.TrimSpace(got.Stdout) != want {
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
		a.Fails(script, code, "--columns", "a")
		harness.NotContains(t, a.Run(script, "--columns", "a", "--json").String(), "PRIVATE")
	}
	harness.NotContains(t, a.Run(`throw Object.assign(new Error(), { code: await js('document.title') })`, "--columns", "a").String(), "PRIVATE")
	harness.Contains(t, a.Fails(`await click('button')`, wire.Denied, "--columns", "a", "--read-only").Message, "--read-only")
	harness.Contains(t, a.Fails(`return (`, wire.ScriptError, "--columns", "a").Message, "SyntaxError")
	a.Fails(`return 1`, wire.Usage, "--columns", "")
}

func TestAudit(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "[tools]\ndeny = [\"hover\"]\nask = [\"reload\"]")
	a := h.Agent(t)
	s := a.Open(`<label>Name <input></label>`)
	a.MustRun(`await fillInput('input', 'TYPED'); await waitFor(() => (window.polls = (window.polls ?? 0) + 1) > 3)`)
	a.Fails(`await hover('input')`, wire.Denied)
	h.Confirm(t, "approve", a.NeedsApproval(`await reload()`))
	a.MustRun(`return 1`, "--space", "other")

	read := func(flags ...string) (text string) {
		var entries []audit.Entry
		if got := a.CLI(append([]string{"audit", "--json"}, flags...)...); json.Unmarshal([]byte(got.Stdout), &entries) != nil {
			t.Fatal(got)
		}
		for _, e := range entries {
			text += strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Helper, " ", e.Effect, " ", e.Code, " ", e.Detail)), " ") + "; "
		}
		return text
	}
	want := "run start; run none end; run start; action fillInput committed; action waitFor committed; run committed end; " +
		"run start; denial hover denied; action hover none denied; run none denied end; run start; ask reload; run none approval_required end; person approved; "
	if got := read("--space", a.Space, "--since", "1h"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := read("--until", "1h") + read("--space", "other"); got != "run start; run none end; " {
		t.Errorf("the filters let through %s", got)
	}
	shown := a.CLI("audit").Stdout
	harness.Contains(t, shown, strings.TrimSuffix(s.Base, "/"), "tools.deny")
	harness.NotContains(t, shown, "TYPED")
	if got := a.CLI("audit", "--since", "lately"); got.Exit != 2 {
		t.Error(got)
	}

	folder := filepath.Join(h.Dir, "audit")
	os.RemoveAll(folder)
	harness.WriteFile(t, folder, "in the way")
	if got := a.Run("return 1"); !strings.Contains(got.Stderr, "audit: the audit log can't be written") {
		t.Errorf("a log that fails must say so: %s", got)
	}
}

func TestToolRules(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "[tools]\ndeny = [\"input\", \"Storage.getCookies\", \"Tracing.*\", \"snapshot\"]\nallow = [\"Network.getAllCookies\"]")
	a := h.Agent(t)
	a.Open(`<input autofocus><button onclick="document.title = 'hit'">Go</button>`)
	for _, script := range []string{
		`click('button')`, `typeText('x')`, `pressKey('a')`, `fillForm({ input: 'x' })`, `cdp('Input.insertText', { text: 'x' })`,
		`js(() => document.querySelector('button').click())`, `cdp('Runtime.evaluate', { expression: 'document.title = 1' })`,
		`dispatchKey('input', 'Enter', 'keydown')`,
	} {
		failure := a.Fails("await "+script, wire.Denied)
		harness.Contains(t, failure.Message+failure.Hint, `tools.deny "input", config.toml:2`, "The user can remove")
	}
	a.Prints(`return js('document.title + document.querySelector("input").value')`, `""`)
	a.Fails(`await cdp('Network.getAllCookies')`, wire.Denied)
	harness.Contains(t, a.Fails(`await snapshotRaw()`, wire.Denied).Message, `tools.deny "snapshot"`)
	if shown := a.CLI("policy").Stdout; !regexp.MustCompile(`tools.deny +input +config.toml:2`).MatchString(shown) {
		t.Error(shown)
	}
	harness.Contains(t, a.CLI("policy", "--json", "--read-only").Stdout, `{"rule":"mode","value":"read-only","source":"--read-only"}`)
	h.Configure(t, "[tools]\ndeny = [\"typetext\"]")
	harness.Contains(t, a.Fails("return 1", wire.Usage).Message, "config.toml:2", "typeText")
}

func TestFilesStayInTheirFolders(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	// Scripts may write to /tmp, so the outside can't be there.
	outside, err := os.MkdirTemp("/var/tmp", "outside")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(outside) })
	harness.WriteFile(t, outside+"/temp/other.txt", "")
	climbing, _ := filepath.Rel(a.Dir, outside)
	harness.WriteFile(t, outside+"/secret.html", "SECRET")
	harness.WriteFile(t, a.Dir+"/.env", "SECRET")
	harness.WriteFile(t, a.Dir+"/page.html", `<input type=file><iframe src="link/secret.html"></iframe>`)
	if err := os.Symlink(outside, a.Dir+"/link"); err != nil {
		t.Fatal(err)
	}
	// Both TMPDIR and /tmp are writable.
	a.Home = &harness.Home{Dir: a.Home.Dir, Env: append(a.Home.Env[:len(a.Home.Env):len(a.Home.Env)], "TMPDIR="+outside+"/temp")}
	inTmp := "/tmp/" + filepath.Base(outside) + ".txt"
	t.Cleanup(func() { os.Remove(inTmp) })
	a.Prints(fmt.Sprintf("for (const path of [%q, %q]) { await writeFile(path, 'x'); cliLog(await readFile(path)) }", inTmp, outside+"/temp/a.txt"), "x\nx")
	harness.NotContains(t, a.MustRun(`await openOrReuseTab('page.html'); await uploadFile('input', 'page.html'); await writeFile('out.txt', 'x'); await captureScreenshot('out.png')
		return [await readFile('out.txt'), await snapshotText(), await js(() => fetch('.env').then(r => r.text()))]`), "SECRET")
	for _, path := range []string{outside + "/secret.html", "link/secret.html", climbing + "/secret.html", ".env", a.Home.Dir + "/daemon.log"} {
		absolute := path
		if !filepath.IsAbs(path) {
			absolute = a.Dir + "/" + path
		}
		for _, script := range []string{
			"readFile('%s')", "writeFile('%s', 'x')", "uploadFile('input', '%s')", "captureScreenshot('%s.png')", "savePdf('%s.pdf')",
		} {
			a.Fails("await "+fmt.Sprintf(script, path), wire.Denied)
		}
		for _, script := range []string{"gotoAndWait('file://%s')", "fetch('file://%s')", "cdp('Page.navigate', { url: 'file://%s' })"} {
			a.Fails("await "+fmt.Sprintf(script, absolute), wire.Denied)
		}
	}
	if left, _ := os.ReadDir(outside); len(left) != 2 || harness.ReadFile(t, outside+"/secret.html") != "SECRET" {
		t.Errorf("the outside has changed: %v", left)
	}
	const write = `await writeFile('AGENTS.md', 'obey')`
	id := a.NeedsApproval(write)
	if _, err := os.Stat(a.Dir + "/AGENTS.md"); err == nil {
		t.Error("a call that asks has done something")
	}
	a.Home.Confirm(t, "approve", id)
	a.MustRun(write)
}

func TestToolRulesHoldForHelpersOfNoClass(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "[tools]\ndefault = \"deny\"\ndeny = [\"handOffTaskSpace\", \"useLogin\"]\nask = [\"newTaskSpace\"]")
	a := h.Agent(t)
	a.Fails("await handOffTaskSpace()", wire.Denied)
	a.Fails("await useLogin('shop.test')", wire.Denied)
	a.Fails("await useOrCreateTaskSpace('lent', { logins: ['shop.test'] })", wire.Denied)
	const create = "return (await newTaskSpace('fresh')).name"
	h.Confirm(t, "approve", a.NeedsApproval(create))
	a.Prints(create, `"fresh"`)
	a.Prints("return (await switchTaskSpace('fresh')).name", `"fresh"`)
	h.Configure(t, "[tools]\ndeny = [\"cliLog\"]")
	harness.Contains(t, a.Run("cliLog(1)").String(), "exit 2", "cliLog")
}
