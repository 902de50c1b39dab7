package security

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// realMethods returns the commands that the installed browser lists.
func realMethods(t *testing.T) (names []string) {
	profile, err := os.MkdirTemp(harness.Scratch, "")
	if err != nil {
		t.Fatal(err)
	}
	browser := exec.Command(harness.InstalledBrowser(t), "--headless", "--no-sandbox", "--no-startup-window", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-port=0", "--user-data-dir="+profile)
	browser.Env, browser.SysProcAttr = harness.SharedHome().Env, &syscall.SysProcAttr{Setpgid: true}
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		_ = browser.Wait()
	}()
	var port string
	harness.Eventually(t, "the browser listens", func() (whole bool) {
		content, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, _, whole = strings.Cut(string(content), "\n")
		return whole
	})
	response, err := http.Get("http://127.0.0.1:" + port + "/json/protocol")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var protocol struct {
		Domains []struct {
			Domain   string
			Commands []struct{ Name string }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&protocol); err != nil {
		t.Fatal(err)
	}
	for _, domain := range protocol.Domains {
		for _, command := range domain.Commands {
			names = append(names, domain.Domain+"."+command.Name)
		}
	}
	return names
}

func TestEveryMethodIsClassedOrDenied(t *testing.T) {
	t.Parallel()
	listed, classified := realMethods(t), sandbox.Methods()
	for _, name := range classified {
		if !slices.Contains(listed, name) || !slices.Contains(sandbox.ToolNames(nil), name) {
			t.Errorf("the browser or cdprules/protocol.txt lacks %s", name)
		}
		if domain, _, _ := strings.Cut(name, "."); strings.Contains(name, "Cookie") || slices.Contains([]string{"Target", "Storage", "Fetch", "Debugger"}, domain) {
			t.Errorf("%s reaches beyond the space", name)
		}
	}
	rest, err := json.Marshal(slices.DeleteFunc(listed, func(name string) bool { return slices.Contains(classified, name) }))
	if err != nil {
		t.Fatal(err)
	}
	harness.NewAgent(t).Prints(fmt.Sprintf(`const names = %s, passed = []
		for (const name of names) if (await cdp(name).then(() => 'ok', e => e.code) !== 'denied') passed.push(name)
		return [names.length > 400, passed]`, rest), "[true,[]]")
}

func TestMethodParameters(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open("<p>text</p>")
	for _, call := range []string{
		`'Page.navigate', { url: 'chrome://version' }`, `'Page.navigate', { url: 'view-source:about:blank' }`,
		`'Page.navigate', { url: 'devtools://devtools/bundled/inspector.html' }`, `'Page.navigate', { url: 'javascript:1' }`,
		`'Page.addScriptToEvaluateOnNewDocument', { source: '1', worldName: 'run-browser' }`,
		`'Runtime.evaluate', { expression: '1', includeCommandLineAPI: true }`,
		`'Runtime.callFunctionOn', { functionDeclaration: 'x => x', objectId: (await cdp('Runtime.evaluate', { expression: 'document' })).result.objectId, arguments: [{ objectId: '1.999.1' }] }`,
	} {
		a.Fails("await cdp("+call+")", wire.Denied)
	}
	// Of all the page's contexts, ours among them, only its own takes a script's code.
	a.Prints(`await snapshotText(); await js('window.own = 1'); const reached = []
		for (let contextId = 1; contextId < 30; contextId++) {
			await cdp('Runtime.evaluate', { expression: 'window.own ?? 0', contextId }).then(r => reached.push(r.result.value), e => { if (e.code !== 'denied') throw e })
		}
		return reached`, "[1]")
	for _, call := range []string{`'Runtime.evaluate', { expression: '1' }`, `'Page.navigate', { url: 'data:text/html,x' }`, `'Page.reload', { scriptToEvaluateOnLoad: '1' }`} {
		a.Fails("await cdp("+call+")", wire.Denied, "--read-only")
	}
}

func TestCredentialsStayOutOfResults(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	s := harness.Serve(t, map[string]string{"page.html": `<script>
		const done = fetch('/in').then(() => fetch('/echo', { headers: { Authorization: 'Bearer ' + 'TOK'.concat('EN') } })).then(r => r.text())
			.then(text => new Promise(settle => { new WebSocket(location.origin.replace('http', 'ws') + '/in').onclose = () => settle(text) }))
	</script>`})
	s.Mux.HandleFunc("/in", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=HIDDEN; HttpOnly")
		http.Redirect(w, r, "/page.html", http.StatusFound)
	})
	s.Mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Cookie") == "session=HIDDEN" && r.Header.Get("Authorization") == "Bearer TOKEN")
	})
	shown := a.MustRun(fmt.Sprintf(`await gotoAndWait('%spage.html'); cliLog('sent', await js('done'))
		return [await drainEvents(), await networkLog(), await consoleLogs(), await cdp('Page.getResourceTree'), await js('document.cookie'), await browserFetch('/in')]`, s.Base))
	harness.Contains(t, shown, "sent true", "Network.responseReceived", "Network.webSocketWillSendHandshakeRequest")
	harness.NotContains(t, shown, "HIDDEN", "TOKEN")
	a.Prints(fmt.Sprintf(`await gotoAndWait('%secho'); await useOrCreateTaskSpace(%q); return (await listTabs()).length`, s.Base, a.Space+" too"), "0")
	a.Prints(fmt.Sprintf(`await gotoAndWait('%secho'); const seen = await js(() => fetch('/echo', { headers: { Authorization: 'Bearer TOKEN' } }).then(r => r.text()))
		await completeTaskSpace(%q, { keep: false }); return seen`, s.Base, a.Space+" too"), `"false"`, "--space", a.Space+" too")
}
