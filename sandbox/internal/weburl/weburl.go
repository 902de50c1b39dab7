// Package weburl reads the site, origin and host out of a page's URL.
package weburl

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// IsWeb reports whether a URL is an http or https one.
func IsWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// Parse parses an http or https URL. For a blob: URL it returns the URL of the origin that made it.
func Parse(address string) (*url.URL, bool) {
	u, err := policy.ParseURL(strings.TrimPrefix(address, "blob:"))
	return u, err == nil && IsWeb(u)
}

// Site returns the site of a page's URL, or "" if the URL has none.
func Site(address string) string {
	u, ok := Parse(address)
	if !ok {
		return ""
	}
	return policy.Site(u.Hostname())
}

// OriginAndSite returns the origin and site of an http or https URL, and empty strings for any other URL.
func OriginAndSite(address string) (origin, site string) {
	u, ok := Parse(address)
	if !ok || strings.HasPrefix(address, "blob:") {
		return "", ""
	}
	return u.Scheme + "://" + u.Host, policy.Site(u.Hostname())
}

// CutToOrigin returns the origin of a canonical http or https URL without parsing it, and "" for any other URL.
func CutToOrigin(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "http" && scheme != "https" {
		return ""
	}
	host, _, _ := strings.Cut(rest, "/")
	return address[:len(scheme)+len("://")+len(host)]
}

// HostPort joins a host and a port. It leaves out ports 80 and 443, so that one name serves http and https.
func HostPort(host string, port int) string {
	if port == 80 || port == 443 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(port))
}

// Host returns the HostPort of a URL.
func Host(u *url.URL) string { return HostPort(u.Hostname(), policy.Port(u)) }

// ParseSite returns the site of a host or a URL that a user or a script wrote.
func ParseSite(given string) (string, error) {
	address := strings.TrimPrefix(strings.TrimSpace(given), ".")
	if host, err := policy.CanonicalHost(address); err == nil && !strings.Contains(host, "*") {
		return policy.Site(host), nil
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := policy.ParseURL(address)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Host, "*") {
		return "", wire.Errorf(wire.BadArgument, "%q is not a site", plain.Line(given, 100)).WithHint("Give its domain, as in example.com.")
	}
	return policy.Site(u.Hostname()), nil
}

// Zone says whether a page is on loopback. A greater zone is trusted less.
type Zone int

// The zones.
const (
	Blank Zone = iota
	Loopback
	Remote
)

// ZoneOf returns the zone of a page's URL. A URL that can't be parsed counts as Remote.
func ZoneOf(address string) Zone {
	u, err := url.Parse(strings.TrimPrefix(address, "blob:"))
	switch {
	case err != nil:
		return Remote
	case u.Scheme == "about":
		return Blank
	case u.Host != "" && policy.HostZone(u.Hostname()) == policy.Loopback:
		return Loopback
	}
	return Remote
}
