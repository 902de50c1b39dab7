package egress

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// upstreamServer answers a plain request with its first line, and echoes in a tunnel.
func upstreamServer(t *testing.T) (address string, heads *log[string]) {
	heads = &log[string]{}
	port := rawServer(t, "127.0.0.1", func(server *peer) {
		head := server.head()
		heads.add(head)
		line, _, _ := strings.Cut(head, "\r\n")
		switch {
		case !strings.Contains(head, "Proxy-Authorization: "+basic("ann", "p@ss")+"\r\n"):
			server.say(challenge)
		case strings.HasPrefix(head, "CONNECT far.test:443 "):
			server.say(tunnelOpen + "hello")
			_, _ = io.Copy(server.Conn, server.in)
		default:
			server.say("HTTP/1.1 200 OK\r\n\r\n" + line)
		}
	})
	return fmt.Sprintf("127.0.0.1:%d", port), heads
}

func TestUpstream(t *testing.T) {
	address, heads := upstreamServer(t)
	r := newRig(t, "http_proxy=http://ann:p%40ss@"+address, "HTTPS_PROXY=ann:p%40ss@"+address, "NO_PROXY=near.test")
	client := &http.Client{Transport: r.proxy.NewTransport(r.gate)}
	const line = "GET http://far.test/a?b HTTP/1.1"
	equal(t, "plain", r.browser().fetch("GET", "http://far.test/a?b", ""), "200 "+line)
	equal(t, "by the transport", get(client, "http://far.test/a?b"), "HTTP/1.1 "+line)
	tunnel := r.tunnel("far.test", 443)
	equal(t, "a tunnel", tunnel.until("hello") == "hello" && tunnel.echoes("x"), true)
	_, known := r.route.Dialled("far.test", 443)
	equal(t, "the address is known", known, false)
	equal(t, "the route's credentials leaked", strings.Contains(fmt.Sprint(heads.all()), basic(r.route.Credentials())), false)

	site := newOrigin(t, false)
	for _, host := range []string{"localhost", "app.localhost", "127.0.0.1", "site.test", "alias.test"} {
		equal(t, host, r.browser().fetch("GET", urlAt(host, site.port()), ""), "200 GET")
	}
	equal(t, "NO_PROXY", get(client, "http://near.test/"), "near.test:80: no such host")
	equal(t, "requests upstream", len(heads.all()), 3)
}

func TestUpstreamNeedsEveryAddressPermitted(t *testing.T) {
	address, _ := upstreamServer(t)
	r := newRig(t, "HTTPS_PROXY="+address)
	first, second := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")
	r.proxy.names.lookup = func(context.Context, string) ([]netip.Addr, error) { return []netip.Addr{first, second}, nil }
	_, err := r.route.Check(t.Context(), Destination{Host: "far.test", Port: 443})
	equal(t, "both permitted", err, nil)
	r.gate.refuse(func(d Destination) bool { return d.Addr == second })
	_, err = r.route.Check(t.Context(), Destination{Host: "far.test", Port: 443})
	equal(t, "one refused", err, errRefused)
}

func TestUpstreamFailuresNameItWithoutItsPassword(t *testing.T) {
	address, _ := upstreamServer(t)
	for setting, cause := range map[string]string{
		"http://ann:wrong@" + address: "the upstream proxy " + address + " refused the credentials",
		"http://ann:100%@" + address:  "HTTP_PROXY is not a valid URL",
		"ftp://ann:wrong@" + address:  "the upstream proxy " + address + " failed: its scheme is not http, https or socks5",
	} {
		r := newRig(t, "HTTP_PROXY="+setting)
		equal(t, setting, r.browser().fetch("GET", "http://far.test/", ""), "network error")
		equal(t, "the failure", fmt.Sprint(r.failure("far.test", 80)), "far.test:80: "+cause)
	}
}

func TestSOCKSUpstream(t *testing.T) {
	port := rawServer(t, "127.0.0.1", func(server *peer) {
		server.until("\x05\x01\x00")
		server.say("\x05\x00")
		server.until("far.test\x00\x50")
		server.say("\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
		line, _, _ := strings.Cut(server.head(), "\r\n")
		server.say("HTTP/1.1 200 OK\r\n\r\n" + line)
	})
	r := newRig(t, fmt.Sprintf("ALL_PROXY=socks5://127.0.0.1:%d", port))
	equal(t, "the answer", r.browser().fetch("GET", "http://far.test/a", ""), "200 GET /a HTTP/1.1")
}

func TestFixedUpstream(t *testing.T) {
	upstream := FixedUpstream(&url.URL{Scheme: "socks5", Host: "proxy.test"}, []string{"a.com", "*.b.com", "c.com:8443", "10.0.0.0/8", "fd00::1/128"})
	for host, direct := range map[string]bool{
		"a.com": true, "x.a.com": true, "x.b.com": true, "10.1.2.3": true, "fd00::1": true,
		"b.com": false, "c.com": false, "xa.com": false,
	} {
		via, err := upstream.choose(Destination{Host: host, Port: 443})
		must(t, err)
		equal(t, host+" is direct", via == nil, direct)
	}
}
