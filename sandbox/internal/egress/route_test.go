package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestCredentialsChooseTheRoute(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	closed, strict := r.proxy.NewRoute(r.gate), &testGate{}
	closed.Close()
	browser := r.browser()
	for _, wrong := range []string{"", basic("run", "guess"), basic(closed.Credentials())} {
		browser.authorization = wrong
		equal(t, "a POST", browser.fetch("POST", site.URL, "x"), "407 ")
		browser.request("CONNECT", site.Listener.Addr().String(), "", "")
		equal(t, "a tunnel", browser.head(), challenge)
	}
	strict.refuse(func(Destination) bool { return true })
	browser.authorization = basic(r.proxy.NewRoute(strict).Credentials())
	equal(t, "another route", browser.fetch("GET", site.URL, ""), "network error")
	equal(t, "connections", len(site.connections.all()), 0)
	equal(t, "this route", r.browser().fetch("GET", site.URL, ""), "200 GET")
	equal(t, "this route's failure", r.failure("127.0.0.1", site.port()), nil)
}

func TestGateSeesTheNameAndThenTheAddress(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	target := urlAt("Site.Test.", site.port())
	equal(t, "permitted", r.browser().fetch("GET", target, ""), "200 GET")
	want := Destination{Host: "site.test", Port: site.port(), Method: "GET", URL: target}
	for i, addr := range []netip.Addr{{}, netip.IPv6Loopback(), loopback} {
		want.Addr = addr
		equal(t, "the question", r.gate.asked.all()[i], want)
	}
	dialled, _ := r.route.Dialled("site.test", site.port())
	equal(t, "dialled", dialled, loopback)

	r.gate.refuse(func(d Destination) bool { return d.Host == "denied.test" || d.Addr == loopback && !d.Aliased })
	equal(t, "a refused name", r.browser().fetch("GET", urlAt("denied.test", site.port()), ""), "network error")
	equal(t, "its failure", r.failure("denied.test", site.port()), errRefused)
	equal(t, "a later failure", r.route.Failure("denied.test", site.port(), time.Now().Add(time.Second)), nil)
	for _, host := range []string{"site.test", "localhost", "127.0.0.1", "[::ffff:127.0.0.1]", "0x7f.1", "2130706433"} {
		equal(t, host, r.browser().fetch("GET", urlAt(host, site.port()), ""), "network error")
	}
	equal(t, "connections", len(site.connections.all()), 1)
	equal(t, "an alias", r.browser().fetch("GET", urlAt("alias.test", site.port()), ""), "200 GET")
	equal(t, "lookups", fmt.Sprint(r.lookups.all()), "[site.test]")
}

func TestEveryRequestOnAConnectionAsks(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	r.gate.refuse(func(d Destination) bool { return d.Method == http.MethodPost })
	browser := r.browser()
	equal(t, "GET", browser.fetch("GET", site.URL, ""), "200 GET")
	equal(t, "PUT", browser.fetch("PUT", site.URL, "x"), "200 PUTx")
	equal(t, "POST", browser.fetch("POST", site.URL, "x"), "network error")
	equal(t, "requests", fmt.Sprint(site.requests.all()), "[GET PUT]")
	equal(t, "connections", len(site.connections.all()), 1)
}

func TestLocalhostNeedsNoDNS(t *testing.T) {
	r := newRig(t)
	for _, only := range []string{"127.0.0.1", "::1"} {
		port := rawServer(t, only, func(server *peer) { server.head(); server.say("HTTP/1.0 200 OK\r\n\r\n" + only) })
		for _, host := range []string{"localhost", "app.localhost"} {
			equal(t, host, r.browser().fetch("GET", urlAt(host, port), ""), "200 "+only)
		}
	}
	equal(t, "lookups", len(r.lookups.all()), 0)
}

func TestFailuresAreInPlainWords(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	site.Close()
	for host, cause := range map[string]string{"localhost": "connection refused", "missing.test": "no such host"} {
		browser := r.browser()
		browser.request("CONNECT", fmt.Sprintf("%s:%d", host, site.port()), "", "")
		equal(t, "the tunnel", browser.head(), tunnelError)
		equal(t, "the failure", fmt.Sprint(r.failure(host, site.port())), fmt.Sprintf("%s:%d: %s", host, site.port(), cause))
	}
}

func TestTunnelCarriesHTTP2(t *testing.T) {
	r, site := newRig(t), newOrigin(t, true)
	client := site.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(&url.URL{
		Scheme: "http", Host: r.proxy.listener.Addr().String(), User: url.UserPassword(r.route.Credentials()),
	})
	equal(t, "the answer", get(client, site.URL), "HTTP/2.0 GET")
	equal(t, "the question", r.gate.asked.all()[0], Destination{Host: "127.0.0.1", Port: site.port(), Tunnel: true})
}

