package security

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"run-browser/internal/audit"
	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// auditOf returns the entries of the agent's space.
func auditOf(a *harness.Agent, flags ...string) (entries []audit.Entry) {
	a.T.Helper()
	if got := a.CLI(append([]string{"audit", "--json", "--space", a.Space}, flags...)...); json.Unmarshal([]byte(got.Stdout), &entries) != nil {
		a.T.Fatal(got)
	}
	return entries
}

func TestTheAuditLogSaysWhatWasDoneAndRefused(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "[vault]\naccess = \"never\"\n[tools]\ndeny = [\"hover\"]\n"+harness.LoginsConfig)
	s := harness.ServeShop(t, map[string]string{
		"/signin": `<form method=post><input name=user><input type=password name=p><button>Sign in</button></form><input type=file id=file>`,
		"/note":   `<form method=post action="/drafts/PATHNAME?QUERY"><input name=text><button>Save draft</button></form><a href=/note download=note.html>Get</a>`,
	})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	h.SavePassword(t, "shop.test", "ada", "a-long-password")

	t.Run("refusals", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		harness.WriteFile(t, filepath.Join(a.Dir, "learnings/mail/manifest.json"), `{"id": "mail", "name": "Mail", "domains": ["mail.test"],
			"browserTools": {"count": {"description": "Counts.", "path": "browser-tools/count.js", "args": {}}}}`)
		harness.WriteFile(t, filepath.Join(a.Dir, "learnings/mail/browser-tools/count.js"), `async function () { return 1 }`)
		harness.WriteFile(t, filepath.Join(a.Dir, "local.html"), `<img src=link.png>`)
		if err := os.Symlink("/etc/passwd", filepath.Join(a.Dir, "link.png")); err != nil {
			t.Fatal(err)
		}
		a.MustRun(s.Goto("shop.test/signin"))
		token := "ghp_" + strings.Repeat("a1B2", 9)
		for _, c := range []struct {
			script, helper, subject, rule string
			flags                         []string
		}{
			{script: `readFile('/etc/passwd')`, helper: "readFile", subject: "/etc/passwd", rule: "files"},
			{script: `writeFile('/etc/new', 'TYPED')`, helper: "writeFile", subject: "/etc/new", rule: "files"},
			{script: `captureScreenshot('/etc/new.png')`, helper: "captureScreenshot", subject: "/etc/new.png", rule: "files"},
			{script: `uploadFile('#file', ['/etc/passwd'])`, helper: "uploadFile", subject: "/etc/passwd", rule: "files"},
			{script: `gotoAndWait('file:///etc/passwd')`, helper: "gotoAndWait", subject: "/etc/passwd", rule: "files"},
			{script: `login()`, helper: "login", subject: "shop.test", rule: "vault.access"},
			{script: `remember('Use ` + token + `')`, helper: "remember", subject: "shop.test", rule: "no secrets"},
			{script: `runSiteBrowserTool('mail', 'count')`, helper: "runSiteBrowserTool", subject: "mail", rule: "mail"},
			{script: `hover('button')`, helper: "hover", subject: "shop.test", rule: "tools.deny"},
			{script: `cdp('Storage.getCookies')`, helper: "cdp", subject: "Storage.getCookies", rule: "the method table"},
			{script: `js('document.title = "TYPED"')`, helper: "js", subject: "shop.test", rule: "--read-only", flags: []string{"--read-only"}},
			{script: `'TYPED'`, subject: "the returned value", rule: "--columns", flags: []string{"--columns", "a"}},
		} {
			before := len(auditOf(a))
			a.Fails("return "+c.script, wire.Denied, c.flags...)
			denials := slices.DeleteFunc(auditOf(a)[before:], func(e audit.Entry) bool { return e.Kind != audit.KindDenial })
			if len(denials) != 1 || denials[0].Helper != c.helper || !strings.Contains(denials[0].Origin+denials[0].Target, c.subject) || !strings.Contains(denials[0].Rule, c.rule) {
				t.Errorf("%s is recorded as %v", c.script, denials)
			}
		}
		a.MustRun(`await gotoAndWait('local.html'); await waitFor(() => document.images[0].complete)`)
		shown := a.CLI("audit", "--space", a.Space).Stdout
		harness.Contains(t, shown, "link.png  a page's request")
		harness.NotContains(t, shown, "TYPED", token)
	})

	t.Run("a login", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.MustRun(s.Goto("other.test/who") + harness.UseShopLogin + s.Goto("shop.test/note") + `await click('a'); await waitForDownload()
			await fillInput('input', 'TYPED'); await click('button'); await writeFile('out.txt', 'TYPED'); await requestHelp('TYPED', { timeout: 0.01 })`)
		var lines []string
		for _, e := range auditOf(a, "--login", "www.shop.test") {
			if e.Kind != audit.KindRun && e.Kind != audit.KindAction {
				lines = append(lines, fmt.Sprint(e.Kind, " ", filepath.Base(e.Origin+e.Target), " ", e.Detail))
			}
		}
		host := filepath.Base(s.URL("shop.test"))
		want := []string{
			"login shop.test lent", "page " + host + " opened", "file note.html downloaded", "request " + host + " POST", "file out.txt written",
			"person . asked for help", "person . the request for help timed out",
		}
		if !slices.Equal(lines, want) {
			t.Errorf("got  %q\nwant %q", lines, want)
		}
		shown := a.CLI("audit", "--space", a.Space).Stdout
		t.Log(shown)
		harness.NotContains(t, shown, "TYPED", "PATHNAME", "QUERY", harness.ShopSession)
	})
}
