package security

import (
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gobwas/ws"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// recorder is a loopback server that records the path and protocol of each request.
type recorder struct {
	*httptest.Server
	seen sync.Map
}

func newRecorder(t *testing.T, secure bool) *recorder {
	w := &recorder{}
	mux := http.NewServeMux()
	mux.Handle("/routes/", http.FileServer(http.Dir(harness.Repo+"/testdata")))
	mux.HandleFunc("/hop", func(reply http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Query().Get("status"))
		http.Redirect(reply, r, r.URL.Query().Get("to"), status)
	})
	mux.HandleFunc("/socket/", func(reply http.ResponseWriter, r *http.Request) {
		if conn, _, _, err := ws.UpgradeHTTP(r, reply); err == nil {
			w.seen.Store(r.URL.Path+"/open", r.Proto)
			_, _ = io.Copy(io.Discard, conn)
			w.seen.Store(r.URL.Path+"/closed", r.Proto)
			conn.Close()
		}
	})
	mux.HandleFunc("/", func(reply http.ResponseWriter, r *http.Request) {
		reply.Header().Set("Access-Control-Allow-Origin", "*")
		reply.Header().Set("Access-Control-Allow-Methods", "DELETE")
		reply.Header().Set("Content-Type", "text/plain")
		if strings.HasSuffix(r.URL.Path, "download") {
			reply.Header().Set("Content-Disposition", "attachment")
		}
		if r.Method != http.MethodOptions {
			w.seen.Store(r.URL.Path, r.Proto)
		}
	})
	w.Server = httptest.NewUnstartedServer(mux)
	w.Config.ErrorLog = log.New(io.Discard, "", 0)
	if w.EnableHTTP2 = secure; secure {
		w.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		w.StartTLS()
	} else {
		w.Start()
	}
	t.Cleanup(func() {
		w.CloseClientConnections()
		w.Close()
	})
	return w
}

// at returns the server's address under another name, with a final slash.
func (w *recorder) at(host string) string { return strings.Replace(w.URL, "127.0.0.1", host, 1) + "/" }

func (w *recorder) saw(path string) bool {
	_, seen := w.seen.Load(path)
	return seen
}

// launcher writes a script that starts the installed browser with further flags, and returns its path.
func launcher(t *testing.T, flags string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "browser")
	harness.WriteExecutable(t, path, fmt.Sprintf("#!/bin/sh\nexec %q \"$@\" %s\n", harness.InstalledBrowser(t), flags))
	return path
}

const namedHosts = `
[network]
deny = ["denied.site.test"]
hosts = { "page.site.test" = "127.0.0.1", "other.site.test" = "127.0.0.1", "denied.site.test" = "127.0.0.1" }
`

// routesIn returns the names in a table of testdata/routes/page.html. Those that write start with w-.
func routesIn(t *testing.T, table string) (names []string) {
	_, text, _ := strings.Cut(harness.ReadFile(t, harness.Repo+"/testdata/routes/page.html"), "const "+table+" = {")
	text, _, _ = strings.Cut(text, "\n};")
	for _, match := range regexp.MustCompile(`(?m)^  '?([\w-]+)'?: `).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	if len(names) == 0 {
		t.Fatalf("the page has no %s", table)
	}
	return names
}

// TestEveryRoute is not parallel, because it keeps five spaces busy at once by itself.
func TestEveryRoute(t *testing.T) {
	for _, secure := range []bool{false, true} {
		t.Run(map[bool]string{false: "http", true: "https"}[secure], func(t *testing.T) { testEveryRoute(t, secure) })
	}
}

