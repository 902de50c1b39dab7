package egress

import (
	"crypto/rand"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// Probe poses as a proxy on loopback, to find out whether a browser can use one.
type Probe struct {
	// Port is the proxy's port, and URL is the address that the browser must request through it.
	Port int
	URL  string

	server  *http.Server
	reached atomic.Bool
}

// NewProbe starts a probe, which the caller must close.
func NewProbe() (*Probe, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	host := strings.ToLower(rand.Text()) + ".localhost"
	p := &Probe{Port: int(listener.Addr().(*net.TCPAddr).AddrPort().Port()), URL: "http://" + host + "/"}
	p.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Host == host {
			p.reached.Store(true)
		}
		w.WriteHeader(http.StatusNoContent)
	})}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// Reached reports whether the request for URL has arrived.
func (p *Probe) Reached() bool { return p.reached.Load() }

// Close stops listening.
func (p *Probe) Close() { _ = p.server.Close() }
