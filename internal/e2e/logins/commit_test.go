package logins

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// stallsCommit freezes its page once a request for /next has come, so that the next page can't commit.
const stallsCommit = `<script>fetch('/leaving').then(() => {
	const request = new XMLHttpRequest()
	request.open('GET', '/frozen', false)
	request.send()
})</script>`

// stallCommit serves the paths that stallsCommit requests. The commit of /next continues when release is called.
func stallCommit(t *testing.T, mux *http.ServeMux) (release func()) {
	leaving, frozen, released := make(chan struct{}), make(chan struct{}), make(chan struct{})
	step := func(path string, reached func(), next <-chan struct{}) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			reached()
			select {
			case <-next:
			case <-r.Context().Done():
			}
			fmt.Fprint(w, "<!doctype html><title>Next</title><p>Here")
		})
	}
	closing := func(c chan struct{}) func() { return sync.OnceFunc(func() { close(c) }) }
	step("/leaving", func() {}, leaving)
	step("/next", closing(leaving), frozen)
	step("/frozen", closing(frozen), released)
	release = closing(released)
	t.Cleanup(release)
	return release
}

// isCommitting is a JavaScript expression that is true while a navigation commits.
const isCommitting = "await cdp('Page.getNavigationHistory').then(() => false, () => true)"

func TestALiveViewThatBeginsDuringACommitGetsItsPicture(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	host, key := harness.SplitPanelLink(t, h.PanelLink(t))
	panel, err := harness.DialPanel(t, host, "http://"+host, key)
	if err != nil {
		t.Fatal(err)
	}
	s, a := harness.Serve(t, map[string]string{"page.html": stallsCommit}), h.Agent(t)
	release := stallCommit(t, s.Mux)
	tab := strings.TrimSpace(a.MustRun(fmt.Sprintf(`await gotoAndWait('%[1]spage.html')
		cliLog((await currentTab()).targetId)
		await cdp('Page.navigate', { url: '%[1]snext' })
		while (!%[2]s);`, s.Base, isCommitting)))

	// Panel and CDP commands are both handled in order, so the browser gets the live view's before the commit ends.
	panel.Send(`{"do":"watch","tab":%q}`, tab)
	panel.Send(`{"do":"nothing"}`)
	panel.NextProblem()
	a.Prints("return "+isCommitting, "true")
	release()

	_ = panel.WriteCloser.(net.Conn).SetReadDeadline(time.Now().Add(time.Minute))
	for {
		message, op, err := wsutil.ReadServerData(panel)
		if err != nil {
			t.Fatal("no picture came:", err)
		}
		if op == ws.OpBinary && bytes.Contains(message, []byte(tab)) {
			return
		}
	}
}

// loginTimesOut signs in on a page that hangs, and returns its agent and the run's whole output.
func loginTimesOut(t *testing.T, s *harness.Shop) (a *harness.Agent, said string) {
	h := harness.NewHome(t, harness.LoginsConfig)
	h.SavePassword(t, "shop.test", "ada", shopPassword)
	a = h.AgentWithCleanup(t)
	r := a.Run(s.Goto("shop.test/form") + "await login({ timeout: 5 }).catch(error => cliLog('failed with', error.code))")
	harness.Contains(t, r.Stdout, "failed with "+string(wire.Timeout))
	return a, r.Stdout + r.Stderr
}

func TestALoginThatEndsDuringACommitEmptiesTheHistory(t *testing.T) {
	t.Parallel()
	s := harness.ServeShop(t, map[string]string{
		"/form":  strings.Replace(signInForm, "/session", "/hop?to=http://sso.test:{{port}}/relay", 1),
		"/relay": stallsCommit + "<script>location = '/next'</script>",
	})
	release := stallCommit(t, s.Mux)
	a, _ := loginTimesOut(t, s)
	a.Prints("return "+isCommitting, "true")
	release()
	a.Prints("await waitForLoad(); cliLog(...(await cdp('Page.getNavigationHistory')).entries.map(entry => entry.url))", s.URL("sso.test/next"))
}

func TestAFrozenPageThatGotAPasswordIsClosedBeforeLoginEnds(t *testing.T) {
	t.Parallel()
	s := harness.ServeShop(t, map[string]string{"/form": strings.Replace(signInForm, "/session", "/next", 1) + stallsCommit})
	stallCommit(t, s.Mux)
	a, said := loginTimesOut(t, s)
	a.Prints("return listTabs()", "[]")
	harness.Contains(t, said, "could not be loaded again, so it was closed")
	harness.NotContains(t, said, "so it was loaded again")
}
