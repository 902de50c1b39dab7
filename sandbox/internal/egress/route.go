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
	conns    map[*outConn]struct{}
	rechecks int
	failures map[string]failure
	dialled  map[string]netip.Addr
}

type failure struct {
	err error
	at  time.Time
}

// An outConn is an open connection to an origin server or an upstream proxy.
type outConn struct {
	net.Conn
	route *Route
	// addr is zero if the connection goes through an upstream proxy.
	addr netip.Addr
	// lastPlan is what the connection was last permitted for. Route.mu guards it.
	lastPlan dialPlan
}

// NewRoute returns a route with credentials of its own.
func (p *Proxy) NewRoute(gate Gate) *Route {
	route := p.newRoute(gate)
	route.user, route.password = "run", rand.Text()
	p.routes.Store(routeKey(basic(route.user, route.password)), route)
	return route
}

func (p *Proxy) newRoute(gate Gate) *Route {
	route := &Route{proxy: p, gate: gate, conns: map[*outConn]struct{}{}}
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
	for _, conn := range r.openConns() {
		_ = conn.Close()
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
	for _, conn := range r.openConns() {
		_ = r.recheck(conn)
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
	putBounded(&r.failures, dest.authority(), failure{err, time.Now()})
}

func (r *Route) openConns() []*outConn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.conns))
}

// connect returns a connection that is permitted for dest. It reuses idle if it can, and otherwise dials.
func (r *Route) connect(ctx context.Context, dest Destination, idle *outConn) (*outConn, error) {
	r.mu.Lock()
	rechecks := r.rechecks
	r.mu.Unlock()
	plan, err := r.proxy.plan(ctx, r.gate, dest)
	if err != nil {
		return nil, err
	}
	conn := idle
	if idle == nil || !idle.serves(plan) || !isIdle(idle.Conn) {
		if conn, err = r.dial(ctx, plan, dest.Tunnel); err != nil {
			return nil, err
		}
	}
	// A Recheck that ran during the lookup or the dial missed this request, so repeat it.
	if r.assign(conn, plan) != rechecks {
		if err := r.recheck(conn); err != nil {
			return nil, err
		}
	}
	return conn, nil
}

func (r *Route) dial(ctx context.Context, plan dialPlan, tunnel bool) (*outConn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn := &outConn{route: r, lastPlan: plan}
	var err error
	if plan.upstream != nil {
		conn.Conn, err = dialUpstream(ctx, plan.upstream, plan.dest, tunnel)
	} else {
		conn.Conn, conn.addr, err = dialFirst(ctx, plan.addrs, plan.dest.Port)
	}
	if err != nil {
		return nil, unreachable(plan.dest, err)
	}
	r.mu.Lock()
	r.conns[conn] = struct{}{}
	r.mu.Unlock()
	if err := r.ctx.Err(); err != nil {
		_ = conn.Close()
		return nil, unreachable(plan.dest, err)
	}
	return conn, nil
}

// assign records what a connection is now used for, and returns the number of rechecks so far.
func (r *Route) assign(conn *outConn, plan dialPlan) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	conn.lastPlan = plan
	r.conns[conn] = struct{}{}
	putBounded(&r.dialled, plan.dest.authority(), conn.addr)
	return r.rechecks
}

// release stops tracking an idle connection, so that Recheck doesn't ask the gate about a finished request.
func (r *Route) release(conn *outConn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.conns, conn)
}

// recheck closes a connection if the gate now refuses its request.
func (r *Route) recheck(conn *outConn) error {
	plan := conn.currentPlan()
	err := r.permitsConn(conn, plan)
	if err != nil {
		r.fail(plan.dest, err)
		_ = conn.Close()
	}
	return err
}

func (r *Route) permitsConn(conn *outConn, plan dialPlan) error {
	byName := plan.dest
	byName.Aliased = false
	if err := r.gate.Permit(byName); err != nil {
		return err
	}
	if conn.addr.IsValid() {
		alias, ok := r.gate.Alias(plan.dest.Host)
		plan.dest.Aliased = ok && alias.Unmap() == conn.addr
		plan.addrs = []netip.Addr{conn.addr}
	}
	_, err := plan.permitted(r.gate)
	return err
}

func (c *outConn) currentPlan() dialPlan {
	c.route.mu.Lock()
	defer c.route.mu.Unlock()
	return c.lastPlan
}

// serves reports whether dialling the plan could have produced this connection.
func (c *outConn) serves(plan dialPlan) bool {
	made := c.currentPlan()
	if made.dest.Host != plan.dest.Host || made.dest.Port != plan.dest.Port {
		return false
	}
	if plan.upstream != nil {
		return made.upstream != nil && made.upstream.String() == plan.upstream.String()
	}
	return slices.Contains(plan.addrs, c.addr)
}

func (c *outConn) Close() error {
	c.route.release(c)
	return c.Conn.Close()
}
