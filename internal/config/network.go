package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"run-browser/sandbox/policy"
)

// Proxy is the upstream proxy that the [network] section names.
type Proxy struct {
	// URL is nil if there is none. It may contain a password.
	URL *url.URL
	// Bypass lists the host patterns and address ranges that are reached directly.
	Bypass []policy.Setting[string]
}

// parseProxy never quotes the text, which may contain a password.
func parseProxy(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case text == "":
		return nil, nil
	case err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5"}, u.Scheme):
		return nil, errors.New(`write a URL such as "http://proxy.example:3128", with the scheme http, https or socks5, and percent-encode its password`)
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		return nil, errors.New("a proxy's URL has no path; PAC files are not read, so name the proxy that yours returns")
	}
	return u, nil
}

// parseBypass returns a host pattern or a CIDR range, which both Go and Chromium can read.
func parseBypass(text string) (string, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Masked().String(), nil
	}
	// NO_PROXY lists write the subdomains of a.com as ".a.com".
	if strings.HasPrefix(text, ".") {
		text = "*" + text
	}
	pattern, err := policy.ParsePattern(text)
	if addr, err := netip.ParseAddr(pattern.String()); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()).String(), nil
	}
	return pattern.String(), err
}

// parseFakeIP refuses the ranges of local networks, because any public name could then point into them.
func parseFakeIP(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil {
		return prefix, fmt.Errorf(`%q is not an address range: write one like "198.18.0.0/15"`, text)
	}
	for _, local := range []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "127.0.0.0/8", "::1/128"} {
		if prefix.Overlaps(netip.MustParsePrefix(local)) {
			return prefix, fmt.Errorf("%s overlaps %s, where real hosts are: give only the range that your proxy hands out", prefix, local)
		}
	}
	return prefix.Masked(), nil
}
