package egress

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	lookupTimeout = 15 * time.Second
	// Behind an upstream proxy, local DNS often doesn't answer at all.
	upstreamLookupTimeout = 2 * time.Second
	lookupLife            = 30 * time.Second
	// maxMapEntries limits the size of each map whose keys a page can choose.
	maxRemembered = 4096
)

// A dialPlan says how to reach a destination: directly at one of addrs, or through upstream.
type plan struct {
	dest Destination
	// addrs can be empty only if upstream is set.
	addrs    []netip.Addr
	upstream *url.URL
}

// Check makes the same calls to the gate as a request would, without dialling. It returns the permitted addresses,
// which are none if only an upstream proxy can resolve the name. The error is the gate's, or an *Error.
func (p *Proxy) Check(ctx context.Context, gate Gate, dest Destination) ([]netip.Addr, error) {
	way, err := p.plan(ctx, gate, dest)
	return way.addrs, err
}

func (p *Proxy) plan(ctx context.Context, gate Gate, dest Destination) (plan, error) {
	dest.Addr, dest.Aliased = netip.Addr{}, false
	if err := gate.Permit(dest); err != nil {
		return plan{}, err
	}
	way, err := p.resolve(ctx, gate, dest)
	if err != nil {
		return plan{}, unreachable(dest, err)
	}
	return way.permitted(gate)
}

// resolve returns a plan whose addresses have not been checked by the gate yet.
func (p *Proxy) resolve(ctx context.Context, gate Gate, dest Destination) (plan, error) {
	way := plan{dest: dest}
	if addr, err := netip.ParseAddr(dest.Host); err == nil {
		way.addrs = []netip.Addr{addr.Unmap()}
	} else if addr, ok := gate.Alias(dest.Host); ok {
		way.dest.Aliased, way.addrs = true, []netip.Addr{addr.Unmap()}
		return way, nil
	} else if dest.Host == "localhost" || strings.HasSuffix(dest.Host, ".localhost") {
		way.addrs = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	if slices.ContainsFunc(way.addrs, isLocal) {
		return way, nil
	}
	var err error
	if way.upstream, err = p.upstream.Load().choose(dest); err != nil || way.addrs != nil {
		return way, err
	}
	way.addrs, err = p.names.resolve(ctx, dest.Host, way.upstream != nil)
	if slices.ContainsFunc(way.addrs, isLocal) {
		way.upstream = nil
	}
	return way, err
}

// permitted removes the addresses that the gate refuses. An upstream proxy picks the address itself, so with one, a
// single refused address refuses the request.
func (way plan) permitted(gate Gate) (plan, error) {
	var refusal error
	candidates := way.addrs
	way.addrs = make([]netip.Addr, 0, len(candidates))
	for _, addr := range candidates {
		if err := gate.Permit(way.at(addr)); err == nil {
			way.addrs = append(way.addrs, addr)
		} else if refusal == nil {
			refusal = err
		}
	}
	if refusal != nil && (way.upstream != nil || len(way.addrs) == 0) {
		return plan{}, refusal
	}
	return way, nil
}

func (way plan) at(addr netip.Addr) Destination {
	dest := way.dest
	dest.Addr = addr
	return dest
}

// isLocal reports whether dialling addr reaches this machine, as 0.0.0.0 and :: also do.
func isLocal(addr netip.Addr) bool { return addr.IsLoopback() || addr.IsUnspecified() }

// A resolver caches DNS lookups, so that the many requests of a page share one.
type resolver struct {
	lookup func(ctx context.Context, host string) ([]netip.Addr, error)

	mu      sync.Mutex
	answers map[question]*answer
}

type question struct {
	host string
	// optional turns a failed lookup into an empty result.
	optional bool
}

type answer struct {
	ready   chan struct{}
	expires time.Time
	addrs   []netip.Addr
	err     error
}

func systemLookup(ctx context.Context, host string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func (r *resolver) resolve(ctx context.Context, host string, optional bool) ([]netip.Addr, error) {
	asked := question{host, optional}
	r.mu.Lock()
	found := r.answers[asked]
	if found == nil || time.Now().After(found.expires) {
		found = &answer{ready: make(chan struct{}), expires: time.Now().Add(lookupLife)}
		remember(&r.answers, asked, found)
		go r.fill(asked, found)
	}
	r.mu.Unlock()
	select {
	case <-found.ready:
		return found.addrs, found.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *resolver) fill(asked question, found *answer) {
	defer close(found.ready)
	timeout := lookupTimeout
	if asked.optional {
		timeout = upstreamLookupTimeout
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	addrs, err := r.lookup(ctx, asked.host)
	if err == nil && len(addrs) == 0 {
		err = &net.DNSError{Name: asked.host, IsNotFound: true}
	}
	if err == nil {
		found.addrs = alternateFamilies(addrs)
	} else if !asked.optional {
		found.err = err
		r.mu.Lock()
		delete(r.answers, asked)
		r.mu.Unlock()
	}
}

// alternateFamilies interleaves IPv6 and IPv4 addresses, so that a broken route for one of them delays a dial by only
// one attempt.
func alternateFamilies(addrs []netip.Addr) []netip.Addr {
	var first, second, mixed []netip.Addr
	for _, addr := range addrs {
		if addr = addr.Unmap(); addr.Is4() == addrs[0].Unmap().Is4() {
			first = append(first, addr)
		} else {
			second = append(second, addr)
		}
	}
	for i := range max(len(first), len(second)) {
		if i < len(first) {
			mixed = append(mixed, first[i])
		}
		if i < len(second) {
			mixed = append(mixed, second[i])
		}
	}
	return mixed
}

// putBounded stores a value. If the map is full, it evicts an arbitrary entry.
func remember[K comparable, V any](entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	if _, known := (*entries)[key]; !known && len(*entries) >= maxRemembered {
		for other := range *entries {
			delete(*entries, other)
			break
		}
	}
	(*entries)[key] = value
}
