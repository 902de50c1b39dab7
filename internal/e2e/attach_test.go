package e2e

import (
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"run-browser/internal/wire"
)

// testHosts names the loopback servers as public sites, as a userBrowser does.
const testHosts = "[network]\nhosts = { \"shop.test\" = \"127.0.0.1\", \"mail.test\" = \"127.0.0.1\", \"bad.test\" = \"127.0.0.1\" }\n"

// namedSite serves one set of pages under every name, and remembers what was asked of it.
type namedSite struct {
	*site
	mu    sync.Mutex
	asked []string
}

// serveNamed serves pages in which {{port}} stands for the port.
func serveNamed(t *testing.T, pages map[string]string) *namedSite {
	s := &namedSite{site: serve(t, nil)}
	s.mux.HandleFunc("/{page}", func(w http.ResponseWriter, r *http.Request) {
		host, port, _ := strings.Cut(r.Host, ":")
		s.mu.Lock()
		s.asked = append(s.asked, host+r.URL.Path)
		s.mu.Unlock()
		w.Header().Set("Content-Type", "text/html")
		switch page := r.PathValue("page"); page {
		case "signin":
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "secret-of-" + host, HttpOnly: true})
			fmt.Fprintf(w, "<title>signed in</title><script>localStorage.theme = 'dark-%s'</script>", host)
		case "whoami":
			fmt.Fprint(w, "<p>signed in: ", strings.Contains(r.Header.Get("Cookie"), "secret-of-"+host))
		case "report.csv":
			w.Header().Set("Content-Disposition", "attachment")
			fmt.Fprint(w, "a,b")
		default:
			fmt.Fprint(w, "<!doctype html>", strings.ReplaceAll(pages[page], "{{port}}", port))
		}
	})
	return s
}

func (s *namedSite) at(host, page string) string {
	return strings.Replace(s.base, "127.0.0.1", host, 1) + page
}

func (s *namedSite) log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(slices.DeleteFunc(slices.Clone(s.asked), func(path string) bool { return strings.HasSuffix(path, ".ico") }), " ")
}

var journeyPages = map[string]string{
	"start": `<title>start</title><a href="http://mail.test:{{port}}/bare">bare</a> <a href=popup target=_blank>pop</a> <a href=report.csv>save</a>
		<iframe src=inner></iframe><input type=file>`,
	"inner": `<button onclick="this.textContent = 'near done'">near</button><iframe src="http://mail.test:{{port}}/far"></iframe>`,
	"far":   `<button onclick="this.textContent = 'far done'">far</button>`,
	"bare":  `<div id=box style="height: 99px" onclick="document.title = 'hit'"></div>`,
	"popup": `<title>popup</title><script>console.log('first words')</script><button onclick="document.title = 'pressed'">press</button>`,
	"routes": `<img src="http://bad.test:{{port}}/img"><iframe src="http://bad.test:{{port}}/frame"></iframe><a href="http://bad.test:{{port}}/popup" target=_blank>pop</a>` +
		`<button onclick="window.open('http://bad.test:{{port}}/open')">open</button><script>Promise.allSettled([fetch('http://bad.test:{{port}}/fetch'), new Promise(done => {
			new Worker(URL.createObjectURL(new Blob(["fetch('http://bad.test:{{port}}/worker').finally(() => postMessage(1))"]))).onmessage = done })]).then(() => { window.tried = true })</script>`,
}

// journey needs what our launch flags would see to: input right after a
// navigation, frames after the back-forward cache, and a page that isn't throttled.
func journey(a *agent, s *namedSite) {
	a.t.Helper()
	a.prints(fmt.Sprintf(`const first = await openOrReuseTab(%q)
		await click('text=bare'); await click('#box'); cliLog(await js('document.title'))
		await goBack(); await click('text=near'); await click('text=far')
		cliLog(await getText('text=near'), await getText('text=far'))
		const { popup } = await click('text=pop')
		await switchTab(popup.targetId); await click('text=press')
		cliLog(await js('document.title'), JSON.stringify(await consoleLogs()).includes('first words'))
		await switchTab(first)
		cliLog(await js('new Promise(done => requestAnimationFrame(() => done(document.visibilityState)))'))
		cliLog((await listTabs()).length, (await captureScreenshot()).endsWith('.png'))`, s.at("shop.test", "start")),
		"hit\nnear done far done\npressed true\nvisible\n2 true")
}

