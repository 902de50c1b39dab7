package sandbox

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/policy"
)

// spaceNetwork is what the address rules need to know of a space.
type spaceNetwork struct {
	// namedPorts are the loopback ports that scripts have named.
	namedPorts map[int]bool
	// fileOrigins holds its private origins, by host.
	fileOrigins map[string]fileOrigin
	// authenticated says that its context has the proxy's credentials.
	authenticated bool
	sockets       map[network.RequestID]*secureSocket
}

func newSpaceNetwork() spaceNetwork {
	return spaceNetwork{namedPorts: map[int]bool{}, fileOrigins: map[string]fileOrigin{}, sockets: map[network.RequestID]*secureSocket{}}
}

// zone is where a tab is, as far as the loopback rule cares.
type zone int

const (
	zoneNone zone = iota
	zoneLoopback
	zoneRemote
)

func zoneOf(address string) zone {
	u, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	switch {
	case err != nil:
		return zoneRemote
	case u.Scheme == "about":
		return zoneNone
	case u.Host != "" && policy.HostZone(u.Hostname()) == policy.Loopback:
		return zoneLoopback
	}
	return zoneRemote
}

// tabsOnLoopbackLocked counts a tab as elsewhere from the first hop that leaves
// loopback, so that no public page can redirect to a port of its choice.
func (sp *space) tabsOnLoopbackLocked() bool {
	farthest := zoneNone
	for _, t := range sp.tabs {
		farthest = max(farthest, t.zone, t.pendingZone)
	}
	return farthest == zoneLoopback
}

func (sp *space) decideHostLocked(to egress.Destination, purpose policy.Purpose) policy.Decision {
	if sp.isFileOriginLocked(to.Host, to.Port) {
		return policy.Strictest()
	}
	return sp.waiveAskLocked(sp.sandbox.withOwnPortsLocked(sp.policy).Host(policy.HostRequest{
		Host: to.Host, Port: to.Port, Addr: to.Addr, Purpose: purpose,
		PortNamed: sp.network.namedPorts[to.Port], TabsOnLoopback: sp.tabsOnLoopbackLocked(),
		Scripted: sp.logins.scripted, Seen: sp.logins.hostsBeforeScript[to.Host],
	}))
}

func (s *Sandbox) withOwnPortsLocked(p policy.Policy) policy.Policy {
	p.OwnPorts = []int{s.proxy.Port()}
	if s.panelPort != 0 {
		p.OwnPorts = append(p.OwnPorts, s.panelPort)
	}
	if s.fileServer != nil {
		p.OwnPorts = append(p.OwnPorts, s.fileServer.port)
	}
	return s.withDebuggingPortsLocked(p)
}

// pageGate judges, for the proxy, every request of a space's pages.
type pageGate struct{ space *space }

func (g pageGate) Alias(host string) (netip.Addr, bool) {
	defer g.space.sandbox.lock()()
	return g.space.policy.Rules.Mapped(host)
}

func (g pageGate) Permit(to egress.Destination) error {
	sp := g.space
	defer sp.sandbox.lock()()
	sp.logins.noteHostLocked(to.Host)
	decision := policy.Strictest(sp.toolScopeLocked().decideDialLocked(to.Host, to.Port), sp.decideHostLocked(to, policy.Subresource))
	if sp.grantedLocked(decision) {
		decision = policy.Strictest()
	}
	// Only here does a navigation learn that its name leads to a private address.
	if t := sp.tabNavigatingToLocked(hostAndPort(to.Host, to.Port)); t != nil && decision.Verdict == policy.Ask {
		if refusal := t.admitLocked(decision, t.admission.address); refusal != nil {
			return refusal
		}
		decision = policy.Strictest()
	}
	if u, err := policy.ParseURL(to.URL); err == nil && decision.Allowed() {
		decision = sp.decideMethodLocked(to.Method, u)
	}
	if !decision.Allowed() {
		sp.blockedLocked(hostAndPort(to.Host, to.Port), decision)
	}
	return decision.Err()
}

func (sp *space) tabNavigatingToLocked(host string) *tab {
	for _, t := range sp.tabs {
		if t.admission.goal == host && t.main.navigation.pending != "" {
			return t
		}
	}
	return nil
}

func hostAndPort(host string, port int) string {
	if port == 80 || port == 443 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(port))
}

// scriptGate judges where a script itself wants to go.
type scriptGate struct {
	// ctx is that of the helper call, which the proxy's Gate has no way to pass.
	ctx     context.Context
	run     *Run
	purpose policy.Purpose
	// dials says that what it permits is then sent.
	dials bool
	// address is shown with an ask.
	address string
}