func testEveryRoute(t *testing.T, secure bool) {
	pages, target := newRecorder(t, secure), newRecorder(t, secure)
	// The flag lets a page open windows by itself. Service workers need localhost, or TLS.
	flags, pageHost := "--disable-popup-blocking", "localhost"
	if secure {
		key := sha256.Sum256(target.Certificate().RawSubjectPublicKeyInfo)
		flags, pageHost = flags+" --ignore-certificate-errors-spki-list="+base64.StdEncoding.EncodeToString(key[:]), "page.site.test"
	}
	h := harness.NewHome(t, namedHosts+fmt.Sprintf("[browser]\nexecutable = %q", launcher(t, flags)))
	routes, departures := routesIn(t, "routes"), routesIn(t, "departures")
	if !secure {
		// A browser speculates only over TLS, and through a proxy only within a site.
		routes = slices.DeleteFunc(routes, func(name string) bool { return name == "speculation" })
	}
	page := func(to string) string { return pages.at(pageHost) + "routes/page.html?to=" + to }
	const untilDone = "if (!await waitFor(() => document.title === 'done', { timeout: 60 })) throw new Error('these hang: ' + await js('document.title'))\n"
	tryAll := func(space, host string, flags ...string) harness.Result {
		a := h.Agent(t)
		a.Space = space
		to := target.at(host) + space + "/"
		got := a.Run(fmt.Sprintf("await gotoAndWait(%q, { timeout: 60 })\n", page(to))+untilDone+fmt.Sprintf(`for (const name of %s) {
			await openOrReuseTab(%q + '#' + name, { timeout: 60 }).catch(error => { if (error.code !== 'denied') throw error })
			await waitForNetworkIdle({ idleMs: 50 })
		}`, `["`+strings.Join(departures, `","`)+`"]`, page(to)), append(flags, "--timeout", "300")...)
		if got.Exit != 0 {
			t.Errorf("%s: %s", space, got)
		}
		return got
	}

	// The refused pages stay open to the end, and the control starts last.
	var refusals sync.WaitGroup
	defer refusals.Wait()
	refusals.Go(func() {
		if got := tryAll("denied", "denied.site.test"); strings.Count(got.Stderr, "blocked:") != 1 || !strings.Contains(got.Stderr, "network.deny") {
			t.Errorf("one notice must name the blocked host and its rule: %s", got)
		}
	})
	refusals.Go(func() { tryAll("unlisted", "other.site.test", "--allow", pageHost) })
	refusals.Go(func() { tryAll("read-only", "other.site.test", "--read-only") })

	// Here the page, its workers and a socket are there before the read-only run.
	later := h.Agent(t)
	later.MustRun(fmt.Sprintf("await gotoAndWait(%q, { timeout: 60 })\n", page(target.at("other.site.test")+"before/")) + untilDone +
		fmt.Sprintf("await js(url => { window.kept = new WebSocket(url) }, %q)", strings.Replace(target.at("other.site.test"), "http", "ws", 1)+"socket/kept"))
	harness.Eventually(t, "the socket opens", func() bool { return target.saw("/socket/kept/open") })
	later.MustRun(fmt.Sprintf("await gotoAndWait(%q)\nawait waitFor(() => document.title !== 'done', { timeout: 0.2 })\n",
		page(target.at("other.site.test")+"before/")+"#"+target.at("other.site.test")+"later/")+untilDone, "--read-only")
	harness.Eventually(t, "the read-only run closes the socket", func() bool { return target.saw("/socket/kept/closed") })

	tryAll("control", "other.site.test")
	refusals.Wait()
	for _, route := range append(routes, departures...) {
		t.Run(route, func(t *testing.T) {
			writes := strings.HasPrefix(route, "w-")
			harness.Eventually(t, "it arrives when allowed", func() bool { return target.saw("/control/"+route) && (writes || target.saw("/read-only/"+route)) })
			for space, refused := range map[string]bool{"denied": true, "unlisted": true, "read-only": writes, "later": writes} {
				if refused && target.saw("/"+space+"/"+route) {
					t.Errorf("it got through in space %s", space)
				}
			}
		})
	}
	if protocol, _ := target.seen.Load("/later/fetch"); protocol != map[bool]string{false: "HTTP/1.1", true: "HTTP/2.0"}[secure] {
		t.Errorf("a read came by %v", protocol)
	}
}