func TestAttachingLeavesTheUsersTabsAlone(t *testing.T) {
	s, u := serveNamed(t, journeyPages), startUserBrowser(t, nil)
	downloads := t.TempDir()
	u.call("", "Browser.setDownloadBehavior", object{"behavior": "allow", "downloadPath": downloads})
	draft, frozen, asking := u.open(s.at("shop.test", "far")), u.open(s.at("mail.test", "far")), u.open(s.at("bad.test", "far"))
	u.eval(draft, "window.draft = 'unsent'")
	u.eval(frozen, "window.thawed = 0; document.onresume = () => thawed++")
	freezer, asker := u.session(frozen), u.session(asking)
	u.call(freezer, "Page.setWebLifecycleState", object{"state": "frozen"})
	u.call(asker, "Page.enable", object{})
	u.post(asker, "Runtime.evaluate", object{"expression": "window.answer = prompt('still there?')"})
	u.await("the dialog", func(message object) bool { return message["method"] == "Page.javascriptDialogOpening" })
	u.open(s.at("other.test", "discarded"))
	u.discard(s.at("other.test", "discarded"))
	before := u.tabs()

	a := u.attached("auto", testHosts).agent(t)
	a.prints("return listTabs()", "[]")
	a.ok(fmt.Sprintf("await openOrReuseTab(%q); await closeTab()", s.at("shop.test", "far")))
	a.fails(fmt.Sprintf("await switchTab(%q)", draft), wire.NotFound)
	contains(t, a.cli("doctor").stdout, "attached at", "behind the proxy", "WebRTC")

	// With the daemon halted, a tab that waited for it would never load.
	daemon := a.pidOf("daemon")
	_ = syscall.Kill(daemon, syscall.SIGSTOP)
	t.Cleanup(func() { _ = syscall.Kill(daemon, syscall.SIGCONT) })
	u.call("", "Target.closeTarget", object{"targetId": u.open(s.at("shop.test", "new"))})
	u.eval(draft, "new Promise(done => { const popup = open('far'); popup.onload = () => done(popup.close()) })")
	_ = syscall.Kill(daemon, syscall.SIGCONT)

	journey(a, s)
	contains(t, a.ok("await click('text=save'); return readFile((await waitForDownload()).path)"), "a,b")
	u.eval(draft, "location = 'report.csv'")
	eventually(t, "the user's download lands in their folder", func() bool {
		found, _ := filepath.Glob(filepath.Join(downloads, "*"))
		return len(found) == 1 && filepath.Base(found[0]) == "report.csv"
	})

	if got := a.cli("stop"); got.exit != 0 || u.contexts() != 0 {
		t.Errorf("%d contexts are left after %s", u.contexts(), got)
	}
	eventually(t, "the tabs are as before", func() bool { return maps.Equal(u.tabs(), before) })
	u.call(asker, "Page.handleJavaScriptDialog", object{"accept": true, "promptText": "yes"})
	got := fmt.Sprint(u.eval(draft, "draft"), " ", u.eval(frozen, "thawed"), " ", u.eval(asking, "answer"), " ", strings.Count(s.log(), "discarded"))
	if got != "unsent 0 yes 1" {
		t.Errorf("the draft, thaws, dialog's answer and loads of the discarded tab are: %s", got)
	}
}

// blockedRoutes tries each way to bad.test, and returns what arrived.
func blockedRoutes(t *testing.T, a *agent, s *namedSite) string {
	t.Helper()
	a.ok(fmt.Sprintf(`await gotoAndWait(%q); if (!await waitFor(() => window.tried, { timeout: 30 })) throw new Error('a route hangs')
		for (const target of ['text=pop', 'text=open']) await click(target).catch(error => { if (!['denied', 'approval_required'].includes(error.code)) throw error })`,
		s.at("shop.test", "routes")))
	return s.log()
}

var everyRoute = []string{"bad.test/img", "bad.test/frame", "bad.test/fetch", "bad.test/worker", "bad.test/popup", "bad.test/open"}

