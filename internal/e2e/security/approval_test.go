package security

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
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
	t.Parallel()
	h := harness.NewHome(t, askingConfig)
	s := harness.Serve(t, map[string]string{"page.html": "<title>page</title><script src=app.js></script>", "app.js": "window.app = 1", "data": "data"})
	named := func(host string) string { return strings.Replace(s.Base, "127.0.0.1", host, 1) }
	asked, second, free := named("asked.test"), named("second.test"), named("free.test")
	s.Mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	})
	visit := fmt.Sprintf("await gotoAndWait('%shop?to=/page.html'); return js('window.app')", asked)

	t.Run("one use covers a navigation and its page", func(t *testing.T) {
		a := h.Agent(t)
		id := a.NeedsApproval(visit)
		if again := a.NeedsApproval(visit); again != id {
			t.Errorf("the same call made approval requests %s and %s", id, again)
		}
		harness.Contains(t, a.CLI("asks").Stdout, id, "asked.test", a.Space, "network.ask")
		if got := h.BrowserctlWithoutTerminal(t, "approve", id); got.Exit != 4 {
			t.Errorf("with no terminal: %s", got)
		}
		if got := h.Browserctl(t, []string{"approve", id}, "no"); got.Exit != 4 {
			t.Errorf("after a no: %s", got)
		}
		a.NeedsApproval(visit)
		harness.Contains(t, h.Confirm(t, "approve", id), "asked.test", "for one use")
		a.NeedsApproval(visit, "--space", "another")
		a.Prints(visit, "1")
		a.Prints("return js(() => fetch('data').then(r => r.text()))", `"data"`)
		if next := a.NeedsApproval(visit); next == id {
			t.Error("a used approval request came back")
		}
		if got := h.Browserctl(t, []string{"approve", id}, "yes"); got.Exit != 2 {
			t.Errorf("a used approval request was approved again: %s", got)
		}
	})

	t.Run("a grant for the space ends with it", func(t *testing.T) {
		a := h.Agent(t)
		h.Confirm(t, "approve", "--for-space", a.NeedsApproval(visit))
		a.Prints(visit, "1")
		a.Prints(visit, "1")
		a.MustRun(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.Space))
		a.NeedsApproval(visit)
	})

	t.Run("one call uses it, in a run with no space", func(t *testing.T) {
		a := h.Agent(t)
		fetch := fmt.Sprintf("serverFetch('%shop?to=/data')", asked)
		h.Confirm(t, "approve", a.NeedsApproval("await "+fetch))
		a.Prints(fmt.Sprintf("return (await Promise.all([%s, %[1]s].map(p => p.catch(e => e.code)))).sort()", fetch), `["approval_required","data"]`)
	})

	t.Run("a later hop", func(t *testing.T) {
		a := h.Agent(t)
		for _, script := range []string{"await gotoAndWait('%shop?to=%spage.html')", "await serverFetch('%shop?to=%sdata')"} {
			script = fmt.Sprintf(script, free, second)
			h.Confirm(t, "approve", a.NeedsApproval(script))
			a.MustRun(script)
			a.NeedsApproval(script)
		}
	})

	t.Run("a page's own navigation and popup", func(t *testing.T) {
		a := h.Agent(t)
		a.MustRun(fmt.Sprintf("await gotoAndWait('%spage.html')", free))
		for _, leave := range []string{"open('%spage.html')", "location = '%spage.html'"} {
			script := fmt.Sprintf("await js(() => { "+leave+" })", second)
			a.MustRun(script)
			var id string
			harness.Eventually(t, "the page's navigation makes an approval request", func() bool {
				for _, ask := range a.PendingApprovals() {
					if ask.Space == a.Space {
						id = ask.ID
					}
				}
				return id != ""
			})
			h.Confirm(t, "approve", id)
			a.MustRun(script + "; while (!(await listTabs()).some(tab => tab.url.includes('second.test'))) await wait(0.02)" +
				"; for (const tab of (await listTabs()).slice(1)) await closeTab(tab)")
		}
	})

	t.Run("a throwaway space", func(t *testing.T) {
		a := h.Agent(t)
		flags := []string{"--space", "", "--allow", "asked.test"}
		h.Confirm(t, "approve", "--for-space", a.NeedsApproval(visit, flags...))
		a.Prints(fmt.Sprintf("await gotoAndWait('%spage.html'); %s", asked, visit), "1", flags...)
		a.NeedsApproval(visit, flags...)
	})

	t.Run("a helper's ask is tied to the origin", func(t *testing.T) {
		a := h.Agent(t)
		a.MustRun(fmt.Sprintf("await gotoAndWait('%spage.html')", free))
		h.Confirm(t, "approve", a.NeedsApproval("await reload()"))
		a.NeedsApproval(fmt.Sprintf("await gotoAndWait('%spage.html'); await reload()", s.Base))
		a.MustRun(fmt.Sprintf("await gotoAndWait('%spage.html'); await reload()", free))
	})

	t.Run("a denial is told once", func(t *testing.T) {
		a := h.Agent(t)
		id := a.NeedsApproval(visit)
		if got := h.BrowserctlWithoutTerminal(t, "deny", id); got.Exit != 0 {
			t.Fatal(got)
		}
		harness.Contains(t, a.Fails(visit, wire.Denied).Message, "the user denied")
		a.Fails(fmt.Sprintf("await waitForApproval(%q)", id), wire.Denied)
		a.NeedsApproval(visit)
	})

	t.Run("waitForApproval lets go of the space", func(t *testing.T) {
		a := h.Agent(t)
		id := a.NeedsApproval(visit)
		got := a.Run(fmt.Sprintf("return waitForApproval(%q, { timeout: 0.01 })", id))
		harness.Contains(t, got.String(), "false", "still unanswered")
		waiter := a.Command("--space", a.Space, "-e", fmt.Sprintf("await listTabs(); cliLog('waiting'); if (await waitForApproval(%q)) { %s }", id, visit))
		out, err := waiter.StdoutPipe()
		if err != nil || waiter.Start() != nil {
			t.Fatal("the waiter didn't start", err)
		}
		var first, last string
		_, _ = fmt.Fscanln(out, &first)
		a.MustRun("await listTabs()")
		h.Confirm(t, "approve", id)
		_, _ = fmt.Fscanln(out, &last)
		if err := waiter.Wait(); err != nil || first+last != "waiting1" {
			t.Errorf("the waiter printed %q and %q: %v", first, last, err)
		}
	})
}
