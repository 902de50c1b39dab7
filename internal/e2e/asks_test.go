package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

const askingConfig = `
[network]
ask = ["asked.test", "second.test"]
hosts = { "asked.test" = "127.0.0.1", "second.test" = "127.0.0.1", "free.test" = "127.0.0.1" }
allow = ["127.0.0.1"]
[tools]
ask = ["reload"]
`

func TestAsks(t *testing.T) {
	h := newHome(t, askingConfig)
	s := serve(t, map[string]string{"page.html": "<title>page</title><script src=app.js></script>", "app.js": "window.app = 1", "data": "data"})
	named := func(host string) string { return strings.Replace(s.base, "127.0.0.1", host, 1) }
	asked, second, free := named("asked.test"), named("second.test"), named("free.test")
	s.mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	visit := fmt.Sprintf("await gotoAndWait('%shop?to=/page.html'); return js('window.app')", asked)

	t.Run("one use covers a navigation and its page", func(t *testing.T) {
		a := h.agent(t)
		id := a.asks(visit)
		if again := a.asks(visit); again != id {
			t.Errorf("the same call made asks %s and %s", id, again)
		}
		contains(t, a.cli("asks").stdout, id, "asked.test", a.space, "network.ask")
		if got := h.withoutTerminal(t, "approve", id); got.exit != 4 {
			t.Errorf("with no terminal: %s", got)
		}
		if got := h.person(t, []string{"approve", id}, "no"); got.exit != 4 {
			t.Errorf("after a no: %s", got)
		}
		a.asks(visit)
		contains(t, h.agrees(t, "approve", id), "asked.test", "for one use")
		a.asks(visit, "--space", "another")
		a.prints(visit, "1")
		a.prints("return js(() => fetch('data').then(r => r.text()))", `"data"`)
		if next := a.asks(visit); next == id {
			t.Error("a used ask came back")
		}
		if got := h.person(t, []string{"approve", id}, "yes"); got.exit != 2 {
			t.Errorf("a used ask was approved again: %s", got)
		}
	})

	t.Run("a grant for the space ends with it", func(t *testing.T) {
		a := h.agent(t)
		h.agrees(t, "approve", "--for-space", a.asks(visit))
		a.prints(visit, "1")
		a.prints(visit, "1")
		a.ok(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.space))
		a.asks(visit)
	})

	t.Run("one call uses it, in a run with no space", func(t *testing.T) {
		a := h.agent(t)
		fetch := fmt.Sprintf("serverFetch('%shop?to=/data')", asked)
		h.agrees(t, "approve", a.asks("await "+fetch))
		a.prints(fmt.Sprintf("return (await Promise.all([%s, %[1]s].map(p => p.catch(e => e.code)))).sort()", fetch), `["approval_required","data"]`)
	})

	t.Run("a later hop", func(t *testing.T) {
		a := h.agent(t)
		for _, script := range []string{"await gotoAndWait('%shop?to=%spage.html')", "await serverFetch('%shop?to=%sdata')"} {
			script = fmt.Sprintf(script, free, second)
			h.agrees(t, "approve", a.asks(script))
			a.ok(script)
			a.asks(script)
		}
	})

	t.Run("a page's own navigation and popup", func(t *testing.T) {
		a := h.agent(t)
		a.ok(fmt.Sprintf("await gotoAndWait('%spage.html')", free))
		for _, leave := range []string{"open('%spage.html')", "location = '%spage.html'"} {
			script := fmt.Sprintf("await js(() => { "+leave+" })", second)
			a.ok(script)
			var id string
			eventually(t, "the page's navigation makes an ask", func() bool {
				for _, ask := range a.openAsks() {
					if ask.Space == a.space {
						id = ask.ID
					}
				}
				return id != ""
			})
			h.agrees(t, "approve", id)
			a.ok(script + "; while (!(await listTabs()).some(tab => tab.url.includes('second.test'))) await wait(0.02)" +
				"; for (const tab of (await listTabs()).slice(1)) await closeTab(tab)")
		}
	})

	t.Run("a throwaway space", func(t *testing.T) {
		a := h.agent(t)
		flags := []string{"--space", "", "--allow", "asked.test"}
		h.agrees(t, "approve", "--for-space", a.asks(visit, flags...))
		a.prints(fmt.Sprintf("await gotoAndWait('%spage.html'); %s", asked, visit), "1", flags...)
		a.asks(visit, flags...)
	})

	t.Run("a helper's ask is tied to the origin", func(t *testing.T) {
		a := h.agent(t)
		a.ok(fmt.Sprintf("await gotoAndWait('%spage.html')", free))
		h.agrees(t, "approve", a.asks("await reload()"))
		a.asks(fmt.Sprintf("await gotoAndWait('%spage.html'); await reload()", s.base))
		a.ok(fmt.Sprintf("await gotoAndWait('%spage.html'); await reload()", free))
	})

	t.Run("a denial is told once", func(t *testing.T) {
		a := h.agent(t)
		id := a.asks(visit)
		if got := h.withoutTerminal(t, "deny", id); got.exit != 0 {
			t.Fatal(got)
		}
		contains(t, a.fails(visit, wire.Denied).Message, "a person denied")
		a.fails(fmt.Sprintf("await waitForApproval(%q)", id), wire.Denied)
		a.asks(visit)
	})

	t.Run("waitForApproval lets go of the space", func(t *testing.T) {
		a := h.agent(t)
		id := a.asks(visit)
		got := a.run(fmt.Sprintf("return waitForApproval(%q, { timeout: 0.01 })", id))
		contains(t, got.String(), "false", "still open")
		waiter := a.command("--space", a.space, "-e", fmt.Sprintf("await listTabs(); cliLog('waiting'); if (await waitForApproval(%q)) { %s }", id, visit))
		out, err := waiter.StdoutPipe()
		if err != nil || waiter.Start() != nil {
			t.Fatal("the waiter didn't start", err)
		}
		var first, last string
		_, _ = fmt.Fscanln(out, &first)
		a.ok("await listTabs()")
		h.agrees(t, "approve", id)
		_, _ = fmt.Fscanln(out, &last)
		if err := waiter.Wait(); err != nil || first+last != "waiting1" {
			t.Errorf("the waiter printed %q and %q: %v", first, last, err)
		}
	})
}
