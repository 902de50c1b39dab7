package policy

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Purpose says why a host is to be reached.
type Purpose int

// The purposes.
const (
	Navigation  Purpose = iota // a tab or a popup goes there, at any hop
	ScriptFetch                // fetch, serverFetch or browserFetch
	Subresource                // a page loads it, or a proxy can't tell why
)

// HostRequest is what is known of one connection.
type HostRequest struct {
	Host string
	Port int
	// Addr is the address that will be dialled. Without it a name counts as public, so call Host once before the DNS
	// lookup, and again with each address.
	Addr    netip.Addr
	Purpose Purpose
	// PortNamed says that a script named this port on loopback.
	PortNamed bool
	// TabsOnLoopback says that all the space's tabs are on loopback.
	TabsOnLoopback bool
	// Scripted says that script-supplied code has changed a page of the space,
	// and Seen that the space had reached Host before that.
	Scripted, Seen bool
}

// Host decides whether a space or a script may reach a host. Every Ask about
// one host and port has the same Key, whatever its rule or Purpose.
func (p Policy) Host(r HostRequest) Decision {
	host, err := CanonicalHost(r.Host)
	if err != nil {
		return Never("%v", err)
	}
	r.Host, r.Addr = host, r.Addr.WithZone("").Unmap()
	if d := Strictest(p.decideForbidden(r), p.decideAllowlists(r)); !d.Allowed() {
		return d
	}
	zone := min(HostZone(r.Host), p.resolvedZone(r))
	aliases := p.aliases(r)
	found := p.Rules.Network.find("network",
		func(pattern Pattern) bool { return matchesAny(pattern, aliases, r.Port) },
		func(pattern Pattern) bool { return pattern.Match(r.Host, r.Port) })
	d := found.decide(r.key(), r.name())
	mode := p.mode()
	if mode.Mode == Full {
		return d
	}
	table := Strictest(p.decideLocal(r, zone, aliases, mode), p.decideCrossSite(r, mode))
	if found.listed() && table.Verdict == Ask {
		return d
	}
	return Strictest(d, table)
}

// name leaves out ports 80 and 443, so that one grant serves http and https.
func (r HostRequest) name() string {
	if r.Port == 80 || r.Port == 443 {
		return r.Host
	}
	return net.JoinHostPort(r.Host, strconv.Itoa(r.Port))
}

func (r HostRequest) key() string { return HostKey(r.name()) }

// HostKey returns the Key of an Ask about a canonical host, with its port unless that is 80 or 443.
func HostKey(name string) string { return "host:" + name }

// resolvedZone is the zone of the address dialled, unless network.hosts gave it or it is a fake IP.
func (p Policy) resolvedZone(r HostRequest) Zone {
	if mapped, _ := p.Rules.Mapped(r.Host); !r.Addr.IsValid() || r.Addr == mapped || p.Rules.isFakeIP(r.Host, r.Addr) {
		return Public
	}
	return ZoneOf(r.Addr)
}

// aliases returns the host and the other names of its address, so that a deny or ask entry applies under each name.
func (p Policy) aliases(r HostRequest) []string {
	aliases := []string{r.Host}
	addr, err := netip.ParseAddr(r.Host)
	if mapped, _ := p.Rules.Mapped(r.Host); err != nil && r.Addr != mapped {
		addr = r.Addr
	}
	if addr.IsValid() {
		for _, reached := range append(carried(addr), addr) {
			aliases = append(aliases, reached.String())
		}
	}
	thisMachine := []string{"localhost", "127.0.0.1", "::1", "0.0.0.0", "::"}
	if within(r.Host, "localhost") || slices.ContainsFunc(aliases, func(a string) bool { return slices.Contains(thisMachine, a) }) {
		aliases = append(aliases, thisMachine...)
	}
	return aliases
}

func matchesAny(pattern Pattern, hosts []string, port int) bool {
	return slices.ContainsFunc(hosts, func(host string) bool { return pattern.Match(host, port) })
}

func (p Policy) decideForbidden(r HostRequest) Decision {
	zone, hosts := HostZone(r.Host), []string{r.Host}
	mapped, _ := p.Rules.Mapped(r.Host)
	for _, addr := range []netip.Addr{r.Addr, mapped} {
		if addr.IsValid() {
			zone, hosts = min(zone, ZoneOf(addr)), append(hosts, addr.String())
		}
	}
	isEndpoint := func(pattern Pattern) bool { return matchesAny(pattern, hosts, r.Port) }
	switch {
	case zone == Forbidden:
		return Never("%s is a link-local, multicast or metadata address", r.name())
	case zone == Loopback && slices.Contains(p.OwnPorts, r.Port), slices.ContainsFunc(p.OwnHosts, isEndpoint):
		return Never("%s is the debugging, proxy or panel port", r.name())
	default:
		return allowed()
	}
}

func (p Policy) decideAllowlists(r HostRequest) Decision {
	for _, layer := range p.Only {
		if !slices.ContainsFunc(layer.Patterns, func(pattern Pattern) bool { return pattern.Match(r.Host, r.Port) }) {
			return Decision{
				Verdict: Deny,
				Rule:    layer.Label,
				Reason:  fmt.Sprintf("%s is not among the allowed hosts (%s)", r.name(), layer.hosts()),
				Change:  cmp.Or(layer.Change, "add it with --allow in a new space: a named space keeps its limit until it ends"),
			}
		}
	}
	return allowed()
}

// decideLocal applies the rules for loopback and private addresses.
func (p Policy) decideLocal(r HostRequest, zone Zone, aliases []string, mode modeInForce) Decision {
	// Whoever owns a public name can point it at this machine, so listing the
	// name opens a loopback port only if the entry gives that port.
	addressListed := func(s Setting[Pattern]) bool {
		return matchesAny(s.Value, aliases, r.Port) && (s.Value.port != 0 || HostZone(s.Value.host) != Public)
	}
	switch {
	case zone == Public, zone == Loopback && (r.PortNamed || r.TabsOnLoopback),
		slices.ContainsFunc(p.Rules.Network.Allow, addressListed):
		return allowed()
	case zone == Loopback:
		d := mode.decide(Deny, "", r.name()+" is a loopback port that the script didn't name, and the space has a tab that isn't on loopback")
		d.Change = fmt.Sprintf("add %q to network.allow in %s", net.JoinHostPort(r.Host, strconv.Itoa(r.Port)), ConfigFile)
		return d
	default:
		d := mode.decide(Ask, r.key(), r.name()+" is a private address, which needs approval")
		d.Change += fmt.Sprintf(", or add %q to network.allow in %s", r.name(), ConfigFile) + fakeIPAdvice(r)
		return d
	}
}

// decideCrossSite applies the rule that a run with a login needs approval to reach another site.
func (p Policy) decideCrossSite(r HostRequest, mode modeInForce) Decision {
	bound := p.bound()
	if len(bound) == 0 || slices.Contains(bound, Site(r.Host)) || r.Purpose == Subresource && (!r.Scripted || r.Seen) {
		return allowed()
	}
	for _, site := range p.Rules.sitesOf(bound) {
		if slices.ContainsFunc(site.Companions, func(s Setting[Pattern]) bool { return s.Value.Match(r.Host, r.Port) }) {
			return allowed()
		}
	}
	d := mode.decide(Ask, r.key(), fmt.Sprintf("reaching %s needs approval, as a login binds this run to %s", r.name(), strings.Join(bound, ", ")))
	d.Change += fmt.Sprintf(", or add it to companions under [sites.%q] in %s", bound[0], ConfigFile)
	return d
}