func (g scriptGate) Alias(host string) (netip.Addr, bool) { return g.run.config.Rules.Mapped(host) }

func (g scriptGate) Permit(to egress.Destination) error {
	r := g.run
	unlock := r.lock()
	sp := r.leasedSpaceLocked()
	request := policy.HostRequest{Host: to.Host, Port: to.Port, Addr: to.Addr, Purpose: g.purpose, PortNamed: r.namedPorts[to.Port]}
	if sp != nil {
		request.TabsOnLoopback = sp.tabsOnLoopbackLocked()
	}
	p := r.sandbox.withOwnPortsLocked(r.policyInLocked(sp))
	ownFile := sp != nil && sp.isFileOriginLocked(to.Host, to.Port)
	layered := r.toolScope.decideHostLocked(to.Host, to.Port)
	r.noteReachedLocked(to.URL)
	unlock()
	if ownFile && layered.Allowed() {
		return nil
	}
	decision := policy.Strictest(layered, p.Host(request))
	if decision.Allowed() {
		return nil
	}
	address := cmp.Or(to.URL, g.address)
	err := r.DecideOn(g.ctx, decision, Subject{Origin: policy.Origin(address), URL: address})
	if err == nil && g.dials {
		defer r.lock()()
		r.sandbox.spendLocked(traceOf(g.ctx), decision.Key)
	}
	return err
}

// checkURL parses and judges a URL that the script gave. The proxy judges its
// host again, by the address that it dials.
func (r *Run) checkURL(ctx context.Context, address string, purpose policy.Purpose) (*url.URL, error) {
	u, err := policy.ParseURL(address)
	if err != nil {
		return nil, wire.Errorf(wire.BadArgument, "%q is not a URL", plain.Line(address, 100)).WithHint("Give it whole, as in https://example.com/page.")
	}
	web := u.Scheme == "http" || u.Scheme == "https"
	decision := policy.Strictest(policy.Scheme(u), r.decideSecretInURL(ctx, u))
	if decision.Allowed() && !web && (purpose != policy.Navigation || u.Scheme == "file") {
		decision = policy.Never("a %s: URL can't be used here; readFile reads a file, and openOrReuseTab shows one", u.Scheme)
	}
	if err := r.Decide(ctx, decision); err != nil || !web {
		return u, err
	}
	port := policy.Port(u)
	named := policy.HostZone(u.Hostname()) == policy.Loopback
	unlock := r.lock()
	r.namedPorts[port] = r.namedPorts[port] || named
	unlock()
	if err := (scriptGate{ctx: ctx, run: r, purpose: purpose, address: u.String()}).Permit(egress.Destination{Host: u.Hostname(), Port: port}); err != nil {
		return nil, err
	}
	defer r.lock()()
	if sp := r.leasedSpaceLocked(); sp != nil && named {
		sp.network.namedPorts[port] = true
	}
	return u, nil
}

// explainFailureLocked names the cause of a failed navigation. Of a failure at the
// proxy, the browser knows only that there was one.
func (sp *space) explainFailureLocked(address, browserError string) *wire.Error {
	const recent = 30 * time.Second
	atProxy := slices.ContainsFunc([]string{"TUNNEL", "PROXY", "MULTIPLE_CONTENT_LENGTH"}, func(sign string) bool {
		return strings.Contains(browserError, sign)
	})
	if u, err := policy.ParseURL(address); err == nil && sp.route != nil && (atProxy || browserError == "") {
		cause := sp.route.Failure(u.Hostname(), policy.Port(u), time.Now().Add(-recent))
		if refusal, ok := errors.AsType[*wire.Error](cause); ok {
			return refusal
		}
		if unreachable, ok := errors.AsType[*egress.Error](cause); ok {
			return navigationFailed(address, unreachable.Cause).WithHint("Check the address, and that its server is running.")
		}
	}
	failure := navigationFailed(sp.shownURLLocked(address), strings.TrimPrefix(browserError, "net::"))
	switch {
	case browserError == "":
		return navigationFailed(sp.shownURLLocked(address), "the browser shows its error page")
	case strings.Contains(browserError, "ERR_ABORTED"):
		return failure.WithHint("The server sent no page, or another navigation took its place.")
	case strings.Contains(browserError, "ERR_CERT"):
		return failure.WithHint("The browser doesn't trust the site's certificate, and a script can't overrule that.")
	case strings.Contains(browserError, "ERR_SSL_PROTOCOL"):
		return failure.WithHint("Does the server speak http:// rather than https://?")
	}
	return failure
}
