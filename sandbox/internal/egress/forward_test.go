package egress

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestRequestArrivesAsWritten(t *testing.T) {
	r := newRig(t)
	arrived := make(chan string, 1)
	port := rawServer(t, "127.0.0.1", func(server *peer) { arrived <- server.head() })
	for _, path := range []string{"/", "//a/../b%2f%zz|^[x]?q=1;r=%&&s=é", "/?", "/" + strings.Repeat("x", 100_000)} {
		r.browser().request("GET", fmt.Sprintf("http://site.test:%d%s", port, path),
			"Host: other.test\r\nProxy-Connection: keep-alive\r\nzz-lower: 1\r\nConnection: x-hop\r\nX-Hop: 1\r\nAA: 1\r\nAA: 2\r\n", "")
		equal(t, "the request", <-arrived, fmt.Sprintf(
			"GET %s HTTP/1.1\r\nHost: site.test:%d\r\nConnection: keep-alive\r\nzz-lower: 1\r\nAA: 1\r\nAA: 2\r\n\r\n", path, port))
	}
}

func TestResponseFramings(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	for name, c := range map[string]struct{ method, sent, want string }{
		"length":        {"GET", ok + "Content-Length: 2\r\n\r\nhi", "200 hi"},
		"chunks":        {"GET", ok + "Transfer-Encoding: chunked\r\n\r\n1;x=y\r\nh\r\n1\r\ni\r\n0\r\nT: 1\r\n\r\n", "200 hi"},
		"until close":   {"GET", "HTTP/1.0 200 OK\r\n\r\nhi", "200 hi"},
		"HTTP/1.0":      {"GET", "HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nhi", "200 hi"},
		"bare newlines": {"GET", "HTTP/1.1 200\nA: b\n c\nContent-Length: 2\n\nhi", "200 hi"},
		"early hints":   {"GET", "HTTP/1.1 103 Early Hints\r\n\r\n" + ok + "Content-Length: 2\r\n\r\nhi", "200 hi"},
		"HEAD":          {"HEAD", ok + "Content-Length: 2\r\n\r\n", "200 "},
		"not modified":  {"GET", "HTTP/1.1 304 Not Modified\r\nContent-Length: 2\r\n\r\n", "304 "},
		"own 502":       {"GET", "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 2\r\n\r\nhi", "502 hi"},
		"own 407":       {"GET", challenge, "network error"},
		"unasked 101":   {"GET", "HTTP/1.1 101 Switching Protocols\r\n\r\n", "network error"},
		"not HTTP":      {"GET", "SSH-2.0\r\n", "network error"},
		"nothing":       {"GET", "", "network error"},
		"two lengths":   {"GET", ok + "Content-Length: 2\r\nContent-Length: 1\r\n\r\nhi", "network error"},
		"short body":    {"GET", ok + "Content-Length: 9\r\n\r\nhi", "cut short"},
		"short chunks":  {"GET", ok + "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n", "cut short"},
	} {
		r := newRig(t)
		port := rawServer(t, "127.0.0.1", func(server *peer) { server.head(); server.say(c.sent) })
		equal(t, name, r.browser().fetch(c.method, urlAt("localhost", port), ""), c.want)
		equal(t, name+" is on record as failed", r.failure("localhost", port) != nil, c.want == "network error" || c.want == "cut short")
	}
}

func TestStreamIsFlushedAndEndsWithTheBrowser(t *testing.T) {
	const start = "HTTP/1.1 200 OK\r\nx-b: 1\r\nTransfer-Encoding: chunked\r\n"
	ended := make(chan bool)
	port := rawServer(t, "127.0.0.1", func(server *peer) {
		server.head()
		server.say(start + "Keep-Alive: timeout=5\r\n\r\n9\r\ndata: 1\n\n\r\n")
		ended <- server.ended()
	})
	browser := newRig(t).browser()
	browser.request("GET", urlAt("localhost", port), "", "")
	equal(t, "the stream so far", browser.until("1\n\n"), start+"\r\n9\r\ndata: 1\n\n")
	browser.Close()
	equal(t, "the server's connection ended", <-ended, true)
}

func TestUploads(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	big := strings.Repeat("0123456789", 1_000_000)
	browser := r.browser()
	equal(t, "a big body", browser.fetch("POST", site.URL, big), "200 POST"+big)
	browser.request("PUT", site.URL, "Transfer-Encoding: chunked\r\n", "")
	browser.say("2\r\nhi\r\n0\r\n\r\n")
	equal(t, "a chunked body", browser.answer("PUT"), "200 PUThi")

	answered := make(chan struct{})
	defer close(answered)
	port := rawServer(t, "127.0.0.1", func(server *peer) {
		server.head()
		server.say("HTTP/1.1 413 Too Large\r\nContent-Length: 2\r\n\r\nno")
		<-answered
	})
	equal(t, "an early answer", browser.fetch("POST", urlAt("localhost", port), big), "413 no")
	r.gate.refuse(func(Destination) bool { return true })
	equal(t, "a refused upload", browser.fetch("POST", site.URL, big), "network error")
}

func TestOnlySafeRequestsAreSentAgain(t *testing.T) {
	for method, want := range map[string]string{"GET": "200 ", "POST": "network error", "DELETE": "network error"} {
		var heads log[string]
		port := rawServer(t, "127.0.0.1", func(server *peer) {
			heads.add(server.head())
			server.say("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
			if second := server.head(); second != "" {
				heads.add(second)
			}
		})
		browser := newRig(t).browser()
		equal(t, "the first", browser.fetch("GET", urlAt("localhost", port), ""), "200 ")
		equal(t, method+" on a dying connection", browser.fetch(method, urlAt("localhost", port), ""), want)
		equal(t, method+" was sent again", len(heads.all()) == 3, method == "GET")
	}
}

func TestPostAvoidsAClosedConnection(t *testing.T) {
	site := newOrigin(t, false)
	browser := newRig(t).browser()
	equal(t, "the first", browser.fetch("GET", site.URL, ""), "200 GET")
	site.CloseClientConnections()
	equal(t, "the second", browser.fetch("POST", site.URL, "x"), "200 POSTx")
}

func FuzzMessages(f *testing.F) {
	f.Add("POST http://u@a.test:1?x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n")
	f.Add("CONNECT [::ffff:127.0.0.1]:443 HTTP/1.1\r\n\r\n")
	f.Add("HTTP/1.0 200\n a\nContent-Length: 1, 1\n\nx")
	f.Fuzz(func(t *testing.T, text string) {
		if reply, err := readResponse(bufio.NewReader(strings.NewReader(text)), "GET"); err == nil {
			reply.keepsAlive()
		}
		in := bufio.NewReader(strings.NewReader(text))
		req, err := readRequest(in)
		if err != nil {
			return
		}
		_ = copyBody(bufio.NewWriter(io.Discard), in, req.length)
		if dest, err := req.destination(); err == nil {
			again, ok := canonicalHost(dest.Host)
			equal(t, "the host, made canonical again", fmt.Sprint(again, ok), fmt.Sprint(dest.Host, true))
		}
	})
}
