package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"run-browser/internal/wire"
)

func TestALoginBindsTabsOfModifiedClicksAndRedirectsOfFetches(t *testing.T) {
	h := newHome(t, lendingConfig)
	s := serveShop(t, map[string]string{
		"/links": `<a id=away href="http://other.test:{{port}}/link">Away</a> <a id=own href=/who>Own</a>
			<a id=hop href="/hop?to=http://other.test:{{port}}/hopped">Hop</a>
			<form action="http://other.test:{{port}}/form" method=post><button>Look</button></form>
			<p id=fake onclick="away.dispatchEvent(new MouseEvent('click', { ctrlKey: true, metaKey: true }))">More</p>`,
	})
	s.mux.HandleFunc("/open", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, "open")
	})
	release := make(chan struct{})
	s.mux.HandleFunc("/held", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case <-r.Context().Done():
		}
	})
	h.storeLogin(t, s, "shop.test", shopSession)
	a := h.visitor(t)
	a.ok(borrow + s.visit("shop.test/links"))
	redirected := func(host string) string {
		return fmt.Sprintf("cliLog(await browserFetch(%q))", "/hop?to="+s.at("shop.test/hop?to="+s.at(host+"/open")))
	}
	// On a busy machine the new tab's request may come after the action has ended.
	opening := func(action string) string {
		return "const tab = (await " + action + ").popup.targetId; do await waitForLoad({ tab }); while (!(await pageInfo({ tab })).url.includes('//other.test'))"
	}
	middleClick := opening("click('#hop', { button: 'middle' })")
	for _, script := range []string{
		opening("click('#fake')"), opening("click('#away', { modifiers: ['ControlOrMeta'] })"), opening("click('#away', { modifiers: ['Shift'] })"),
		opening("click('button', { modifiers: ['ControlOrMeta'] })"), opening("dispatchKey('#away', 'ControlOrMeta+Enter')"), middleClick, redirected("other.test"),
	} {
		a.asks(script)
	}
	a.fails(fmt.Sprintf("await browserFetch(%q, { timeout: 0.2 })", "/held?to="+s.at("other.test/late")), wire.Timeout)
	close(release)
	a.prints("return waitForNetworkIdle()", "true")
	if s.got("GET other.test")+s.got("POST other.test") != 0 {
		t.Errorf("the server got %v", s.hits)
	}
	a.prints("const { popup } = await click('#own', { button: 'middle' }); cliLog(await getText('p', { tab: popup.targetId, timeout: 20 }))", "session+storage")
	a.prints(redirected("sso.test"), "open")
	for path, script := range map[string]string{"open": redirected("other.test"), "hopped": middleClick} {
		h.agrees(t, "approve", a.asks(script))
		if a.ok(script); s.got("GET other.test/"+path) != 1 {
			t.Errorf("after approval the server got %v", s.hits)
		}
	}
	a.prints(borrow+s.who("shop.test"), "session+storage", "--space", "later")
}

func TestToolRulesHoldForHelpersOfNoClass(t *testing.T) {
	h := newHome(t, "[tools]\ndefault = \"deny\"\ndeny = [\"handOffTaskSpace\", \"useLogin\"]\nask = [\"newTaskSpace\"]")
	a := h.agent(t)
	a.fails("await handOffTaskSpace()", wire.Denied)
	a.fails("await useLogin('shop.test')", wire.Denied)
	a.fails("await useOrCreateTaskSpace('lent', { logins: ['shop.test'] })", wire.Denied)
	const create = "return (await newTaskSpace('fresh')).name"
	h.agrees(t, "approve", a.asks(create))
	a.prints(create, `"fresh"`)
	a.prints("return (await switchTaskSpace('fresh')).name", `"fresh"`)
	h.configure(t, "[tools]\ndeny = [\"cliLog\"]")
	contains(t, a.run("cliLog(1)").String(), "exit 2", "cliLog")
}

func TestAnEditOfTheConfigHoldsForTheREPLsNextLine(t *testing.T) {
	h := newHome(t, "")
	pages := serve(t, map[string]string{"page.html": "Shop"})
	s := onScreen(t, h.agent(t).command("repl", "--arg", "url="+pages.base+"page.html"))
	s.expect("> ")
	s.press("const page = await serverFetch(args.url); page\r", "\"Shop\"\r\n> ")
	h.configure(t, "[network]\ndeny = [\"127.0.0.1\"]")
	s.press("await serverFetch(args.url)\r", "denied")
	s.expect("> ")
	h.configure(t, "mood = 1")
	s.press("page\r", "config.toml:1")
	s.expect("> ")
	h.configure(t, "")
	s.press("page\r", "\"Shop\"")
}

func TestASiteKeepsItsOwnHostsAfterAPersonsSignIn(t *testing.T) {
	h := newHome(t, shopHosts)
	s := serveShop(t, map[string]string{
		"/enter": `<script>fetch('/typed').then(() => { document.cookie = 'session=1'; location = '/home?first' })</script>`,
		"/home":  `<script>for (const host of ['cdn', ...location.search === '?first' ? [] : ['other']]) document.write('<img src=//' + host + '.test:{{port}}/' + location.search + '>')</script>`,
	})
	typed := make(chan struct{})
	s.mux.HandleFunc("/typed", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-typed:
		case <-r.Context().Done():
		}
	})
	a := h.agent(t)
	a.ok(s.visit("shop.test/enter") + fmt.Sprintf("await js(url => { setInterval(() => fetch(url, { mode: 'no-cors' }), 5) }, %q)", s.at("other.test/planted")))
	a.isTaken()
	close(typed)
	eventually(t, "the page after the sign-in loads its picture", func() bool { return s.got("cdn.test/?first") > 0 })
	h.agrees(t, "resume", a.space)
	a.ok(s.visit("shop.test/home?second"))
	if s.got("cdn.test/?second") != 1 || s.got("other.test/?second") != 0 {
		t.Errorf("the server got %v", s.hits)
	}
}

func TestReadOnlyJudgesEachHopOfAPostThatCountsAsARead(t *testing.T) {
	h, s := newHome(t, lendingConfig+`read_posts = ["/query", "/moved"]`), serveShop(t, map[string]string{"/query": "answer"})
	s.mux.HandleFunc("/moved", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	})
	h.storeLogin(t, s, "shop.test", shopSession)
	a := h.visitor(t)
	a.ok(borrow + s.visit("shop.test/who"))
	for _, helper := range []string{"serverFetch", "browserFetch"} {
		post := func(to string) string {
			return fmt.Sprintf("return %s(%q, { method: 'POST', body: 'x' })", helper, s.at("shop.test/moved?to="+to))
		}
		contains(t, a.run(post("/query"), "--read-only").stdout, "answer")
		if got := a.run(post("/order"), "--read-only"); got.exit == 0 || s.got("POST shop.test/order") != 0 {
			t.Errorf("%s: %s\nthe server got %v", helper, got, s.hits)
		}
	}
}
