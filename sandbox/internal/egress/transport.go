package egress

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"
)

// A Transport is an http.RoundTripper that asks its gate about every request, including each hop of a redirect. It uses
// HTTP/2 where it can.
type Transport struct {
	route *Route
	pool  *http.Transport
}

type planKey struct{}

// NewTransport returns a transport that shares the proxy's resolver and
// upstream, but doesn't pass through its port.
func (p *Proxy) NewTransport(gate Gate) *Transport {
	t := &Transport{route: p.newRoute(gate)}
	t.pool = &http.Transport{
		Proxy:               forwardingProxy,
		DialContext:         t.dial,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: dialTimeout,
	}
	return t
}

// RoundTrip returns a refusal as the gate's own error, and a failure to connect
// as an *Error.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	plan, err := t.admit(req)
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	return t.pool.RoundTrip(req.WithContext(context.WithValue(req.Context(), planKey{}, plan)))
}

// Close closes all connections, and prevents new ones.
func (t *Transport) Close() { t.route.Close() }

func (t *Transport) admit(req *http.Request) (dialPlan, error) {
	dest, err := DestinationOf(cmp.Or(req.Method, http.MethodGet), req.URL)
	if err != nil {
		return dialPlan{}, err
	}
	plan, err := t.route.proxy.plan(req.Context(), t.route.gate, dest)
	if err != nil {
		return dialPlan{}, err
	}
	// The pool reuses connections by host name, so one may lead to an address that the name no longer has.
	for _, conn := range t.route.openConns() {
		if conn.currentPlan().dest.authority() != dest.authority() || conn.serves(plan) {
			continue
		}
		if t.route.permitsConn(conn, plan) != nil {
			t.pool.CloseIdleConnections()
			_ = conn.Close()
		}
	}
	return plan, nil
}

// forwardingProxy returns a proxy only for plain HTTP requests to an HTTP upstream. The dialer handles tunnels, SOCKS,
// and TLS to the upstream.
func forwardingProxy(req *http.Request) (*url.URL, error) {
	plan, _ := req.Context().Value(planKey{}).(dialPlan)
	if plan.upstream == nil || isSOCKS(plan.upstream) || req.URL.Scheme != "http" {
		return nil, nil
	}
	// The pool is keyed by this URL. Putting the destination in it ensures that a connection is reused only for the
	// destination that it was permitted for.
	return &url.URL{Scheme: "http", Host: plan.dest.authority(), User: plan.upstream.User}, nil
}

func (t *Transport) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	plan, ok := ctx.Value(planKey{}).(dialPlan)
	if !ok {
		return nil, errors.New("a connection was requested without the gate")
	}
	conn, err := t.route.dial(ctx, plan, !plan.dest.isPlain())
	if err != nil {
		return nil, err
	}
	return conn, nil
}
