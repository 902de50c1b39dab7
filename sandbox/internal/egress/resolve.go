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
	lookupTTL             = 30 * time.Second
	// maxMapEntries limits the size of each map whose keys a page can choose.
	maxMapEntries = 4096
)

// A dialPlan says how to reach a destination: directly at one of addrs, or through upstream.
type dialPlan struct {
	dest Destination
	// addrs can be empty only if upstream is set.
	addrs    []netip.Addr
	upstream *url.URL
}

// Check makes the same calls to the gate as a request would, without dialling. It returns the permitted addresses,
// which are none if only an upstream proxy can resolve the name. The error is the gate's, or an *Error.
func (p *Proxy) Check(ctx context.Context, gate Gate, dest Destination) ([]netip.Addr, error) {
	plan, err := p.plan(ctx, gate, dest)
	return plan.addrs, err
}

func (p *Proxy) plan(ctx context.Context, gate Gate, dest Destination) (dialPlan, error) {
	dest.Addr, dest.Aliased = netip.Addr{}, false
	if err := gate.Permit(dest); err != nil {
		return dialPlan{}, err
	}
	plan, err := p.resolve(ctx, gate, dest)
	if err != nil {
		return dialPlan{}, unreachable(dest, err)
	}
	return plan.permitted(gate)
}

// resolve returns a plan whose addresses have not been checked by the gate yet.
func (p *Proxy) resolve(ctx context.Context, gate Gate, dest Destination) (dialPlan, error) {
	plan := dialPlan{dest: dest}
	if addr, err := netip.ParseAddr(dest.Host); err == nil {
		plan.addrs = []netip.Addr{addr.Unmap()}
	} else if addr, ok := gate.Alias(dest.Host); ok {
		plan.dest.Aliased, plan.addrs = true, []netip.Addr{addr.Unmap()}
		return plan, nil
	} else if dest.Host == "localhost" || strings.HasSuffix(dest.Host, ".localhost") {
		plan.addrs = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	if slices.ContainsFunc(plan.addrs, isLocal) {
		return plan, nil
	}
	var err error
	if plan.upstream, err = p.upstream.Load().choose(dest); err != nil || plan.addrs != nil {
		return plan, err
	}
	plan.addrs, err = p.names.resolve(ctx, dest.Host, plan.upstream != nil)
	if slices.ContainsFunc(plan.addrs, isLocal) {
		plan.upstream = nil
	}
	return plan, err
}

// permitted removes the addresses that the gate refuses. An upstream proxy picks the address itself, so with one, a
// single refused address refuses the request.
func (plan dialPlan) permitted(gate Gate) (dialPlan, error) {
	var refusal error
	candidates := plan.addrs
	plan.addrs = make([]netip.Addr, 0, len(candidates))
	for _, addr := range candidates {
		if err := gate.Permit(plan.at(addr)); err == nil {
			plan.addrs = append(plan.addrs, addr)
		} else if refusal == nil {
			refusal = err
		}
	}
	if refusal != nil && (plan.upstream != nil || len(plan.addrs) == 0) {
		return dialPlan{}, refusal
	}
	return plan, nil
}

func (plan dialPlan) at(addr netip.Addr) Destination {
	dest := plan.dest
	dest.Addr = addr
	return dest
}

// isLocal reports whether dialling addr reaches this machine, as 0.0.0.0 and :: also do.
func isLocal(addr netip.Addr) bool { return addr.IsLoopback() || addr.IsUnspecified() }

// A resolver caches DNS lookups, so that the many requests of a page share one.
type resolver struct {
	lookup func(ctx context.Context, host string) ([]netip.Addr, error)

	mu    sync.Mutex
	cache map[lookupKey]*lookupResult
}

type lookupKey struct {
	host string
	// optional turns a failed lookup into an empty result.
	optional bool
}

type lookupResult struct {
	ready   chan struct{}
	expires time.Time
	addrs   []netip.Addr
	err     error
}

func systemLookup(ctx context.Context, host string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

func (r *resolver) resolve(ctx context.Context, host string, optional bool) ([]netip.Addr, error) {
	key := lookupKey{host, optional}
	r.mu.Lock()
	found := r.cache[key]
	if found == nil || time.Now().After(found.expires) {
		found = &lookupResult{ready: make(chan struct{}), expires: time.Now().Add(lookupTTL)}
		putBounded(&r.cache, key, found)
		go r.fill(key, found)
	}
	r.mu.Unlock()
	select {
	case <-found.ready:
		return found.addrs, found.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *resolver) fill(key lookupKey, found *lookupResult) {
	defer close(found.ready)
	timeout := lookupTimeout
	if key.optional {
		timeout = upstreamLookupTimeout
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	addrs, err := r.lookup(ctx, key.host)
	if err == nil && len(addrs) == 0 {
		err = &net.DNSError{Name: key.host, IsNotFound: true}
	}
	if err == nil {
		found.addrs = alternateFamilies(addrs)
	} else if !key.optional {
		found.err = err
		r.mu.Lock()
		delete(r.cache, key)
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
func putBounded[K comparable, V any](entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	if _, known := (*entries)[key]; !known && len(*entries) >= maxMapEntries {
		for other := range *entries {
			delete(*entries, other)
			break
		}
	}
	(*entries)[key] = value
}
