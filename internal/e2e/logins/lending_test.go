package logins

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestLoginsAreKeptByAPerson(t *testing.T) {
	t.Parallel()
	h, s := harness.NewHome(t, harness.ShopHosts+"[logins]\ndeny = [\"bank.test\"]"), harness.ServeShop(t, nil)
	a := h.Agent(t)
	path := filepath.Join(a.Dir, "cookies.txt")
	good := "#HttpOnly_shop.test\tFALSE\t/\tFALSE\t0\tsid\t" + harness.ShopSession + "\n"
	harness.WriteFile(t, path, good+"bank.test\tFALSE\t/\n")
	if got := h.Browserctl(t, []string{"logins", "import", path}, "yes"); got.Exit != 2 || !strings.Contains(got.Stdout, "2") {
		t.Errorf("a bad line: %s", got)
	}
	harness.WriteFile(t, path, good)
	if got := h.BrowserctlWithoutTerminal(t, "logins", "import", path); got.Exit != 4 {
		t.Errorf("with no terminal: %s", got)
	}
	harness.Contains(t, h.BrowserctlWithoutTerminal(t, "logins", "list").Stdout, "no logins")
	harness.NotContains(t, h.Confirm(t, "logins", "import", path), harness.ShopSession)
	listed := h.BrowserctlWithoutTerminal(t, "logins", "list").Stdout + h.BrowserctlWithoutTerminal(t, "logins", "list", "--json").Stdout
	harness.Contains(t, listed, "shop.test")
	harness.NotContains(t, listed, harness.ShopSession)
	if info, err := os.Stat(filepath.Join(h.Dir, "logins", "logins.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the store is not private: %v, %v", info, err)
	}

	a.Fails("await useLogin('bank.test')", wire.Denied)
	a.Fails("await useLogin('not a site')", wire.BadArgument)
	start := fmt.Sprintf("await useOrCreateTaskSpace(%q, { logins: ['www.shop.test'] });", a.Space)
	h.Confirm(t, "approve", a.NeedsApproval(start))
	a.Prints(start+s.WhoAmI("shop.test"), "session")
	a.Prints(start+"return (await listTaskSpaces())[0].logins[0].site", `"shop.test"`)
	harness.Contains(t, a.CLI("spaces").Stdout, "login for shop.test until")

	harness.Contains(t, h.BrowserctlWithoutTerminal(t, "logins", "forget", "shop.test").Stdout, "forgot")
	a.Prints("cliLog(await listTabs());"+s.WhoAmI("shop.test"), "[]\nnobody")
	harness.Contains(t, a.Fails(start, wire.NotFound).Hint, "browserctl login")
	log := a.CLI("audit").Stdout
	harness.Contains(t, log, "imported", "lent", "recalled", "forgot")
	harness.NotContains(t, log, harness.ShopSession)
}

