package policy

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Pattern matches hosts. "a.com" covers its subdomains, "*.a.com" only those,
// and "a.com:8443" one port. The zero value matches none.
type Pattern struct {
	host      string
	belowOnly bool
	exact     bool
	port      int
}

// ParsePattern parses a pattern. Its error says what to write instead.
func ParsePattern(text string) (Pattern, error) {
	rest := strings.TrimSpace(text)
	if strings.Contains(rest, "/") {
		if u, err := ParseURL(rest); err == nil && u.Host != "" {
			return Pattern{}, fmt.Errorf("%q is a URL, not a host: write %q", text, u.Host)
		}
		return Pattern{}, fmt.Errorf("%q is not a host: a pattern has no scheme, path or address range", text)
	}
	var pattern Pattern
	rest, pattern.belowOnly = strings.CutPrefix(rest, "*.")
	if host, port, err := net.SplitHostPort(rest); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return Pattern{}, fmt.Errorf("%q has no valid port: write a number from 1 to 65535, or none for every port", text)
		}
		rest, pattern.port = host, int(number)
	}
	host, err := CanonicalHost(rest)
	if err != nil || pattern.belowOnly && isAddress(host) {
		return Pattern{}, fmt.Errorf(`%q is not a host pattern: write one like "a.com", "*.a.com" or "a.com:8443"`, text)
	}
	pattern.host = host
	return pattern, nil
}

// ParseHostList parses the patterns of one layer.
func ParseHostList(label string, patterns []string) (HostList, error) {
	list := HostList{Label: label}
	for _, text := range patterns {
		pattern, err := ParsePattern(text)
		if err != nil {
			return HostList{}, err
		}
		list.Patterns = append(list.Patterns, pattern)
	}
	return list, nil
}

// Match reports whether the pattern covers a canonical host and a port.
func (p Pattern) Match(host string, port int) bool {
	if p.host == "" || p.port != 0 && p.port != port {
		return false
	}
	return within(host, p.host) && (!p.belowOnly || host != p.host) && (!p.exact || host == p.host)
}

// Host returns the canonical host, without wildcard or port.
func (p Pattern) Host() string { return p.host }

// String returns the canonical spelling, which ParsePattern reads back.
func (p Pattern) String() string {
	text := p.host
	if p.port != 0 {
		text = net.JoinHostPort(p.host, strconv.Itoa(p.port))
	}
	if p.belowOnly {
		return "*." + text
	}
	return text
}

// MarshalText returns String.
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText is ParsePattern.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePattern(string(text))
	return err
}

func (l HostList) hosts() string {
	texts := make([]string, len(l.Patterns))
	for i, pattern := range l.Patterns {
		texts[i] = pattern.String()
	}
	return strings.Join(texts, ", ")
}
