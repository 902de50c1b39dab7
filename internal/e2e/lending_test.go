package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

const borrow = "await useLogin('shop.test');"

func TestLoginsAreKeptByAPerson(t *testing.T) {
	h, s := newHome(t, shopHosts+"[logins]\ndeny = [\"bank.test\"]"), serveShop(t, nil)
	a := h.agent(t)
	path := filepath.Join(a.dir, "cookies.txt")
	good := "#HttpOnly_shop.test\tFALSE\t/\tFALSE\t0\tsid\t" + shopSession + "\n"
	writeFile(t, path, good+"bank.test\tFALSE\t/\n")
	if got := h.person(t, []string{"logins", "import", path}, "yes"); got.exit != 2 || !strings.Contains(got.stdout, "2") {
		t.Errorf("a bad line: %s", got)
	}
	writeFile(t, path, good)
	if got := h.withoutTerminal(t, "logins", "import", path); got.exit != 4 {
		t.Errorf("with no terminal: %s", got)
	}
	contains(t, h.withoutTerminal(t, "logins", "list").stdout, "no logins")
	lacks(t, h.agrees(t, "logins", "import", path), shopSession)
	listed := h.withoutTerminal(t, "logins", "list").stdout + h.withoutTerminal(t, "logins", "list", "--json").stdout
	contains(t, listed, "shop.test")
	lacks(t, listed, shopSession)
	if info, err := os.Stat(filepath.Join(h.dir, "logins", "logins.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the store is not private: %v, %v", info, err)
	}

	a.fails("await useLogin('bank.test')", wire.Denied)
	a.fails("await useLogin('not a site')", wire.BadArgument)
	start := fmt.Sprintf("await useOrCreateTaskSpace(%q, { logins: ['www.shop.test'] });", a.space)
	h.agrees(t, "approve", a.asks(start))
	a.prints(start+s.who("shop.test"), "session")
	a.prints(start+"return (await listTaskSpaces())[0].logins[0].site", `"shop.test"`)
	contains(t, a.cli("spaces").stdout, "login for shop.test until")

	contains(t, h.withoutTerminal(t, "logins", "forget", "shop.test").stdout, "forgot")
	a.prints("cliLog(await listTabs());"+s.who("shop.test"), "[]\nnobody")
	h.agrees(t, "approve", a.asks(start))
	contains(t, a.fails(start, wire.NotFound).Hint, "browserctl login")
	log := a.cli("audit").stdout
	contains(t, log, "imported", "lent", "recalled", "forgot")
	lacks(t, log, shopSession)
}