func TestLending(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, harness.LoginsConfig)
	s := harness.ServeShop(t, map[string]string{
		"/links": `<img src="http://cdn.test:{{port}}/own.png"><a id=away href="http://other.test:{{port}}/link">Away</a>
			<a id=popup target=_blank href="http://other.test:{{port}}/popup">Popup</a>`,
		"/form": `<input aria-label=Note>`,
	})
	s.Mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			http.SetCookie(w, &http.Cookie{Name: "extra", Value: "fresh-77c1d09e5a", HttpOnly: true})
			fmt.Fprint(w, "fresh-77c1d09e5a")
		}
		fmt.Fprintf(w, "<title>%s</title><p>%[1]s<script>console.log(localStorage.token); alert(document.title)</script>", r.Header.Get("Cookie"))
	})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	h.StoreLogin(t, s, "bank.test", "banker-51d7a6e3c9")

	t.Run("a loan is a copy for one space, and ends whole", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.Prints(s.WhoAmI("shop.test")+harness.UseShopLogin+s.WhoAmI("shop.test")+"cliLog(await js('document.cookie'), (await listTabs()).length)", "nobody\nsession+storage\n 1")
		h.AgentWithCleanup(t).Prints(s.WhoAmI("shop.test")+"await completeTaskSpace('apart', { keep: false })", "nobody", "--space", "apart")
		a.Prints("await useLogin('bank.test'); await openOrReuseTab('"+s.URL("bank.test/who")+"');"+
			"cliLog(await returnLogin('shop.test'), await returnLogin('shop.test'), (await listTabs()).length, await getText('p'));"+s.WhoAmI("shop.test"),
			`{"done":true} {"done":false} 1 banker+storage`+"\nnobody")
		a.Prints(harness.UseShopLogin+s.WhoAmI("shop.test"), "session+storage")
	})

	t.Run("a loan ends on time, with no run to end it", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.Prints(harness.UseShopLogin+s.WhoAmI("shop.test")+"await useLogin('shop.test', { seconds: 0.05 })", "session+storage")
		harness.Eventually(t, "the loan ends", func() bool { return !strings.Contains(a.CLI("spaces").Stdout, "shop.test") })
		got := a.Run("cliLog(await listTabs());" + s.WhoAmI("shop.test"))
		harness.Contains(t, got.String(), "[]\nnobody\n", "the loan of shop.test has ended")
	})

	t.Run("script code doesn't live to see a login", func(t *testing.T) {
		page := "<script>window.planted = 1</script>"
		for name, plant := range map[string]string{
			"js":       s.Goto("shop.test/who") + "await js(() => { window.planted = setInterval(() => {}, 9); localStorage.planted = 1 });",
			"new page": s.Goto("shop.test/who") + "await cdp('Page.addScriptToEvaluateOnNewDocument', { source: 'window.planted = 1' });",
			"data":     s.Goto("shop.test/who") + "await openOrReuseTab('data:text/html," + page + "');",
			"file":     s.Goto("shop.test/who") + "await openOrReuseTab('page.html');",
		} {
			t.Run(name, func(t *testing.T) {
				a := h.AgentWithCleanup(t)
				harness.WriteFile(t, filepath.Join(a.Dir, "page.html"), page)
				got := a.Run(plant + harness.UseShopLogin + "cliLog((await listTabs()).length, await getText('p')); await reload();" +
					"cliLog(await js('[window.planted, localStorage.getItem(`planted`)]'))")
				harness.Contains(t, got.String(), "1 session+storage\n[null,null]\n", "was reset")
			})
		}
	})

	t.Run("a login binds the space", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.Prints(harness.UseShopLogin+s.Goto("sso.test/")+s.Goto("shop.test/links")+"return js(() => document.getElementById('away').id)", `"away"`)
		if s.Count("cdn.test/own.png") == 0 {
			t.Error("the page's own picture did not load")
		}
		harness.WriteFile(t, filepath.Join(a.Dir, "page.html"), "")
		for _, script := range []string{
			"await serverFetch('" + s.URL("other.test/fetch") + "')", "await browserFetch('" + s.URL("other.test/fetch") + "')",
			s.Goto("other.test/goto"), s.Goto("shop.test/hop?to=" + s.URL("other.test/hop")), "await click('#away')", "await click('#popup')",
			"await js('document.title = 1')", "await browserFetch('/', { method: 'POST' })", "await cdp('Input.insertText', { text: 'a' })",
			"await gotoAndWait('page.html')", "await gotoAndWait('data:text/html,a')",
		} {
			a.NeedsApproval(script)
		}
		scripted := fmt.Sprintf(`await js(urls => Promise.allSettled(urls.map(url => fetch(url, { mode: 'no-cors' }))), [%q, %q])`,
			s.URL("cdn.test/seen"), s.URL("other.test/unseen"))
		scripted = s.Goto("shop.test/links") + scripted
		h.Confirm(t, "approve", a.NeedsApproval(scripted))
		a.MustRun(scripted)
		if s.Count("cdn.test/seen") != 1 || s.Count("GET other.test") != 0 {
			t.Errorf("the server got %v", s.Hits)
		}
	})

	t.Run("a login binds the run", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.MustRun(s.Goto("other.test/form"))
		for _, leave := range []string{"", "await returnLogin('shop.test');", "await completeTaskSpace('lent', { keep: false });"} {
			touch := "await useOrCreateTaskSpace('lent', { logins: 'shop.test' });" + leave + fmt.Sprintf("await switchTaskSpace(%q);", a.Space)
			a.Prints(touch+fmt.Sprintf(`for (const send of [() => gotoAndWait(%q), () => fetch(%[1]q), () => fillInput('input', 'a'), () => js('window.a = 1')])
				cliLog(await send().catch(error => error.code)); cliLog(await js('location.pathname'))`, s.URL("other.test/carried")),
				strings.Repeat("approval_required\n", 4)+"/form")
		}
		a.MustRun("await fillInput('input', 'a');" + s.Goto("other.test/carried"))
		if s.Count("carried") != 1 {
			t.Errorf("the server got %v", s.Hits)
		}
	})

	t.Run("values are redacted, and stay out of URLs", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		got := a.Run(harness.UseShopLogin + s.Goto("shop.test/echo?set") + `
			cliLog(await getText('body'), await snapshotText(), await pageInfo(), await listTabs(), await js('localStorage.token'), await consoleLogs(),
				await browserFetch('/echo'), await responseBody((await networkLog()).findLast(entry => entry.type === 'document').id), await drainEvents(),
				await cdp('DOM.getDocument', { depth: -1 }), await js('({ [document.title]: 1 })'))
			await js('(() => { throw new Error(document.title) })()')`)
		harness.Contains(t, got.Stdout, "sid=[redacted]")
		harness.Contains(t, got.Stderr, `alert "sid=[redacted]"`)
		harness.NotContains(t, got.String(), harness.ShopSession, harness.ShopToken, "fresh-77c1d09e5a")
		a.Fails("await cdp('Network.getCookies')", wire.Denied)
		a.Fails(s.Goto("sso.test/?v="+harness.ShopToken), wire.Denied)
	})

	t.Run("an edit of the config ends a loan", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.MustRun(harness.UseShopLogin)
		h.Configure(t, harness.ShopHosts+"[logins]\ndeny = [\"shop.test\"]")
		a.Prints(s.WhoAmI("shop.test"), "nobody")
		h.Configure(t, harness.LoginsConfig+"mode = \"read-only\"")
		a.Fails(harness.UseShopLogin+s.Goto("shop.test/form")+"await fillInput('input', 'a')", wire.Denied)
	})
}

