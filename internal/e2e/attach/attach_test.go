package attach

import (
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestAttachingLeavesTheUsersTabsAlone(t *testing.T) {
	t.Parallel()
	s, u := harness.ServeNamed(t, harness.BrowsingPages), harness.StartUserBrowser(t, nil)
	downloads := t.TempDir()
	u.Call("", "Browser.setDownloadBehavior", harness.Object{"behavior": "allow", "downloadPath": downloads})
	draft, frozen, asking := u.Open(s.URL("shop.test", "far")), u.Open(s.URL("mail.test", "far")), u.Open(s.URL("bad.test", "far"))
	u.Eval(draft, "window.draft = 'unsent'")
	u.Eval(frozen, "window.thawed = 0; document.onresume = () => thawed++")
	freezer, asker := u.Session(frozen), u.Session(asking)
	u.Call(freezer, "Page.setWebLifecycleState", harness.Object{"state": "frozen"})
	u.Call(asker, "Page.enable", harness.Object{})
	u.Post(asker, "Runtime.evaluate", harness.Object{"expression": "window.answer = prompt('still there?')"})
	u.WaitForMessage("the dialog", func(message harness.Object) bool { return message["method"] == "Page.javascriptDialogOpening" })
	u.Open(s.URL("other.test", "discarded"))
	u.Discard(s.URL("other.test", "discarded"))
	before := u.Tabs()

	a := u.AttachedHome("auto", harness.NamedSiteHosts).Agent(t)
	a.Prints("return listTabs()", "[]")
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q); await closeTab()", s.URL("shop.test", "far")))
	a.Fails(fmt.Sprintf("await switchTab(%q)", draft), wire.NotFound)
	harness.Contains(t, a.CLI("doctor").Stdout, "attached at", "behind the proxy", "WebRTC")

	// With the daemon halted, a tab that waited for it would never load.
	daemon := a.PID("daemon")
	_ = syscall.Kill(daemon, syscall.SIGSTOP)
	t.Cleanup(func() { _ = syscall.Kill(daemon, syscall.SIGCONT) })
	u.Call("", "Target.closeTarget", harness.Object{"targetId": u.Open(s.URL("shop.test", "new"))})
	u.Eval(draft, "new Promise(done => { const popup = open('far'); popup.onload = () => done(popup.close()) })")
	_ = syscall.Kill(daemon, syscall.SIGCONT)

	harness.CheckBrowsing(a, s)
	harness.Contains(t, a.MustRun("await click('text=save'); return readFile((await waitForDownload()).path)"), "a,b")
	u.Eval(draft, "location = 'report.csv'")
	harness.Eventually(t, "the user's download lands in their folder", func() bool {
		found, _ := filepath.Glob(filepath.Join(downloads, "*"))
		return len(found) == 1 && filepath.Base(found[0]) == "report.csv"
	})

	if got := a.CLI("stop"); got.Exit != 0 || u.Contexts() != 0 {
		t.Errorf("%d contexts are left after %s", u.Contexts(), got)
	}
	harness.Eventually(t, "the tabs are as before", func() bool { return maps.Equal(u.Tabs(), before) })
	u.Call(asker, "Page.handleJavaScriptDialog", harness.Object{"accept": true, "promptText": "yes"})
	got := fmt.Sprint(u.Eval(draft, "draft"), " ", u.Eval(frozen, "thawed"), " ", u.Eval(asking, "answer"), " ", strings.Count(s.Log(), "discarded"))
	if got != "unsent 0 yes 1" {
		t.Errorf("the draft, thaws, dialog's answer and loads of the discarded tab are: %s", got)
	}
}

// blockedRoutes tries each way to bad.test, and returns what arrived.
func blockedRoutes(t *testing.T, a *harness.Agent, s *harness.NamedSite) string {
	t.Helper()
	a.MustRun(fmt.Sprintf(`await gotoAndWait(%q); if (!await waitFor(() => window.tried, { timeout: 30 })) throw new Error('a route hangs')
		for (const target of ['text=pop', 'text=open']) await click(target).catch(error => { if (!['denied', 'approval_required'].includes(error.code)) throw error })`,
		s.URL("shop.test", "routes")))
	return s.Log()
}

var everyRoute = []string{"bad.test/img", "bad.test/frame", "bad.test/fetch", "bad.test/worker", "bad.test/popup", "bad.test/open"}

