package policy

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/publicsuffix"
)

// ParseURL parses an absolute URL as a browser does, and makes its host canonical. Always pass on the result's String
// and never raw, which another parser might read differently.
func ParseURL(raw string) (*url.URL, error) {
	parsed, err := whatwg.Parse(strings.ToValidUTF8(raw, "\uFFFD"))
	if err != nil {
		return nil, fmt.Errorf("%.200q is not a valid absolute URL", raw)
	}
	u := &url.URL{Scheme: parsed.Scheme(), RawQuery: parsed.Query()}
	u.ForceQuery = u.RawQuery == "" && strings.HasSuffix(parsed.Href(true), "?")
	u.Fragment, u.RawFragment = unescaped(parsed.Fragment())
	if parsed.OpaquePath() {
		u.Opaque = parsed.Pathname()
		return u, nil
	}
	u.Path, u.RawPath = unescaped(parsed.Pathname())
	if parsed.Hostname() != "" {
		host, err := CanonicalHost(parsed.Hostname())
		if err != nil {
			return nil, err
		}
		u.Host = strings.TrimSuffix(net.JoinHostPort(host, parsed.Port()), ":")
	}
	user, _ := unescaped(parsed.Username())
	if password, _ := unescaped(parsed.Password()); password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	return u, nil
}

// unescaped returns a part of a URL both decoded and in an encoding that net/url keeps. Given any other encoding,
// net/url would encode the part again and turn %2F into a slash.
func unescaped(part string) (plain, encoded string) {
	var out strings.Builder
	for i := range len(part) {
		c := part[i]
		if isAlphanumeric(c) || strings.IndexByte("-._~!$&'()*+,;=:@[]/?", c) >= 0 || isEscape(part[i:]) {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return percentDecode(part), out.String()
}

// percentDecode decodes the valid escapes, and leaves any other % alone.
func percentDecode(s string) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if isEscape(s[i:]) {
			c = byte(hexValue(s[i+1])<<4 | hexValue(s[i+2]))
			i += 2
		}
		out = append(out, c)
	}
	return string(out)
}

func isEscape(s string) bool {
	return len(s) >= 3 && s[0] == '%' && hexValue(s[1]) >= 0 && hexValue(s[2]) >= 0
}

func hexValue(c byte) int {
	if 'A' <= c && c <= 'F' {
		c += 'a' - 'A'
	}
	return strings.IndexByte("0123456789abcdef", c)
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// Port returns the port that a URL reaches, or 0 if it reaches none.
func Port(u *url.URL) int {
	if port, err := strconv.Atoi(u.Port()); err == nil {
		return port
	}
	switch u.Scheme {
	case "http", "ws":
		return 80
	case "https", "wss":
		return 443
	default:
		return 0
	}
}

// CanonicalHost returns the one spelling of a host: a name in lower-case ASCII
// with no final dot, a dotted IPv4 address, or an IPv6 address without brackets.
func CanonicalHost(host string) (string, error) {
	invalid := func() (string, error) { return "", fmt.Errorf("%.200q is not a valid host", host) }
	if strings.ContainsAny(host, "/\\?#@ \t\r\n") {
		return invalid()
	}
	bracketed := strings.ToValidUTF8(host, "\uFFFD")
	if strings.Contains(host, ":") && (host[0] != '[' || host[len(host)-1] != ']') {
		bracketed = "[" + bracketed + "]"
	}
	parsed, err := whatwg.Parse("http://" + bracketed + "/")
	if err != nil {
		return invalid()
	}
	name := strings.TrimSuffix(parsed.Hostname(), ".")
	if addr, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return addr.Unmap().String(), nil
	}
	if slices.Contains(strings.Split(name, "."), "") || strings.ContainsFunc(name, isOddInName) {
		return invalid()
	}
	return name, nil
}

// isOddInName reports a character that URLs allow in a host but DNS doesn't.
func isOddInName(r rune) bool {
	return r > 'z' || !isAlphanumeric(byte(r)) && r != '-' && r != '_' && r != '.'
}

// Site returns the registrable domain of a canonical host. An address, or a
// name that has none, is its own site.
func Site(host string) string {
	if isAddress(host) {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// within reports whether host is domain or one of its subdomains.
func within(host, domain string) bool {
	rest, ok := strings.CutSuffix(host, domain)
	return ok && (rest == "" || strings.HasSuffix(rest, "."))
}

// Scheme decides whether a space may open a URL with this scheme. The caller must serve file: from a private origin,
// and treat data: as the script's code.
func Scheme(u *url.URL) Decision {
	switch u.Scheme {
	case "http", "https", "ws", "wss", "file", "data", "blob":
		return allowed()
	case "about":
		if u.Opaque == "blank" || u.Opaque == "srcdoc" {
			return allowed()
		}
	}
	return Never("%.40s: URLs can't be opened", u.Scheme)
}

// Origin returns the origin of a page's URL, or its scheme if it has none.
func Origin(address string) string {
	u, err := ParseURL(strings.TrimPrefix(address, "blob:"))
	switch {
	case err != nil:
		return ""
	case u.Host == "":
		return u.Scheme + ":"
	}
	return u.Scheme + "://" + u.Host
}
