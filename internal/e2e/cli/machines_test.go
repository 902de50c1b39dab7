package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func writeProgram(t *testing.T, path, script string) string {
	harness.WriteFile(t, path, script)
	if err := os.Chmod(path, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnOldBrowserIsRefused(t *testing.T) {
	t.Parallel()
	const reply = `{"id":%s,"result":{"product":"Chrome/140.0.7339.186"}}`
	// Both stand-ins give that reply to every command, whose ids count up from 1.
	old := writeProgram(t, t.TempDir()+"/chrome", `#!/bin/bash
while read -r -d '' _ <&3; do printf '`+reply+`\0' $((++id)) >&4; done`)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, _, err := ws.UpgradeHTTP(r, w)
		if err != nil {
			return
		}
		defer conn.Close()
		for id := 1; err == nil; id++ {
			if _, err = wsutil.ReadClientText(conn); err == nil {
				err = wsutil.WriteServerText(conn, fmt.Appendf(nil, reply, fmt.Sprint(id)))
			}
		}
	}))
	defer endpoint.Close()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	for _, setting := range []string{fmt.Sprintf("executable = %q", old), fmt.Sprintf("connect = 'ws://%s/'", endpoint.Listener.Addr())} {
		h.Configure(t, "[browser]\n"+setting)
		const message = "Chromium 140, and run needs 141 or later"
		failure := a.Fails("await openOrReuseTab('about:blank')", wire.BrowserUnavailable)
		harness.Contains(t, failure.Message+failure.Hint, message, "update it")
		harness.Contains(t, a.CLI("doctor").String(), "exit 6", message)
	}
}

func TestAnEverydayMacAppIsClosedWhenNoSpaceNeedsIt(t *testing.T) {
	t.Parallel()
	bundle := writeProgram(t, filepath.Join(t.TempDir(), "Chromium.app/Contents/MacOS/Chromium"), fmt.Sprintf("#!/bin/sh\nexec %q \"$@\"", harness.InstalledBrowser(t)))
	a := harness.NewHome(t, fmt.Sprintf("[browser]\nexecutable = %q", bundle)).Agent(t)
	a.Open("<title>kept</title>")
	browser := a.PID("browser")
	// Wait out the grace period, to show that a space with a page keeps the browser.
	time.Sleep(5 * time.Second)
	if !harness.Alive(t, browser) {
		t.Fatal("the browser was closed under a space")
	}
	a.MustRun(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.Space))
	harness.Eventually(t, "the browser has exited", func() bool { return !harness.Alive(t, browser) })
	a.Open("<title>again</title>")
	a.Prints("cliLog((await pageInfo()).title)", "again")
}

func TestTheConfigNamesAnUpstreamProxy(t *testing.T) {
	t.Parallel()
	proxy := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, "%s got %s %s", name, r.URL, r.Header.Get("Proxy-Authorization"))
		}))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	h := harness.NewHome(t, "")
	h.Env = append(h.Env, "HTTP_PROXY="+proxy("environment"))
	a := h.Agent(t)
	// Resolvers answer for .onion without a query, so nothing leaves this machine.
	const script = "await gotoAndWait('http://far.onion/'); cliLog(await getText('body')); cliLog(await (await fetch('http://far.onion/')).text())"
	configured := proxy("config")
	h.Configure(t, "[network]\nproxy = 'http://ann:hunter2@"+configured+"'")
	const answer = "config got http://far.onion/ Basic YW5uOmh1bnRlcjI="
	a.Prints(script, answer+"\n"+answer)
	shown := a.CLI("doctor").String() + a.CLI("policy").String()
	harness.Contains(t, shown, configured)
	harness.NotContains(t, shown, "hunter2")

	h.Configure(t, "")
	if got := a.MustRun(script); strings.Count(got, "environment got") != 2 {
		t.Errorf("after the setting was removed: %s", got)
	}
}
