package policy

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// usualFakeIP is the default range of Clash, Surge and sing-box.
const usualFakeIP = "198.18.0.0/15"

// isFakeIP reports whether addr is a placeholder that a proxy's DNS gave for a
// public name. Such a proxy gives one for local names too, which stay private.
func (r *Rules) isFakeIP(host string, addr netip.Addr) bool {
	inRange := slices.ContainsFunc(r.FakeIP, func(s Setting[netip.Prefix]) bool { return s.Value.Contains(addr) })
	return inRange && ZoneOf(addr) == Private && isPublicName(host)
}

// isPublicName reports whether a canonical host is a name under a top-level domain of the public DNS.
func isPublicName(host string) bool {
	dot := strings.LastIndexByte(host, '.')
	if dot < 0 || isAddress(host) || within(host, "arpa") {
		return false
	}
	// Some top-level domains, such as za, are listed only with their second level.
	_, listed := publicsuffix.PublicSuffix(host)
	_, topListed := publicsuffix.PublicSuffix(host[dot+1:])
	return listed || topListed
}

// fakeIPAdvice extends the advice about a private address, if that looks like a fake IP.
func fakeIPAdvice(r HostRequest) string {
	if !netip.MustParsePrefix(usualFakeIP).Contains(r.Addr) || !isPublicName(r.Host) {
		return ""
	}
	return `; behind a fake-IP proxy such as Clash, set network.fake_ip = ["` + usualFakeIP + `"] instead`
}
