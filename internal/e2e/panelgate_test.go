package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"run-browser/internal/app/daemon"
	"run-browser/internal/wire"
)

// panelParts returns a link's host, with its port, and its key.
func panelParts(t *testing.T, link string) (host, key string) {
	t.Helper()
	u, err := url.Parse(link)
	if err != nil {
		t.Fatal(err)
	}
	return u.Host, u.Query().Get("key")
}

// panelSocket is the panel's WebSocket, without its page.
type panelSocket struct {
	t *testing.T
	io.Reader
	io.WriteCloser
}

func dialPanel(t *testing.T, host, origin, key string) (panelSocket, error) {
	dialer := ws.Dialer{Protocols: []string{"panel", key}, Header: ws.HandshakeHeaderHTTP{"Origin": {origin}}}
	conn, buffered, _, err := dialer.Dial(t.Context(), "ws://"+host+"/socket")
	if err != nil {
		return panelSocket{}, err
	}
	t.Cleanup(func() { conn.Close() })
	s := panelSocket{t, conn, conn}
	if buffered != nil {
		s.Reader = buffered
	}
	_, err = wsutil.ReadServerText(s)
	return s, err
}

func (s panelSocket) order(format string, args ...any) {
	s.t.Helper()
	if err := wsutil.WriteClientText(s, fmt.Appendf(nil, format, args...)); err != nil {
		s.t.Fatal(err)
	}
}

// problem returns the next problem that the daemon tells of.
func (s panelSocket) problem() string {
	s.t.Helper()
	for {
		var message struct{ Type, Text string }
		text, err := wsutil.ReadServerText(s)
		if err != nil || json.Unmarshal(text, &message) != nil {
			s.t.Fatal(err, string(text))
		}
		if message.Type == "problem" {
			return message.Text
		}
	}
}