func TestAttachedSpacesObeyTheHostRules(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"behind the proxy": nil,
		// This one can't reach 127.0.0.1, as one on another machine can't reach ours.
		"remote": {"--host-resolver-rules=MAP *.test localhost, MAP * ~NOTFOUND"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, u := harness.ServeNamed(t, harness.BrowsingPages), harness.StartUserBrowser(t, nil, flags...)
			connect := "http://127.0.0.1:" + u.Port
			a := u.AttachedHome(connect, harness.NamedSiteHosts+`deny = ["bad.test"]`).Agent(t)
			harness.Contains(t, a.Fails(fmt.Sprintf("await serverFetch(%q)", connect+"/json"), wire.Denied).Message, "debugging")
			a.Fails(fmt.Sprintf("await openOrReuseTab('http://localhost:%s/json')", u.Port), wire.Denied)
			harness.Contains(t, a.CLI("doctor").Stdout, name)
			a.Home.Confirm(t, "pin")
			gate := a.CLI("preflight").Stdout
			harness.CheckBrowsing(a, s)
			if name != "remote" {
				harness.Contains(t, gate, `"ok":true`, `"egress":"proxy"`, "WebRTC")
			} else {
				harness.Contains(t, gate, `"ok":false`, `"browser_bound":true`, `"egress":"intercept"`, "WebSockets", "another machine")
				harness.Contains(t, a.CLI("doctor").Stdout, "WebSockets")
				harness.WriteFile(t, filepath.Join(a.Dir, "page.html"), "local")
				for _, script := range []string{"await click('text=save'); await waitForDownload()", "await uploadFile('input', 'page.html')", "await openOrReuseTab('page.html')"} {
					harness.Contains(t, a.Fails(script, wire.Denied).Message, "remote browser")
				}
			}
			harness.NotContains(t, blockedRoutes(t, a, s), "bad.test")
			a.Home.Configure(t, fmt.Sprintf("%s[browser]\nconnect = %q", harness.NamedSiteHosts, connect))
			harness.Contains(t, blockedRoutes(t, a, s), everyRoute...)
		})
	}
}

func TestAttachingWaitsForConsentAndHidesTokens(t *testing.T) {
	t.Parallel()
	u := harness.StartUserBrowser(t, nil)
	var prompts atomic.Int32
	consent := make(chan struct{})
	allow := sync.OnceFunc(func() { close(consent) })
	browser := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + u.Port})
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
	connect := strings.Replace(gateway.URL, "https", "wss", 1) + u.Path + "?token=hush-"
	h := u.AttachedHome(connect+"wrong", "")
	roots := filepath.Join(h.Dir, "roots.pem")
	harness.WriteFile(t, roots, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw})))
	h.Env = append(h.Env, "SSL_CERT_FILE="+roots)
	a := h.Agent(t)
	const script = "await openOrReuseTab('about:blank')"
	refused := a.Run(script)
	harness.Contains(t, refused.String(), "exit 6", "refused the credentials")

	h.Configure(t, fmt.Sprintf("[browser]\nconnect = %q", connect+"right"))
	waiting := a.Run(script, "--timeout", "4")
	harness.Contains(t, waiting.String(), "exit 6", "browser: waiting for it", "choose Allow")
	allow()
	a.MustRun(script)
	if prompts.Load() != 1 {
		t.Errorf("the user was asked %d times", prompts.Load())
	}
	harness.NotContains(t, fmt.Sprint(refused, waiting, a.CLI("doctor"), a.CLI("preflight"), a.CLI("policy"), a.CLI("policy", "--json"), a.CLI("audit")), "hush-", u.Path)
}

func TestAutoWithNoRunningBrowserSaysWhatToDo(t *testing.T) {
	t.Parallel()
	user := t.TempDir()
	gone := httptest.NewServer(nil)
	gone.Close()
	harness.WriteFile(t, filepath.Join(user, "google-chrome/DevToolsActivePort"), gone.URL[strings.LastIndex(gone.URL, ":")+1:]+"\n/devtools/browser/old")
	h := harness.NewHome(t, "[browser]\nconnect = 'auto'")
	h.Env = append(h.Env, "HOME="+user, "XDG_CONFIG_HOME="+user)
	harness.Contains(t, h.Agent(t).Fails("await openOrReuseTab('about:blank')", wire.BrowserUnavailable).Hint, "chrome://inspect/#remote-debugging")
}