func TestAttachedSpacesObeyTheHostRules(t *testing.T) {
	for name, flags := range map[string][]string{
		"behind the proxy": nil,
		// This one can't reach 127.0.0.1, as one on another machine can't reach ours.
		"remote": {"--host-resolver-rules=MAP *.test localhost, MAP * ~NOTFOUND"},
	} {
		t.Run(name, func(t *testing.T) {
			s, u := serveNamed(t, journeyPages), startUserBrowser(t, nil, flags...)
			connect := "http://127.0.0.1:" + u.port
			a := u.attached(connect, testHosts+`deny = ["bad.test"]`).agent(t)
			contains(t, a.fails(fmt.Sprintf("await serverFetch(%q)", connect+"/json"), wire.Denied).Message, "debugging")
			a.fails(fmt.Sprintf("await openOrReuseTab('http://localhost:%s/json')", u.port), wire.Denied)
			contains(t, a.cli("doctor").stdout, name)
			a.home.agrees(t, "pin")
			gate := a.cli("preflight").stdout
			journey(a, s)
			if name != "remote" {
				contains(t, gate, `"ok":true`, `"egress":"proxy"`, "WebRTC")
			} else {
				contains(t, gate, `"ok":false`, `"browser_bound":true`, `"egress":"intercept"`, "WebSockets", "another machine")
				contains(t, a.cli("doctor").stdout, "WebSockets")
				writeFile(t, filepath.Join(a.dir, "page.html"), "local")
				for _, script := range []string{"await click('text=save'); await waitForDownload()", "await uploadFile('input', 'page.html')", "await openOrReuseTab('page.html')"} {
					contains(t, a.fails(script, wire.Denied).Message, "remote browser")
				}
			}
			lacks(t, blockedRoutes(t, a, s), "bad.test")
			a.home.configure(t, fmt.Sprintf("%s[browser]\nconnect = %q", testHosts, connect))
			contains(t, blockedRoutes(t, a, s), everyRoute...)
		})
	}
}

func TestAttachingWaitsForConsentAndHidesTokens(t *testing.T) {
	u := startUserBrowser(t, nil)
	var prompts atomic.Int32
	consent := make(chan struct{})
	allow := sync.OnceFunc(func() { close(consent) })
	browser := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + u.port})
	gateway := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "token=hush-right" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		prompts.Add(1)
		<-consent
		r.URL.RawQuery = ""
		browser.ServeHTTP(w, r)
	}))
	t.Cleanup(gateway.Close)
	t.Cleanup(allow)
	connect := strings.Replace(gateway.URL, "https", "wss", 1) + u.path + "?token=hush-"
	h := u.attached(connect+"wrong", "")
	roots := filepath.Join(h.dir, "roots.pem")
	writeFile(t, roots, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})))
	h.env = append(h.env, "SSL_CERT_FILE="+roots)
	a := h.agent(t)
	const script = "await openOrReuseTab('about:blank')"
	refused := a.run(script)
	contains(t, refused.String(), "exit 6", "refused the credentials")

	h.configure(t, fmt.Sprintf("[browser]\nconnect = %q", connect+"right"))
	waiting := a.run(script, "--timeout", "4")
	contains(t, waiting.String(), "exit 6", "browser: waiting for it", "choose Allow")
	allow()
	a.ok(script)
	if prompts.Load() != 1 {
		t.Errorf("the user was asked %d times", prompts.Load())
	}
	lacks(t, fmt.Sprint(refused, waiting, a.cli("doctor"), a.cli("preflight"), a.cli("policy"), a.cli("policy", "--json"), a.cli("audit")), "hush", u.path)
}

func TestAutoWithNoRunningBrowserSaysWhatToDo(t *testing.T) {
	user := t.TempDir()
	gone := httptest.NewServer(nil)
	gone.Close()
	writeFile(t, filepath.Join(user, "google-chrome/DevToolsActivePort"), gone.URL[strings.LastIndex(gone.URL, ":")+1:]+"\n/devtools/browser/old")
	h := newHome(t, "[browser]\nconnect = 'auto'")
	h.env = append(h.env, "HOME="+user, "XDG_CONFIG_HOME="+user)
	contains(t, h.agent(t).fails("await openOrReuseTab('about:blank')", wire.BrowserUnavailable).Hint, "chrome://inspect/#remote-debugging")
}
