package policy

import (
	"net/netip"
	"slices"
	"sync"
)

// Zone is the part of the network that an address lies in.
type Zone int

// The zones, from the most restricted to the least.
const (
	Forbidden Zone = iota // link-local, metadata, multicast
	Loopback
	Private
	Public
)

type addressRange struct {
	netip.Prefix
	zone Zone
}

// specialRanges lists the ranges that netip doesn't classify. The first match counts.
var specialRanges = sync.OnceValue(func() []addressRange {
	var ranges []addressRange
	add := func(zone Zone, prefixes ...string) {
		for _, prefix := range prefixes {
			ranges = append(ranges, addressRange{netip.MustParsePrefix(prefix), zone})
		}
	}
	add(Forbidden,
		"100.100.100.200/32",     // Alibaba Cloud
		"168.63.129.16/32",       // Azure
		"192.0.0.192/32",         // Oracle Cloud Classic
		"fd00:ec2::/32",          // AWS
		"fd20:ce::254/128",       // Google Cloud
		"fd00:c1::a9fe:a9fe/128", // Oracle Cloud
		"fd00:a9fe:a9fe::1/128",  // Akamai
		"fd00:42::42/128",        // Scaleway
		"255.255.255.255/32",
	)
	add(Private,
		"0.0.0.0/8", "240.0.0.0/4", "192.0.0.0/24", // reserved
		"100.64.0.0/10",                // carrier-grade NAT
		"198.18.0.0/15", "2001:2::/48", // benchmarking
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
	)
	return ranges
})

// ZoneOf returns the zone of an address. An IPv6 address that carries an IPv4
// address is at least as guarded as that one. 0.0.0.0 and :: reach this
// machine, so they are Loopback.
func ZoneOf(addr netip.Addr) Zone {
	addr = addr.WithZone("").Unmap()
	switch {
	case !addr.IsValid(), addr.IsLinkLocalUnicast(), addr.IsMulticast():
		return Forbidden
	case addr.IsLoopback(), addr.IsUnspecified():
		return Loopback
	}
	for _, special := range specialRanges() {
		if special.Contains(addr) {
			return special.zone
		}
	}
	zone := Public
	// Only 2000::/3 is global; the NAT64 prefix stands for all of IPv4.
	if addr.IsPrivate() || addr.Is6() && addr.As16()[0]>>5 != 1 && !hasPrefix(addr, nat64Prefix) {
		zone = Private
	}
	for _, inner := range carried(addr) {
		zone = min(zone, ZoneOf(inner))
	}
	if zone == Loopback { // a gateway's loopback, not ours
		return Forbidden
	}
	return zone
}

// The leading bytes of IPv6 addresses that carry an IPv4 address.
const (
	compatiblePrefix = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	translatedPrefix = "\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff\x00\x00"
	nat64Prefix      = "\x00\x64\xff\x9b\x00\x00\x00\x00\x00\x00\x00\x00"
	localNAT64Prefix = "\x00\x64\xff\x9b\x00\x01"
	sixToFourPrefix  = "\x20\x02"
	teredoPrefix     = "\x20\x01\x00\x00"
)

func hasPrefix(addr netip.Addr, prefix string) bool {
	b := addr.As16()
	return addr.Is6() && string(b[:len(prefix)]) == prefix
}

// carried returns the IPv4 addresses inside an IPv6 address.
func carried(addr netip.Addr) []netip.Addr {
	b := addr.As16()
	at := func(i int) netip.Addr { return netip.AddrFrom4([4]byte(b[i:])) }
	switch {
	case addr.IsLoopback(), addr.IsUnspecified():
		return nil
	case hasPrefix(addr, compatiblePrefix), hasPrefix(addr, translatedPrefix),
		hasPrefix(addr, nat64Prefix), hasPrefix(addr, localNAT64Prefix):
		return []netip.Addr{at(12)}
	case hasPrefix(addr, sixToFourPrefix):
		return []netip.Addr{at(2)}
	case hasPrefix(addr, teredoPrefix): // the server, and the client inverted
		return []netip.Addr{at(4), netip.AddrFrom4([4]byte{^b[12], ^b[13], ^b[14], ^b[15]})}
	default:
		return nil
	}
}

var metadataNames = []string{
	"metadata", "metadata.google.internal", "metadata.goog", "metadata.tencentyun.com",
	"instance-data", "instance-data.ec2.internal", "metadata.platformequinix.com", "metadata.packet.net",
	"api.metadata.cloud.ibm.com",
}

// HostZone returns the zone of a canonical host without a DNS lookup. Every name is Public, except those of localhost
// and the metadata services.
func HostZone(host string) Zone {
	if addr, err := netip.ParseAddr(host); err == nil {
		return ZoneOf(addr)
	}
	switch {
	case within(host, "localhost"):
		return Loopback
	case slices.Contains(metadataNames, host):
		return Forbidden
	default:
		return Public
	}
}
