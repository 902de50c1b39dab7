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
	const middleClick = "const { popup } = await click('#hop', { button: 'middle' }); await waitForUrl('/hopped', { tab: popup.targetId })"
	for _, script := range []string{
		"await click('#fake')", "await click('#away', { modifiers: ['ControlOrMeta'] })", "await click('#away', { modifiers: ['Shift'] })",
		"await click('button', { modifiers: ['ControlOrMeta'] })", "await dispatchKey('#away', 'ControlOrMeta+Enter')", middleClick, redirected("other.test"),
	} {
		a.asks(script)
	}
	a.fails(fmt.Sprintf("await browserFetch(%q, { timeout: 0.2 })", "/held?to="+s.at("other.test/late")), wire.Timeout)
	close(release)
	a.prints("return waitForNetworkIdle()", "true")
	if s.got("GET other.test")+s.got("POST other.test") != 0 {
		t.Errorf("the server got %v", s.hits)
	}
	a.prints("const { popup } = await click('#own', { button: 'middle' }); cliLog(await getText('p', { tab: popup.targetId }))", "session+storage")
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
}