func TestRotatedCookiesAreWrittenBack(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "mode = \"full\"\n"+harness.LoginsConfig)
	s := harness.ServeShop(t, map[string]string{
		"/enter": `<form method=post action="/set?intruder"><input type=password aria-label=Secret><button>Go</button></form>`,
		"/later": `<script>fetch('/held').then(() => fetch('/set?' + location.search.slice(1))).then(() => fetch('/done' + location.search))</script>`,
	})
	set := func(w http.ResponseWriter, r *http.Request) {
		cookie := &http.Cookie{Name: "sid", Value: r.URL.RawQuery + "-0123456789", Path: "/", HttpOnly: true}
		if r.URL.RawQuery == "" {
			cookie.MaxAge = -1
		}
		http.SetCookie(w, cookie)
	}
	for _, path := range []string{"/set", "/logout", "/login"} {
		s.Mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { set(w, r); fmt.Fprint(w, "<p>done") })
	}
	release := make(chan struct{})
	s.Mux.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	a := h.Agent(t)
	end := fmt.Sprintf("await completeTaskSpace(%q, { keep: false });", a.Space)
	stored := func(want string) {
		t.Helper()
		a.Prints(harness.UseShopLogin+s.WhoAmI("shop.test")+end, want+"+storage")
	}

	a.MustRun(harness.UseShopLogin + s.Goto("shop.test/who") + "await js('document.title');" + s.Goto("shop.test/set?rotated") + end)
	stored("rotated")
	for _, script := range []string{
		s.Goto("shop.test/set"), s.Goto("shop.test/logout?anonymous"), s.Goto("shop.test/login?intruder"),
		s.Goto("shop.test/enter") + "await fillInput('input', 'a'); await click('button');",
		s.Goto("shop.test/who") + "await js(() => fetch('/set?intruder').then(() => localStorage.clear()));",
	} {
		a.MustRun(harness.UseShopLogin + script + end)
	}
	stored("rotated")
	for name, finish := range map[string]func(){"ended": func() { a.MustRun(end) }, "stopped": h.Stop} {
		a.MustRun(harness.UseShopLogin + s.Goto("shop.test/later?"+name))
		release <- struct{}{}
		harness.Eventually(t, "the page renews its cookie", func() bool { return s.Count("/done?"+name) > 0 })
		finish()
		h.Agent(t).Prints(harness.UseShopLogin+s.WhoAmI("shop.test")+"await completeTaskSpace('check', { keep: false })", name+"+storage", "--space", "check")
	}
}
