package operator

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws/wsutil"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// tunnel forwards another local port to host, as ssh -L does.
func tunnel(t *testing.T, host string) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	pump := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", host); err == nil {
				go pump(far, near)
				go pump(near, far)
			}
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestOnlyThePersonGetsIntoThePanel(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "mode = \"full\"\n[network]\nallow = [\"127.0.0.1\"]\nhosts = { \"alias.test\" = \"127.0.0.1\" }")
	link := h.PanelLink(t)
	host, key := harness.SplitPanelLink(t, link)
	origin := "http://" + host

	t.Run("the link needs a terminal", func(t *testing.T) {
		got := h.BrowserctlWithoutTerminal(t, "panel")
		if got.Exit != 4 {
			t.Error(got)
		}
		harness.NotContains(t, got.String(), key, host)
	})

	t.Run("key, Host and Origin", func(t *testing.T) {
		get := func(address, hostHeader, originHeader string) *http.Response {
			request, _ := http.NewRequest(http.MethodGet, address, nil)
			request.Host = hostHeader
			request.Header.Set("Origin", originHeader)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			harness.NotContains(t, string(body), key)
			return response
		}
		page := get(link, host, "")
		harness.Contains(t, fmt.Sprint(page.Status, page.Header), "200 OK", "default-src 'none'", "frame-ancestors 'none'", "no-referrer", "no-store")
		harness.NotContains(t, fmt.Sprint(page.Header), "unsafe-", "Set-Cookie")
		for _, request := range [][3]string{
			{origin, host}, {link + "X", host}, {origin + "/socket", host},
			{link, "rebound.test"}, {link, "localhost.rebound.test"}, {link, host, "http://other.test"}, {link, host, "null"},
		} {
			if response := get(request[0], request[1], request[2]); response.StatusCode != http.StatusForbidden {
				t.Errorf("%q got %s", request, response.Status)
			}
		}
		for _, offer := range [][2]string{{origin, "WRONG"}, {origin, key[1:]}, {"", key}, {"http://other.test", key}, {"http://127.0.0.1:3000", key}} {
			if _, err := harness.DialPanel(t, host, offer[0], offer[1]); err == nil {
				t.Errorf("%q was let in", offer)
			}
		}
	})

	t.Run("a browser needs the link, also through a tunnel", func(t *testing.T) {
		near := fmt.Sprintf("http://localhost:%d/", tunnel(t, host))
		v := viewer{harness.NewAgent(t)}
		for _, address := range []string{near, near + "?key=WRONG"} {
			v.run("await gotoAndWait(%q); await sees('This page needs its link')", address)
		}
		harness.NotContains(t, v.run("await gotoAndWait(%q); await sees('Connected'); return js('location.href')", near+"?key="+key), key)
	})

	t.Run("input needs control", func(t *testing.T) {
		a := h.Agent(t)
		a.Open("<input id=field>")
		tab := a.MustRun("await click('#field'); return (await currentTab()).targetId")
		socket, err := harness.DialPanel(t, host, origin, key)
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range []string{"text", "choose", "keyDown", "mousePressed", "mouseWheel", "acceptDialog", "reload", "back", "go"} {
			socket.Send(`{"do": "input", "tab": %s, "input": {"kind": %q, "text": "http://alias.test/"}}`, tab, kind)
			harness.Contains(t, socket.NextProblem(), "the agent has space")
		}
		a.Prints("return js('field.value')", `""`)
		for command, problem := range map[string]string{
			`{"do": "approve", "ask": "none"}`:             "no open approval request",
			`{"do": "take", "space": 999}`:                 "no space",
			`{"do": "input", "input": {"kind": "text"}}`:   "tab is closed",
			`{"do": "input", "input": {"kind": "script"}}`: "no input of kind",
			`{"do": "dance"}`:                              "can't",
		} {
			socket.Send("%s", command)
			harness.Contains(t, socket.NextProblem(), problem)
		}
	})

	t.Run("no tab or fetch reaches its port", func(t *testing.T) {
		a := h.Agent(t)
		s := a.Open("<title>page</title>")
		_, port, _ := net.SplitHostPort(host)
		s.Mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, origin, http.StatusFound) })
		addresses := []string{s.Base + "hop"}
		for _, name := range strings.Fields("127.0.0.1 localhost LocalHost. app.localhost 127.1 2130706433 0x7f.1 0177.0.0.1 0.0.0.0 [::ffff:127.0.0.1] alias.test") {
			addresses = append(addresses, "http://"+name+":"+port+"/assets/icon.svg")
		}
		for _, address := range addresses {
			got := a.MustRun(fmt.Sprintf(`for (const reach of [gotoAndWait, serverFetch, fetch]) cliLog(await reach(%q).catch(e => e.code + ' ' + e.message))`, address))
			if strings.Count(got, "denied ") != 3 || strings.Count(got, "panel port") != 3 {
				t.Errorf("%s:\n%s", address, got)
			}
			// A page can't tell our refusal from the panel's own, but the run gets a notice.
			for _, reach := range []string{
				"fetch(url, { mode: 'no-cors' }).then(done, done)",
				"Object.assign(document.body.appendChild(document.createElement('iframe')), { onload: done, src: url })",
			} {
				harness.Contains(t, a.Run(fmt.Sprintf("await js(url => new Promise(resolve => { const done = () => resolve(); %s }), %q)", reach, address)).Stderr, "blocked", ":"+port)
			}
		}
		socket := fmt.Sprintf("await js(() => new Promise(resolve => { new WebSocket('ws://%s/socket').onclose = () => resolve() }))", host)
		harness.Contains(t, a.Run(socket).Stderr, "blocked", host)
		a.Fails(fmt.Sprintf("await browserFetch(%q)", origin), wire.Denied)
	})

	t.Run("the key is in no file, and run doesn't print it", func(t *testing.T) {
		for _, command := range []string{"spaces", "asks", "audit", "policy", "doctor", "preflight"} {
			harness.NotContains(t, h.Agent(t).CLI(command).String(), key)
		}
		read := 0
		_ = filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path)
				if read++; strings.Contains(string(content), key) {
					t.Errorf("it is in %s", path)
				}
			}
			return nil
		})
		if read == 0 {
			t.Error("no file was read")
		}
	})
}

