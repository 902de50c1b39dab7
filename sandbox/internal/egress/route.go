package egress

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// A Route is one space's access to the proxy: its credentials, its gate and its open connections.
type Route struct {
	proxy          *Proxy
	gate           Gate
	user, password string
	ctx            context.Context // ends with the route
	cancel         context.CancelFunc

	mu       sync.Mutex
	links    map[*link]struct{}
	rechecks int
	failures map[string]failure
	dialled  map[string]netip.Addr
}

type failure struct {
	err error
	at  time.Time
}

// An outConn is an open connection to an origin server or an upstream proxy.
type link struct {
	net.Conn
	route *Route
	// addr is zero if the connection goes through an upstream proxy.
	addr netip.Addr
	// lastPlan is what the connection was last permitted for. Route.mu guards it.
	way plan
}

// NewRoute returns a route with credentials of its own.
func (p *Proxy) NewRoute(gate Gate) *Route {
	route := p.newRoute(gate)
	route.user, route.password = "run", rand.Text()
	p.routes.Store(routeKey(basic(route.user, route.password)), route)
	return route
}

func (p *Proxy) newRoute(gate Gate) *Route {
	route := &Route{proxy: p, gate: gate, links: map[*link]struct{}{}}
	route.ctx, route.cancel = context.WithCancel(p.ctx)
	return route
}

// routeKey hashes credentials, so that the timing of a lookup reveals nothing about them.
func routeKey(authorization string) [sha256.Size]byte { return sha256.Sum256([]byte(authorization)) }

// Credentials returns the answer to the proxy's Basic challenge.
func (r *Route) Credentials() (user, password string) { return r.user, r.password }

// Close revokes the credentials and ends every connection of the route.
func (r *Route) Close() {
	r.proxy.routes.Delete(routeKey(basic(r.user, r.password)))
	r.cancel()
	for _, open := range r.openLinks() {
		_ = open.Close()
	}
}

// Check is Proxy.Check with the route's gate.
func (r *Route) Check(ctx context.Context, dest Destination) ([]netip.Addr, error) {
	return r.proxy.Check(ctx, r.gate, dest)
}

// Recheck ends the tunnels and unfinished requests that the gate now refuses.
func (r *Route) Recheck() {
	r.mu.Lock()
	r.rechecks++
	r.mu.Unlock()
	for _, open := range r.openLinks() {
		_ = r.recheck(open)
	}
}

// Failure returns the latest error for a host and port, which is the gate's or an *Error, or nil if there was none
// after since. The browser only learns that a request failed, not why.
func (r *Route) Failure(host string, port int, since time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if latest := r.failures[authorityOf(host, port)]; !latest.at.Before(since) {
		return latest.err
	}
	return nil
}

// Dialled returns the address at which a host and port were last reached. It reports false if that was through an
// upstream proxy.
func (r *Route) Dialled(host string, port int) (netip.Addr, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	addr := r.dialled[authorityOf(host, port)]
	return addr, addr.IsValid()
}

func authorityOf(host string, port int) string {
	host, _ = canonicalHost(host)
	return Destination{Host: host, Port: port}.authority()
}

func (r *Route) fail(dest Destination, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	remember(&r.failures, dest.authority(), failure{err, time.Now()})
}

func (r *Route) openLinks() []*link {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.links))
}

// connect returns a connection that is permitted for dest. It reuses idle if it can, and otherwise dials.
func (r *Route) connect(ctx context.Context, dest Destination, idle *link) (*link, error) {
	r.mu.Lock()
	rechecks := r.rechecks
	r.mu.Unlock()
	way, err := r.proxy.plan(ctx, r.gate, dest)
	if err != nil {
		return nil, err
	}
	open := idle
	if idle == nil || !idle.serves(way) || !isQuiet(idle.Conn) {
		if open, err = r.dial(ctx, way, dest.Tunnel); err != nil {
			return nil, err
		}
	}
	// A Recheck that ran during the lookup or the dial missed this request, so repeat it.
	if r.assign(open, way) != rechecks {
		if err := r.recheck(open); err != nil {
			return nil, err
		}
	}
	return open, nil
}

func (r *Route) dial(ctx context.Context, way plan, tunnel bool) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	open := &link{route: r, way: way}
	var err error
	if way.upstream != nil {
		open.Conn, err = dialUpstream(ctx, way.upstream, way.dest, tunnel)
	} else {
		open.Conn, open.addr, err = dialFirst(ctx, way.addrs, way.dest.Port)
	}
	if err != nil {
		return nil, unreachable(way.dest, err)
	}
	r.mu.Lock()
	r.links[open] = struct{}{}
	r.mu.Unlock()
	if err := r.ctx.Err(); err != nil {
		_ = open.Close()
		return nil, unreachable(way.dest, err)
	}
	return open, nil
}

// assign records what a connection is now used for, and returns the number of rechecks so far.
func (r *Route) assign(open *link, way plan) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	open.way = way
	r.links[open] = struct{}{}
	remember(&r.dialled, way.dest.authority(), open.addr)
	return r.rechecks
}

// release stops tracking an idle connection, so that Recheck doesn't ask the gate about a finished request.
func (r *Route) release(open *link) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.links, open)
}

// recheck closes a connection if the gate now refuses its request.
func (r *Route) recheck(open *link) error {
	way := open.plan()
	err := r.permitsLink(open, way)
	if err != nil {
		r.fail(way.dest, err)
		_ = open.Close()
	}
	return err
}

func (r *Route) permitsLink(open *link, way plan) error {
	byName := way.dest
	byName.Aliased = false
	if err := r.gate.Permit(byName); err != nil {
		return err
	}
	if open.addr.IsValid() {
		alias, ok := r.gate.Alias(way.dest.Host)
		way.dest.Aliased = ok && alias.Unmap() == open.addr
		way.addrs = []netip.Addr{open.addr}
	}
	_, err := way.permitted(r.gate)
	return err
}

func (l *link) plan() plan {
	l.route.mu.Lock()
	defer l.route.mu.Unlock()
	return l.way
}

// serves reports whether dialling the plan could have produced this connection.
func (l *link) serves(way plan) bool {
	made := l.plan()
	if made.dest.Host != way.dest.Host || made.dest.Port != way.dest.Port {
		return false
	}
	if way.upstream != nil {
		return made.upstream != nil && made.upstream.String() == way.upstream.String()
	}
	return slices.Contains(way.addrs, l.addr)
}

func (l *link) Close() error {
	l.route.release(l)
	return l.Conn.Close()
}
