package egress

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	errRefused = errors.New("refused by the gate")
	loopback   = netip.MustParseAddr("127.0.0.1")
)

// A log is a list that goroutines share.
type log[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *log[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *log[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

// A testGate permits whatever no rule refuses.
type testGate struct {
	rules   log[func(Destination) bool]
	asked   log[Destination]
	aliases map[string]netip.Addr
}

func (g *testGate) refuse(rule func(Destination) bool) { g.rules.add(rule) }

func (g *testGate) Alias(host string) (netip.Addr, bool) {
	addr, ok := g.aliases[host]
	return addr, ok
}

func (g *testGate) Permit(dest Destination) error {
	g.asked.add(dest)
	for _, refuses := range g.rules.all() {
		if refuses(dest) {
			return errRefused
		}
	}
	return nil
}

// A rig is a proxy with one route, whose DNS knows only site.test.
type rig struct {
	t       *testing.T
	proxy   *Proxy
	route   *Route
	gate    *testGate
	lookups log[string]
}

func newRig(t *testing.T, environ ...string) *rig {
	proxy, err := Listen(UpstreamFromEnv(environ))
	must(t, err)
	t.Cleanup(func() { proxy.Close() })
	r := &rig{t: t, proxy: proxy, gate: &testGate{aliases: map[string]netip.Addr{"alias.test": loopback}}}
	proxy.names.lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
		r.lookups.add(host)
		if host == "site.test" {
			return []netip.Addr{netip.IPv6Loopback(), loopback}, nil
		}
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	r.route = proxy.NewRoute(r.gate)
	return r
}

func (r *rig) failure(host string, port int) error { return r.route.Failure(host, port, time.Time{}) }

// A peer is either end of a raw connection.
type peer struct {
	net.Conn
	in            *bufio.Reader
	authorization string
}

func newPeer(conn net.Conn) *peer {
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	return &peer{Conn: conn, in: bufio.NewReader(conn)}
}

func (r *rig) browser() *peer {
	conn, err := net.Dial("tcp", r.proxy.listener.Addr().String())
	must(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	browser := newPeer(conn)
	browser.authorization = basic(r.route.Credentials())
	return browser
}

func (p *peer) say(text string) { _, _ = io.WriteString(p, text) }

func (p *peer) request(method, target, headers, body string) {
	if body != "" {
		headers += fmt.Sprintf("Content-Length: %d\r\n", len(body))
	}
	p.say(fmt.Sprintf("%s %s HTTP/1.1\r\nProxy-Authorization: %s\r\n%s\r\n%s", method, target, p.authorization, headers, body))
}

// until returns all up to the end of mark, or of the connection.
func (p *peer) until(mark string) string {
	var text strings.Builder
	for !strings.HasSuffix(text.String(), mark) {
		next, err := p.in.ReadByte()
		if err != nil {
			break
		}
		text.WriteByte(next)
	}
	return text.String()
}

func (p *peer) head() string { return p.until("\r\n\r\n") }

// ended reports whether the other side closes, having said no more.
func (p *peer) ended() bool {
	_, err := p.in.ReadByte()
	timeout, ok := errors.AsType[net.Error](err)
	return err != nil && (!ok || !timeout.Timeout())
}

// fetch returns the status and body, or "network error".
func (p *peer) fetch(method, target, body string) string {
	p.request(method, target, "", body)
	return p.answer(method)
}

func (p *peer) answer(method string) string {
	reply, err := http.ReadResponse(p.in, &http.Request{Method: method})
	if err != nil && strings.Contains(err.Error(), "multiple Content-Length") {
		return "network error"
	} else if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return "cut short"
	}
	return fmt.Sprintf("%d %s", reply.StatusCode, text)
}

// rawServer runs serve for each connection to a free port of host.
func rawServer(t *testing.T, host string, serve func(*peer)) int {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(newPeer(conn))
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// An origin answers with a request's method and body, and logs what reaches it.
type origin struct {
	*httptest.Server
	requests, connections log[string]
}

func newOrigin(t *testing.T, secure bool) *origin {
	o := &origin{}
	o.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		o.requests.add(r.Method)
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "%s%s", r.Method, body)
	}))
	o.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			o.connections.add(conn.RemoteAddr().String())
		}
	}
	if o.EnableHTTP2 = secure; secure {
		o.StartTLS()
	} else {
		o.Start()
	}
	t.Cleanup(o.Close)
	return o
}

func (o *origin) port() int { return o.Listener.Addr().(*net.TCPAddr).Port }

func urlAt(host string, port int) string { return fmt.Sprintf("http://%s:%d/", host, port) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %.300q\nwant %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
