package sandbox

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/files"
	"run-browser/sandbox/internal/sockets"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// spaceNetwork is what the network rules need to know about a space.
type spaceNetwork struct {
	// namedPorts are the loopback ports that scripts or the user have named.
	namedPorts map[int]bool
	// fileOrigins has the origins that serve local files to the space, by host.
	fileOrigins files.Origins
	// authenticated is set once the space's browser context has the proxy's credentials.
	authenticated bool
	sockets       sockets.Tracker
	// refused holds the hosts and rules of the refused requests that have an audit entry in this run.
	refused map[string]bool
	// audited limits the other audit entries that pages cause in this run.
	audited audit.Budget
}

func newSpaceNetwork() spaceNetwork {
	return spaceNetwork{namedPorts: map[int]bool{}, fileOrigins: files.Origins{}}
}

// tabsOnLoopbackLocked reports whether every tab is on loopback. A tab counts as remote from the first hop that leaves
// loopback, so that a public page can't redirect to a loopback port of its choice.
func (sp *space) tabsOnLoopbackLocked() bool {
	farthest := weburl.Blank
	for _, t := range sp.tabs {
		farthest = max(farthest, t.zone, t.pendingZone)
	}
	return farthest == weburl.Loopback
}

func (sp *space) decideHostLocked(to egress.Destination, purpose policy.Purpose) policy.Decision {
	if sp.isFileOriginLocked(to.Host, to.Port) {
		return allow
	}
	return sp.waiveAskLocked(sp.sandbox.withOwnPortsLocked(sp.policy).Host(policy.HostRequest{
		Host: to.Host, Port: to.Port, Addr: to.Addr, Purpose: purpose,
		PortNamed: sp.network.namedPorts[to.Port], TabsOnLoopback: sp.tabsOnLoopbackLocked(),
		Scripted: sp.logins.Scripted(), Seen: sp.logins.ReachedWithoutScript(to.Host),
	}))
}

// waiveAskLocked allows what would need approval, if the user is working in the space themselves.
func (sp *space) waiveAskLocked(decision policy.Decision) policy.Decision {
	if decision.Verdict == policy.Ask && sp.userPresentLocked() {
		return allow
	}
	return decision
}

// decideMethodLocked decides on a request's HTTP method. Read-only mode limits the agent, so it does not stop the user
// from signing in.
func (sp *space) decideMethodLocked(method string, u *url.URL) policy.Decision {
	if sp.userPresentLocked() {
		return allow
	}
	return sp.policy.Request(method, u)
}

func (s *Sandbox) withOwnPortsLocked(p policy.Policy) policy.Policy {
	p.OwnPorts = []int{s.proxy.Port()}
	if s.panelPort != 0 {
		p.OwnPorts = append(p.OwnPorts, s.panelPort)
	}
	if s.fileServer.Port() != 0 {
		p.OwnPorts = append(p.OwnPorts, s.fileServer.Port())
	}
	return s.withDebuggingPortsLocked(p)
}

// pageGate is asked by the proxy about every connection and plain request of a space's pages.
type pageGate struct{ space *space }

func (g pageGate) Alias(host string) (netip.Addr, bool) {
	defer g.space.sandbox.lock()()
	return g.space.policy.Rules.Mapped(host)
}

func (g pageGate) Permit(to egress.Destination) error {
	sp, host := g.space, weburl.HostPort(to.Host, to.Port)
	defer sp.sandbox.lock()()
	sp.logins.NoteHost(to.Host)
	decision := policy.Strictest(sp.toolScopeLocked().DecideDial(to.Host, to.Port), sp.certificates.DecideDial(to), sp.decideHostLocked(to, policy.Subresource))
	var refusal *wire.Error
	if t := sp.tabNavigatingToLocked(host); t != nil && decision.Verdict == policy.Ask && !sp.grantCoversLocked(decision) {
		// A navigation learns only here that its host resolves to a private address.
		refusal = t.checkNavigationLocked(decision, host, t.grants.URL)
	} else {
		refusal = sp.checkSubresourceLocked(decision, host)
	}
	// The proxy sees the URL and method only of a request that is not encrypted.
	if u, err := policy.ParseURL(to.URL); err == nil && refusal == nil {
		refusal = sp.checkSubresourceLocked(sp.decideMethodLocked(to.Method, u), host)
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

func (sp *space) tabNavigatingToLocked(host string) *tab {
	for _, t := range sp.tabs {
		if t.grants.Host == host && t.main.navigation.Pending != "" {
			return t
		}
	}
	return nil
}

// scriptGate checks a destination that the script itself has asked for.
type scriptGate struct {
	// ctx is the helper call's context, which egress.Gate has no parameter for.
	ctx     context.Context
	run     *Run
	purpose policy.Purpose
	// dials is set if an allowed request is then sent, which spends the grant that allowed it.
	dials bool
	// address is shown in an approval request.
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
	layered := r.toolScope.DecideHost(to.Host, to.Port)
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
		r.sandbox.approvals.Spend(traceOf(g.ctx).grantHolder(), decision.Key)
	}
	return err
}

// checkURL parses and checks a URL that the script gave. The proxy checks its host again, by the address that it dials.
func (r *Run) checkURL(ctx context.Context, address string, purpose policy.Purpose) (*url.URL, error) {
	u, err := policy.ParseURL(address)
	if err != nil {
		return nil, wire.Errorf(wire.BadArgument, "%q is not a URL", plain.Line(address, 100)).WithHint("Use an absolute URL, such as https://example.com/page.")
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