func get(client *http.Client, target string) string {
	reply, err := client.Get(target)
	if err != nil {
		return errors.Unwrap(err).Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return reply.Proto + " " + string(body)
}

func echoServer(t *testing.T) int {
	return rawServer(t, "127.0.0.1", func(server *peer) { _, _ = io.Copy(server.Conn, server.in) })
}

func (r *rig) tunnel(host string, port int) *peer {
	browser := r.browser()
	browser.request("CONNECT", fmt.Sprintf("%s:%d", host, port), "", "")
	equal(r.t, "the tunnel's reply", browser.head(), tunnelOpen)
	return browser
}

func (p *peer) echoes(text string) bool {
	p.say(text)
	return p.until(text) == text
}

func TestWebSockets(t *testing.T) {
	const handshake = "GET /live HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"
	r, echo := newRig(t), echoServer(t)
	tunnelled := r.tunnel("localhost", echo)
	equal(t, "in a tunnel", tunnelled.echoes(handshake) && tunnelled.echoes("\x81\x01a"), true)

	port := rawServer(t, "127.0.0.1", func(server *peer) {
		if strings.Contains(server.head(), "Upgrade: websocket") {
			server.say("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n")
			_, _ = io.Copy(server.Conn, server.in)
		}
	})
	upgraded := r.browser()
	upgraded.request("GET", urlAt("localhost", port), "Connection: Upgrade\r\nUpgrade: websocket\r\n", "")
	equal(t, "by an upgrade", strings.Contains(upgraded.head(), "101") && upgraded.echoes("\x81\x01a"), true)

	r.gate.refuse(func(d Destination) bool { return d.WebSocket })
	equal(t, "a refused one passed", r.tunnel("localhost", echo).echoes(handshake), false)
	equal(t, "its failure", r.failure("localhost", echo), errRefused)
	r.route.Recheck()
	equal(t, "the open ones ended", tunnelled.ended() && upgraded.ended(), true)
}

func TestRecheckAndClose(t *testing.T) {
	r, echo := newRig(t), echoServer(t)
	kept, byName, byAddr := r.tunnel("alias.test", echo), r.tunnel("localhost", echo), r.tunnel("site.test", echo)
	waiting := make(chan struct{})
	poll := rawServer(t, "127.0.0.1", func(server *peer) { server.head(); close(waiting); server.ended() })
	polling := r.browser()
	polling.request("POST", urlAt("localhost", poll), "", "")
	<-waiting

	r.gate.refuse(func(d Destination) bool { return d.Host == "localhost" || d.Host == "site.test" && d.Addr == loopback })
	r.route.Recheck()
	equal(t, "refused tunnels ended", byName.ended() && byAddr.ended(), true)
	equal(t, "the long poll", polling.answer("POST"), "network error")
	equal(t, "its failure", r.failure("localhost", poll), errRefused)
	equal(t, "the permitted tunnel works", kept.echoes("x"), true)
	r.route.Close()
	equal(t, "it ended with the route", kept.ended(), true)
}

func TestRecheckCoversARequestInMidLookup(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	r.proxy.names.lookup = func(context.Context, string) ([]netip.Addr, error) {
		r.gate.refuse(func(d Destination) bool { return !d.Addr.IsValid() })
		r.route.Recheck()
		return []netip.Addr{loopback}, nil
	}
	equal(t, "the request", r.browser().fetch("GET", urlAt("slow.test", site.port()), ""), "network error")
	equal(t, "requests", len(site.requests.all()), 0)
}

func TestCheckDialsNothing(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	r.gate.refuse(func(d Destination) bool { return d.Addr.Is6() })
	addrs, err := r.route.Check(t.Context(), Destination{Host: "site.test", Port: site.port()})
	equal(t, "the result", fmt.Sprint(addrs, err), "[127.0.0.1] <nil>")
	_, err = r.route.Check(t.Context(), Destination{Host: "missing.test", Port: site.port()})
	_, isDNS := errors.AsType[*net.DNSError](err)
	equal(t, "a missing name fails", isDNS, true)
	equal(t, "connections", len(site.connections.all()), 0)
}

func TestHostSpellings(t *testing.T) {
	for host, want := range map[string]string{
		"A.Test.": "a.test", "bücher.test": "xn--bcher-kva.test", "a_b.test": "a_b.test", "1.test": "1.test",
		"::FFFF:7f00:1": "127.0.0.1", "127.0.0.1.": "127.0.0.1", "１２７.０.０.１": "127.0.0.1", "0::1": "::1",
		"127.1": "", "0177.0.0.1": "", "0x7F000001": "", "::1%lo": "", "a b": "", "a..": "", "": "",
	} {
		got, ok := canonicalHost(host)
		if ok != (want != "") || ok && got != want {
			t.Errorf("canonicalHost(%q) = %q, %v; want %q", host, got, ok, want)
		}
	}
}
