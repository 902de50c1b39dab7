package logins

import (
	"fmt"
	"net/http"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestALoginBindsTabsOfModifiedClicksAndRedirectsOfFetches(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, harness.LoginsConfig)
	s := harness.ServeShop(t, map[string]string{
		"/links": `<a id=away href="http://other.test:{{port}}/link">Away</a> <a id=own href=/who>Own</a>
			<a id=hop href="/hop?to=http://other.test:{{port}}/hopped">Hop</a>
			<form action="http://other.test:{{port}}/form" method=post><button>Look</button></form>
			<p id=fake onclick="away.dispatchEvent(new MouseEvent('click', { ctrlKey: true, metaKey: true }))">More</p>`,
	})
	s.Mux.HandleFunc("/open", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, "open")
	})
	release := make(chan struct{})
	s.Mux.HandleFunc("/held", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		case <-r.Context().Done():
		}
	})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	a := h.AgentWithCleanup(t)
	a.MustRun(harness.UseShopLogin + s.Goto("shop.test/links"))
	redirected := func(host string) string {
		return fmt.Sprintf("cliLog(await browserFetch(%q))", "/hop?to="+s.URL("shop.test/hop?to="+s.URL(host+"/open")))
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
		a.NeedsApproval(script)
	}
	a.Fails(fmt.Sprintf("await browserFetch(%q, { timeout: 0.2 })", "/held?to="+s.URL("other.test/late")), wire.Timeout)
	close(release)
	a.Prints("return waitForNetworkIdle()", "true")
	if s.Count("GET other.test")+s.Count("POST other.test") != 0 {
		t.Errorf("the server got %v", s.Hits)
	}
	a.Prints("const { popup } = await click('#own', { button: 'middle' }); cliLog(await getText('p', { tab: popup.targetId, timeout: 20 }))", "session+storage")
	a.Prints(redirected("sso.test"), "open")
	for path, script := range map[string]string{"open": redirected("other.test"), "hopped": middleClick} {
		h.Confirm(t, "approve", a.NeedsApproval(script))
		if a.MustRun(script); s.Count("GET other.test/"+path) != 1 {
			t.Errorf("after approval the server got %v", s.Hits)
		}
	}
	a.Prints(harness.UseShopLogin+s.WhoAmI("shop.test"), "session+storage", "--space", "later")
}