func TestLending(t *testing.T) {
	h := newHome(t, lendingConfig)
	s := serveShop(t, map[string]string{
		"/links": `<img src="http://cdn.test:{{port}}/own.png"><a id=away href="http://other.test:{{port}}/link">Away</a>
			<a id=popup target=_blank href="http://other.test:{{port}}/popup">Popup</a>`,
		"/form": `<input aria-label=Note>`,
	})
	s.mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			http.SetCookie(w, &http.Cookie{Name: "extra", Value: "fresh-77c1d09e5a", HttpOnly: true})
			fmt.Fprint(w, "fresh-77c1d09e5a")
		}
		fmt.Fprintf(w, "<title>%s</title><p>%[1]s<script>console.log(localStorage.token); alert(document.title)</script>", r.Header.Get("Cookie"))
	})
	h.storeLogin(t, s, "shop.test", shopSession)
	h.storeLogin(t, s, "bank.test", "banker-51d7a6e3c9")

	t.Run("a loan is a copy for one space, and ends whole", func(t *testing.T) {
		a := h.visitor(t)
		a.prints(s.who("shop.test")+borrow+s.who("shop.test")+"cliLog(await js('document.cookie'), (await listTabs()).length)", "nobody\nsession+storage\n 1")
		h.visitor(t).prints(s.who("shop.test")+"await completeTaskSpace('apart', { keep: false })", "nobody", "--space", "apart")
		a.prints("await useLogin('bank.test'); await openOrReuseTab('"+s.at("bank.test/who")+"');"+
			"cliLog(await returnLogin('shop.test'), await returnLogin('shop.test'), (await listTabs()).length, await getText('p'));"+s.who("shop.test"),
			`{"done":true} {"done":false} 1 banker+storage`+"\nnobody")
		a.prints(borrow+s.who("shop.test"), "session+storage")
	})

	t.Run("a loan ends on time, with no run to end it", func(t *testing.T) {
		a := h.visitor(t)
		a.prints(borrow+s.who("shop.test")+"await useLogin('shop.test', { seconds: 0.05 })", "session+storage")
		eventually(t, "the loan ends", func() bool { return !strings.Contains(a.cli("spaces").stdout, "shop.test") })
		got := a.run("cliLog(await listTabs());" + s.who("shop.test"))
		contains(t, got.String(), "[]\nnobody\n", "the loan of shop.test has ended")
	})

	t.Run("script code doesn't live to see a login", func(t *testing.T) {
		page := "<script>window.planted = 1</script>"
		for name, plant := range map[string]string{
			"js":       s.visit("shop.test/who") + "await js(() => { window.planted = setInterval(() => {}, 9); localStorage.planted = 1 });",
			"new page": s.visit("shop.test/who") + "await cdp('Page.addScriptToEvaluateOnNewDocument', { source: 'window.planted = 1' });",
			"data":     s.visit("shop.test/who") + "await openOrReuseTab('data:text/html," + page + "');",
			"file":     s.visit("shop.test/who") + "await openOrReuseTab('page.html');",
		} {
			t.Run(name, func(t *testing.T) {
				a := h.visitor(t)
				writeFile(t, filepath.Join(a.dir, "page.html"), page)
				got := a.run(plant + borrow + "cliLog((await listTabs()).length, await getText('p')); await reload();" +
					"cliLog(await js('[window.planted, localStorage.getItem(`planted`)]'))")
				contains(t, got.String(), "1 session+storage\n[null,null]\n", "started afresh")
			})
		}
	})

	t.Run("a login binds the space", func(t *testing.T) {
		a := h.visitor(t)
		a.prints(borrow+s.visit("sso.test/")+s.visit("shop.test/links")+"return js(() => document.getElementById('away').id)", `"away"`)
		if s.got("cdn.test/own.png") == 0 {
			t.Error("the page's own picture did not load")
		}
		writeFile(t, filepath.Join(a.dir, "page.html"), "")
		for _, script := range []string{
			"await serverFetch('" + s.at("other.test/fetch") + "')", "await browserFetch('" + s.at("other.test/fetch") + "')",
			s.visit("other.test/goto"), s.visit("shop.test/hop?to=" + s.at("other.test/hop")), "await click('#away')", "await click('#popup')",
			"await js('document.title = 1')", "await browserFetch('/', { method: 'POST' })", "await cdp('Input.insertText', { text: 'a' })",
			"await gotoAndWait('page.html')", "await gotoAndWait('data:text/html,a')",
		} {
			a.asks(script)
		}
		scripted := fmt.Sprintf(`await js(urls => Promise.allSettled(urls.map(url => fetch(url, { mode: 'no-cors' }))), [%q, %q])`,
			s.at("cdn.test/seen"), s.at("other.test/unseen"))
		scripted = s.visit("shop.test/links") + scripted
		h.agrees(t, "approve", a.asks(scripted))
		a.ok(scripted)
		if s.got("cdn.test/seen") != 1 || s.got("GET other.test") != 0 {
			t.Errorf("the server got %v", s.hits)
		}
	})

	t.Run("a login binds the run", func(t *testing.T) {
		a := h.visitor(t)
		a.ok(s.visit("other.test/form"))
		for _, leave := range []string{"", "await returnLogin('shop.test');", "await completeTaskSpace('lent', { keep: false });"} {
			touch := "await useOrCreateTaskSpace('lent', { logins: 'shop.test' });" + leave + fmt.Sprintf("await switchTaskSpace(%q);", a.space)
			a.prints(touch+fmt.Sprintf(`for (const send of [() => gotoAndWait(%q), () => fetch(%[1]q), () => fillInput('input', 'a'), () => js('window.a = 1')])
				cliLog(await send().catch(error => error.code)); cliLog(await js('location.pathname'))`, s.at("other.test/carried")),
				strings.Repeat("approval_required\n", 4)+"/form")
		}
		a.ok("await fillInput('input', 'a');" + s.visit("other.test/carried"))
		if s.got("carried") != 1 {
			t.Errorf("the server got %v", s.hits)
		}
	})

	t.Run("values are redacted, and stay out of URLs", func(t *testing.T) {
		a := h.visitor(t)
		got := a.run(borrow + s.visit("shop.test/echo?set") + `
			cliLog(await getText('body'), await snapshotText(), await pageInfo(), await listTabs(), await js('localStorage.token'), await consoleLogs(),
				await browserFetch('/echo'), await responseBody((await networkLog()).findLast(entry => entry.type === 'document').id), await drainEvents(),
				await cdp('DOM.getDocument', { depth: -1 }), await js('({ [document.title]: 1 })'))
			await js('(() => { throw new Error(document.title) })()')`)
		contains(t, got.stdout, "sid=[redacted]")
		contains(t, got.stderr, `alert "sid=[redacted]"`)
		lacks(t, got.String(), shopSession, shopToken, "fresh-77c1d09e5a")
		a.fails("await cdp('Network.getCookies')", wire.Denied)
		a.fails(s.visit("sso.test/?v="+shopToken), wire.Denied)
	})

	t.Run("an edit of the config ends a loan", func(t *testing.T) {
		a := h.visitor(t)
		a.ok(borrow)
		h.configure(t, shopHosts+"[logins]\ndeny = [\"shop.test\"]")
		a.prints(s.who("shop.test"), "nobody")
		h.configure(t, lendingConfig+"mode = \"read-only\"")
		a.fails(borrow+s.visit("shop.test/form")+"await fillInput('input', 'a')", wire.Denied)
	})
}