func TestANewAskOpensThePanelOnADesktop(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "[browser]\nheadless = true\n[tools]\nask = [\"js\"]")
	// The user's browser is whatever this script stands for.
	bin := t.TempDir()
	opened := filepath.Join(bin, "opened")
	harness.WriteFile(t, opened, "")
	for _, name := range []string{"xdg-open", "open"} {
		harness.WriteExecutable(t, filepath.Join(bin, name), "#!/bin/sh\necho \"$@\" >> "+opened+"\n")
	}
	h.Env = append(h.Env, "PATH="+bin+":"+os.Getenv("PATH"), "WAYLAND_DISPLAY="+filepath.Join(bin, "none"), "SSH_CONNECTION=")
	a := h.Agent(t)
	a.NeedsApproval("await js('1')")
	a.NeedsApproval("await js('2')")
	harness.Eventually(t, "the panel is opened", func() bool { return strings.HasSuffix(harness.ReadFile(t, opened), "\n") })
	link := strings.TrimSpace(harness.ReadFile(t, opened))

	openPanel(t, link).run("await reload(); await until('asks.children.length === 2')")
	host, ticket := harness.SplitPanelLink(t, link)
	if _, err := harness.DialPanel(t, host, "http://"+host, ticket); err == nil {
		t.Error("the ticket worked twice")
	}
	_, key := harness.SplitPanelLink(t, h.PanelLink(t))
	harness.NotContains(t, link, key)
	harness.NotContains(t, harness.ReadFile(t, filepath.Join(h.Dir, "daemon.log"))+a.CLI("audit").Stdout, ticket)
	if all := harness.ReadFile(t, opened); all != link+"\n" {
		t.Errorf("it was opened more than once:\n%s", all)
	}
}

func TestADaemonWithAnOpenPanelIsNotIdle(t *testing.T) {
	t.Parallel()
	h, watchIdle := harness.DaemonInProcess(t, time.Millisecond)
	host, key := harness.SplitPanelLink(t, h.PanelLink(t))
	socket, err := harness.DialPanel(t, host, "http://"+host, key)
	exited := watchIdle()
	// The second message is the state again, at the first heartbeat.
	for i := 0; i < 2 && err == nil; i++ {
		_, err = wsutil.ReadServerText(socket)
	}
	if err != nil {
		t.Fatal(err)
	}
	socket.Close()
	harness.Eventually(t, "the daemon exits once the panel is closed", func() bool { return len(exited) == 1 })
}

func TestThePanelsTabIsNeverListedOrLent(t *testing.T) {
	t.Parallel()
	u := harness.StartUserBrowser(t, nil)
	a := u.AttachedHome("auto", "mode = 'full'").Agent(t)
	link := a.Home.PanelLink(t)
	host, key := harness.SplitPanelLink(t, link)
	panels := []string{u.Open(link), u.Open(fmt.Sprintf("http://localhost:%d/?key=%s", tunnel(t, host), key))}
	other := u.Open(harness.Serve(t, map[string]string{"page.html": "<title>page</title>"}).Base + "page.html")
	ask := a.NeedsApproval("await listUserTabs()")
	for _, tab := range panels {
		u.WaitUntil(tab, "document.title.startsWith('(1)')")
		a.Fails(fmt.Sprintf("await borrowTab(%q)", tab), wire.NotFound)
	}
	a.Home.Confirm(t, "approve", ask)
	listed := a.MustRun("return listUserTabs()")
	harness.Contains(t, listed, other)
	harness.NotContains(t, listed, append(panels, key)...)
}
