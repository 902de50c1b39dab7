package egress

import (
	"fmt"
	"net/http"
	"net/netip"
	"testing"
)

func TestTransportAsksAboutEveryRequest(t *testing.T) {
	r, secure, plain := newRig(t), newOrigin(t, true), newOrigin(t, false)
	transport := r.proxy.NewTransport(r.gate)
	transport.pool.TLSClientConfig = secure.Client().Transport.(*http.Transport).TLSClientConfig
	client := &http.Client{Transport: transport}
	equal(t, "over TLS", get(client, secure.URL), "HTTP/2.0 GET")
	equal(t, "a redirect", get(client, secure.URL+"?to="+plain.URL), "HTTP/1.1 GET")
	equal(t, "connections", len(secure.connections.all()), 1)

	r.gate.refuse(func(d Destination) bool { return d.Port == plain.port() && d.Addr.IsValid() })
	equal(t, "a refused redirect", get(client, secure.URL+"?to="+plain.URL), errRefused.Error())
	equal(t, "requests", len(plain.requests.all()), 1)
	equal(t, "another scheme", get(client, "ftp://localhost/"), `"ftp" is not a web scheme`)

	transport.Close()
	if answer := get(client, secure.URL); answer == "HTTP/2.0 GET" {
		t.Error("a closed transport made a request")
	}
}

func TestTransportDropsAConnectionToARefusedAddress(t *testing.T) {
	r, site := newRig(t), newOrigin(t, false)
	client := &http.Client{Transport: r.proxy.NewTransport(r.gate)}
	target := urlAt("alias.test", site.port())
	equal(t, "at first", get(client, target), "HTTP/1.1 GET")
	r.gate.aliases["alias.test"] = netip.IPv6Loopback()
	r.gate.refuse(func(d Destination) bool { return d.Addr == loopback })
	equal(t, "once moved", get(client, target), fmt.Sprintf("alias.test:%d: connection refused", site.port()))
}