func TestRotatedCookiesAreWrittenBack(t *testing.T) {
	h := newHome(t, "mode = \"full\"\n"+lendingConfig)
	s := serveShop(t, map[string]string{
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
		s.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { set(w, r); fmt.Fprint(w, "<p>done") })
	}
	release := make(chan struct{})
	s.mux.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	h.storeLogin(t, s, "shop.test", shopSession)
	a := h.agent(t)
	end := fmt.Sprintf("await completeTaskSpace(%q, { keep: false });", a.space)
	stored := func(want string) {
		t.Helper()
		a.prints(borrow+s.who("shop.test")+end, want+"+storage")
	}

	a.ok(borrow + s.visit("shop.test/who") + "await js('document.title');" + s.visit("shop.test/set?rotated") + end)
	stored("rotated")
	for _, script := range []string{
		s.visit("shop.test/set"), s.visit("shop.test/logout?anonymous"), s.visit("shop.test/login?intruder"),
		s.visit("shop.test/enter") + "await fillInput('input', 'a'); await click('button');",
		s.visit("shop.test/who") + "await js(() => fetch('/set?intruder').then(() => localStorage.clear()));",
	} {
		a.ok(borrow + script + end)
	}
	stored("rotated")
	for name, finish := range map[string]func(){"ended": func() { a.ok(end) }, "stopped": h.stop} {
		a.ok(borrow + s.visit("shop.test/later?"+name))
		release <- struct{}{}
		eventually(t, "the page renews its cookie", func() bool { return s.got("/done?"+name) > 0 })
		finish()
		h.agent(t).prints(borrow+s.who("shop.test")+"await completeTaskSpace('check', { keep: false })", name+"+storage", "--space", "check")
	}
}