// awaits reads until a message of the daemon's holds part.
func (s panelSocket) awaits(part string) {
	s.t.Helper()
	conn := s.WriteCloser.(net.Conn)
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
	for {
		text, err := wsutil.ReadServerText(s)
		if err != nil {
			s.t.Fatalf("no message held %q: %v", part, err)
		}
		if strings.Contains(string(text), part) {
			return
		}
	}
}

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
	h := newHome(t, "mode = \"full\"\n[network]\nallow = [\"127.0.0.1\"]\nhosts = { \"alias.test\" = \"127.0.0.1\" }")
	link := h.panelLink(t)
	host, key := panelParts(t, link)
	origin := "http://" + host

	t.Run("the link needs a terminal", func(t *testing.T) {
		got := h.withoutTerminal(t, "panel")
		if got.exit != 4 {
			t.Error(got)
		}
		lacks(t, got.String(), key, host)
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
			lacks(t, string(body), key)
			return response
		}
		page := get(link, host, "")
		contains(t, fmt.Sprint(page.Status, page.Header), "200 OK", "default-src 'none'", "frame-ancestors 'none'", "no-referrer", "no-store")
		lacks(t, fmt.Sprint(page.Header), "unsafe-", "Set-Cookie")
		for _, request := range [][3]string{
			{origin, host}, {link + "X", host}, {origin + "/socket", host},
			{link, "rebound.test"}, {link, "localhost.rebound.test"}, {link, host, "http://other.test"}, {link, host, "null"},
		} {
			if response := get(request[0], request[1], request[2]); response.StatusCode != http.StatusForbidden {
				t.Errorf("%q got %s", request, response.Status)
			}
		}
		for _, offer := range [][2]string{{origin, "WRONG"}, {origin, key[1:]}, {"", key}, {"http://other.test", key}, {"http://127.0.0.1:3000", key}} {
			if _, err := dialPanel(t, host, offer[0], offer[1]); err == nil {
				t.Errorf("%q was let in", offer)
			}
		}
	})

	t.Run("a browser needs the link, also through a tunnel", func(t *testing.T) {
		near := fmt.Sprintf("http://localhost:%d/", tunnel(t, host))
		v := viewer{newAgent(t)}
		for _, address := range []string{near, near + "?key=WRONG"} {
			v.does("await gotoAndWait(%q); await sees('This page needs its link')", address)
		}
		lacks(t, v.does("await gotoAndWait(%q); await sees('Connected'); return js('location.href')", near+"?key="+key), key)
	})

	t.Run("input needs control", func(t *testing.T) {
		a := h.agent(t)
		a.open("<input id=field>")
		tab := a.ok("await click('#field'); return (await currentTab()).targetId")
		socket, err := dialPanel(t, host, origin, key)
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range []string{"text", "choose", "keyDown", "mousePressed", "mouseWheel", "acceptDialog", "reload", "back", "go"} {
			socket.order(`{"do": "input", "tab": %s, "input": {"kind": %q, "text": "http://alias.test/"}}`, tab, kind)
			contains(t, socket.problem(), "the agent has space")
		}
		a.prints("return js('field.value')", `""`)
		for order, problem := range map[string]string{
			`{"do": "approve", "ask": "none"}`:             "no open ask",
			`{"do": "take", "space": 999}`:                 "no space",
			`{"do": "input", "input": {"kind": "text"}}`:   "tab is closed",
			`{"do": "input", "input": {"kind": "script"}}`: "no input of kind",
			`{"do": "dance"}`:                              "can't",
		} {
			socket.order("%s", order)
			contains(t, socket.problem(), problem)
		}
	})

	t.Run("no tab or fetch reaches its port", func(t *testing.T) {
		a := h.agent(t)
		s := a.open("<title>page</title>")
		_, port, _ := net.SplitHostPort(host)
		s.mux.HandleFunc("/hop", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, origin, http.StatusFound) })
		addresses := []string{s.base + "hop"}
		for _, name := range strings.Fields("127.0.0.1 localhost LocalHost. app.localhost 127.1 2130706433 0x7f.1 0177.0.0.1 0.0.0.0 [::ffff:127.0.0.1] alias.test") {
			addresses = append(addresses, "http://"+name+":"+port+"/assets/icon.svg")
		}
		for _, address := range addresses {
			got := a.ok(fmt.Sprintf(`for (const reach of [gotoAndWait, serverFetch, fetch]) cliLog(await reach(%q).catch(e => e.code + ' ' + e.message))`, address))
			if strings.Count(got, "denied ") != 3 || strings.Count(got, "panel port") != 3 {
				t.Errorf("%s:\n%s", address, got)
			}
			// A page can't tell our refusal from the panel's own, but the run is told.
			for _, reach := range []string{
				"fetch(url, { mode: 'no-cors' }).then(done, done)",
				"Object.assign(document.body.appendChild(document.createElement('iframe')), { onload: done, src: url })",
			} {
				contains(t, a.run(fmt.Sprintf("await js(url => new Promise(resolve => { const done = () => resolve(); %s }), %q)", reach, address)).stderr, "blocked", ":"+port)
			}
		}
		socket := fmt.Sprintf("await js(() => new Promise(resolve => { new WebSocket('ws://%s/socket').onclose = () => resolve() }))", host)
		contains(t, a.run(socket).stderr, "blocked", host)
		a.fails(fmt.Sprintf("await browserFetch(%q)", origin), wire.Denied)
	})

	t.Run("the key is in no file, and run doesn't print it", func(t *testing.T) {
		for _, command := range []string{"spaces", "asks", "audit", "policy", "doctor", "preflight"} {
			lacks(t, h.agent(t).cli(command).String(), key)
		}
		read := 0
		_ = filepath.WalkDir(h.dir, func(path string, entry fs.DirEntry, err error) error {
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
	h := newHome(t, "[browser]\nheadless = true\n[tools]\nask = [\"js\"]")
	// The user's browser is whatever this script stands for.
	bin := t.TempDir()
	opened := filepath.Join(bin, "opened")
	writeFile(t, opened, "")
	for _, name := range []string{"xdg-open", "open"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \"$@\" >> "+opened+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	h.env = append(h.env, "PATH="+bin+":"+os.Getenv("PATH"), "WAYLAND_DISPLAY="+filepath.Join(bin, "none"), "SSH_CONNECTION=")
	a := h.agent(t)
	a.asks("await js('1')")
	a.asks("await js('2')")
	eventually(t, "the panel is opened", func() bool { return strings.HasSuffix(readFile(t, opened), "\n") })
	link := strings.TrimSpace(readFile(t, opened))

	openPanel(t, link).does("await reload(); await until('asks.children.length === 2')")
	host, ticket := panelParts(t, link)
	if _, err := dialPanel(t, host, "http://"+host, ticket); err == nil {
		t.Error("the ticket worked twice")
	}
	_, key := panelParts(t, h.panelLink(t))
	lacks(t, link, key)
	lacks(t, readFile(t, filepath.Join(h.dir, "daemon.log"))+a.cli("audit").stdout, ticket)
	if all := readFile(t, opened); all != link+"\n" {
		t.Errorf("it was opened more than once:\n%s", all)
	}
}

func TestADaemonWithAnOpenPanelIsNotIdle(t *testing.T) {
	h := newHome(t, "")
	ready, proceed, exited := make(chan error), make(chan struct{}), make(chan error, 1)
	go func() {
		exited <- daemon.Serve(t.Context(), daemon.Options{
			Home: h.dir, Executable: binary("run"), Idle: time.Millisecond,
			Ready: func(err error) { ready <- err; <-proceed },
		})
	}()
	if err := <-ready; err != nil {
		t.Fatal(err)
	}
	host, key := panelParts(t, h.panelLink(t))
	socket, err := dialPanel(t, host, "http://"+host, key)
	close(proceed)
	// The second message is the state again, at the first heartbeat.
	for i := 0; i < 2 && err == nil; i++ {
		_, err = wsutil.ReadServerText(socket)
	}
	if err != nil {
		t.Fatal(err)
	}
	socket.Close()
	eventually(t, "the daemon exits once the panel is closed", func() bool { return len(exited) == 1 })
}

func TestThePanelsTabIsNeverListedOrLent(t *testing.T) {
	u := startUserBrowser(t, nil)
	a := u.attached("auto", "mode = 'full'").agent(t)
	link := a.home.panelLink(t)
	host, key := panelParts(t, link)
	panels := []string{u.open(link), u.open(fmt.Sprintf("http://localhost:%d/?key=%s", tunnel(t, host), key))}
	other := u.open(serve(t, map[string]string{"page.html": "<title>page</title>"}).base + "page.html")
	ask := a.asks("await listUserTabs()")
	for _, tab := range panels {
		u.until(tab, "document.title.startsWith('(1)')")
		a.fails(fmt.Sprintf("await borrowTab(%q)", tab), wire.NotFound)
	}
	a.home.agrees(t, "approve", ask)
	listed := a.ok("return listUserTabs()")
	contains(t, listed, other)
	lacks(t, listed, append(panels, key)...)
}