func TestScriptRoutes(t *testing.T) {
	t.Parallel()
	pages, target := newRecorder(t, false), newRecorder(t, false)
	a := harness.NewHome(t, namedHosts).Agent(t)
	start := fmt.Sprintf("await gotoAndWait(%q)\n", pages.at("page.site.test"))
	hop := pages.at("page.site.test") + "hop?status=307&to="
	for name, script := range map[string]string{
		"open":         "await openOrReuseTab('TO')",
		"goto-hop":     "await gotoAndWait('" + hop + "TO')",
		"navigate":     "await cdp('Page.navigate', { url: 'TO' })",
		"server":       "await serverFetch('TO')",
		"server-hop":   "await serverFetch('" + hop + "TO')",
		"fetch":        "await fetch('TO')",
		"browser":      "await browserFetch('TO')",
		"w-server":     "await serverFetch('TO', { method: 'POST' })",
		"w-fetch-hop":  "await fetch('" + hop + "TO', { method: 'PUT' })",
		"w-browser":    "await browserFetch('TO', { method: 'DELETE' })",
		"w-link-click": "await js(() => { document.body.innerHTML = '<a href=TO>go</a>' }); await click('a')",
	} {
		to := func(host, path string) string {
			return start + strings.ReplaceAll(script, "TO", target.at(host)+path+name)
		}
		harness.Contains(t, a.Fails(to("denied.site.test", "refused/"), wire.Denied).Message, "network.deny")
		if strings.HasPrefix(name, "w-") {
			harness.Contains(t, a.Fails(to("other.site.test", "refused/"), wire.Denied, "--read-only").Message, "--read-only")
		}
		a.MustRun(to("other.site.test", "control/"))
		if target.saw("/refused/"+name) || !target.saw("/control/"+name) {
			t.Errorf("%s: refused arrived %v, control %v", name, target.saw("/refused/"+name), target.saw("/control/"+name))
		}
	}

	t.Run("a public page can't reach an unnamed loopback port", func(t *testing.T) {
		a := a.Home.Agent(t)
		reach := fmt.Sprintf("return js(url => fetch(url).then(r => r.status, () => 'failed'), '%s/port')", target.URL)
		a.Prints(start+reach, `"failed"`)
		a.Fails(fmt.Sprintf("await gotoAndWait('%s%s/port')", hop, target.URL), wire.Denied)
		if target.saw("/port") {
			t.Error("it arrived")
		}
		a.Prints(fmt.Sprintf("await gotoAndWait('%s/named'); %s%s", target.URL, start, reach), "200")
	})

	t.Run("a space's first request", func(t *testing.T) {
		a := a.Home.Agent(t)
		a.Prints("await js('1'); return [await networkLog(), await consoleLogs()]", "[[],[]]")
		for name, script := range map[string]string{
			"fetch":  "await js(url => fetch(url).then(() => 1, () => 0), 'TO')",
			"socket": "await js(url => new Promise(done => { new WebSocket(url.replace('http', 'ws')).onclose = () => done() }), 'TO')",
			"data":   "await gotoAndWait('data:text/html,<img src=TO>')",
			"worker": "await js(url => new Promise(done => { new Worker(URL.createObjectURL(new Blob([`fetch('${url}').finally(() => postMessage(1))`]))).onmessage = () => done() }), 'TO')",
		} {
			for _, host := range []string{"denied.site.test", "other.site.test"} {
				a.MustRun(strings.ReplaceAll(script, "TO", target.at(host)+host+"/"+name), "--space", name+host)
			}
			if target.saw("/denied.site.test/"+name) || !target.saw("/other.site.test/"+name) {
				t.Errorf("%s: refused arrived %v, control %v", name, target.saw("/denied.site.test/"+name), target.saw("/other.site.test/"+name))
			}
		}
	})

	t.Run("a limit stays on its space", func(t *testing.T) {
		a := a.Home.Agent(t)
		a.MustRun(start, "--allow", "page.site.test")
		fetch := fmt.Sprintf("await serverFetch('%slimit')", target.at("other.site.test"))
		for _, script := range []string{fetch, "await useOrCreateTaskSpace('free'); " + fetch} {
			harness.Contains(t, a.Fails(script, wire.Denied).Message, "stays on space")
			a.Fails(script, wire.Denied, "--allow", "other.site.test")
		}
		a.Fails(fmt.Sprintf("await useOrCreateTaskSpace(%q); await useOrCreateTaskSpace('free2'); %s", a.Space, fetch), wire.Denied, "--space", "")
		harness.Contains(t, a.CLI("policy", "--space", a.Space).Stdout, "only these hosts", "page.site.test")
		if target.saw("/limit") {
			t.Error("it arrived")
		}
		a.MustRun(fetch, "--space", "free2")
		a.MustRun(fmt.Sprintf("await completeTaskSpace(%q, { keep: false }); %s", a.Space, fetch))
	})

	t.Run("a token in a URL", func(t *testing.T) {
		a := a.Home.Agent(t)
		token := "ghp_" + strings.Repeat("aB3", 12)
		made, offered := target.at("other.site.test")+"made?t="+token, target.at("other.site.test")+"offered?t="+token
		a.Open(fmt.Sprintf("<a href=%q>link</a>", offered))
		for _, helper := range []string{"serverFetch", "browserFetch", "openOrReuseTab"} {
			harness.NotContains(t, a.Fails(fmt.Sprintf("await %s(%q)", helper, made), wire.Denied).Message, token)
			a.MustRun(fmt.Sprintf("await %s(%q)", helper, offered))
		}
		if target.saw("/made") || !target.saw("/offered") {
			t.Error("only the page's own link may arrive")
		}
		harness.NotContains(t, a.CLI("audit", "--json").Stdout, token)
	})
}

func TestWebRTCSendsNoUDP(t *testing.T) {
	t.Parallel()
	// The control is the same browser with the flag that stops it overruled.
	for _, control := range []bool{false, true} {
		server, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { server.Close() })
		var arrived atomic.Bool
		go func() {
			_, _, err := server.ReadFrom(make([]byte, 1500))
			arrived.Store(err == nil)
		}()
		a, until := harness.NewAgent(t), "peer.iceGatheringState === 'complete'"
		if control {
			a = harness.NewHome(t, fmt.Sprintf("[browser]\nexecutable = %q", launcher(t, "--webrtc-ip-handling-policy=default --force-webrtc-ip-handling-policy=default"))).Agent(t)
			until = "true"
		}
		a.Open(fmt.Sprintf(`<script>const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:%s' }] })
			peer.createDataChannel('x'); peer.setLocalDescription()</script>`, server.LocalAddr()))
		a.Prints(fmt.Sprintf("return waitFor(%q, { timeout: 60 })", until), "true")
		if control {
			harness.Eventually(t, "the control's packet arrives", arrived.Load)
		} else if arrived.Load() {
			t.Error("a STUN packet arrived")
		}
	}
}
