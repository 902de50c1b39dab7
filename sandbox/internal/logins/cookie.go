package logins

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"run-browser/sandbox/policy"
)

// These are browsers' size limits for a cookie's name and value together, and for its path.
const (
	maxCookie = 4096
	maxPath   = 1024
)

// A Cookie has every attribute that CDP can set.
type Cookie struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Domain starts with a dot unless the cookie is host-only.
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in seconds since 1970, and zero for a session cookie.
	Expires      float64   `json:"expires,omitzero"`
	HTTPOnly     bool      `json:"httpOnly,omitzero"`
	Secure       bool      `json:"secure,omitzero"`
	SameSite     string    `json:"sameSite,omitzero"`
	Priority     string    `json:"priority,omitzero"`
	SourceScheme string    `json:"sourceScheme,omitzero"`
	SourcePort   int64     `json:"sourcePort,omitzero"`
	Partition    Partition `json:"partition,omitzero"`
}

// A Partition is zero for a cookie that isn't partitioned.
type Partition struct {
	TopLevelSite      string `json:"topLevelSite"`
	CrossSiteAncestor bool   `json:"crossSiteAncestor,omitzero"`
}

// identity contains the fields that must match for one cookie to replace another.
type identity struct {
	name, domain, path string
	partition          Partition
}

func (c Cookie) identity() identity { return identity{c.Name, c.Domain, c.Path, c.Partition} }

// String leaves the value out, so that a cookie can't be logged by accident.
func (c Cookie) String() string { return c.Name + " for " + c.Domain + c.Path }

// Site returns the site that the cookie is sent to, whatever its partition.
func (c Cookie) Site() string {
	return policy.Site(strings.Trim(c.Domain, ".[]"))
}

func (c Cookie) expiredAt(now time.Time) bool {
	return c.Expires != 0 && c.Expires <= float64(now.Unix())
}

// FromCDP converts a browser's cookies. It leaves out those of an opaque
// partition, which can't be set again.
func FromCDP(cookies []*network.Cookie) []Cookie {
	converted := make([]Cookie, 0, len(cookies))
	for _, c := range cookies {
		if c.PartitionKeyOpaque {
			continue
		}
		cookie := Cookie{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path,
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: string(c.SameSite), Priority: string(c.Priority),
			SourceScheme: string(c.SourceScheme), SourcePort: max(c.SourcePort, 0),
		}
		if !c.Session && c.Expires > 0 {
			cookie.Expires = c.Expires
		}
		if key := c.PartitionKey; key != nil {
			cookie.Partition = Partition{key.TopLevelSite, key.HasCrossSiteAncestor}
		}
		converted = append(converted, cookie)
	}
	return converted
}

// ToCDP converts cookies for Storage.setCookies, which treats a domain without a leading dot as host-only.
func ToCDP(cookies []Cookie) []*network.CookieParam {
	params := make([]*network.CookieParam, len(cookies))
	for i, c := range cookies {
		param := &network.CookieParam{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path,
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, Expires: cdp.TimeSinceEpoch(c.Expires),
			SameSite: network.CookieSameSite(c.SameSite), Priority: network.CookiePriority(c.Priority),
		}
		// http://localhost may set a Secure cookie, but CDP refuses that pairing.
		if !c.Secure || c.SourceScheme != string(network.CookieSourceSchemeNonSecure) {
			param.SourceScheme, param.SourcePort = network.CookieSourceScheme(c.SourceScheme), c.SourcePort
		}
		if c.Partition != (Partition{}) {
			param.PartitionKey = &network.CookiePartitionKey{
				TopLevelSite: c.Partition.TopLevelSite, HasCrossSiteAncestor: c.Partition.CrossSiteAncestor,
			}
		}
		params[i] = param
	}
	return params
}

// settable normalizes an imported cookie as a browser would have stored it, or returns an error. One cookie that the
// browser refuses would fail a whole Storage.setCookies.
func (c Cookie) settable() (Cookie, error) {
	host, subdomains, err := parseDomain(c.Domain)
	if err != nil {
		return c, err
	}
	c.Name, c.Value = strings.Trim(c.Name, " \t"), strings.Trim(c.Value, " \t")
	c.Path = cmp.Or(strings.TrimSpace(c.Path), "/")
	switch {
	case c.Name == "" && c.Value == "":
		return c, errors.New("the cookie has neither a name nor a value")
	case c.Name == "" && (strings.Contains(c.Value, "=") || strings.HasPrefix(c.Value, "__")):
		return c, errors.New("the cookie has no name, and its value could be mistaken for one")
	case !isCookieText(c.Name) || strings.Contains(c.Name, "="):
		return c, errors.New("the name contains a character that cookies don't allow")
	case !isCookieText(c.Value):
		return c, errors.New("the value contains a semicolon, a control character or bytes that aren't UTF-8")
	case len(c.Name)+len(c.Value) > maxCookie:
		return c, fmt.Errorf("the cookie is over the %d bytes that a browser keeps", maxCookie)
	case !strings.HasPrefix(c.Path, "/") || !isCookieText(c.Path) || len(c.Path) > maxPath:
		return c, errors.New("the path is not a valid one, such as / or /app")
	}
	prefixed := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(c.Name), prefix) }
	if prefixed("__host-") {
		subdomains, c.Path = false, "/"
	}
	c.HTTPOnly = c.HTTPOnly || prefixed("__http-") || prefixed("__host-http-")
	c.Secure = c.Secure || prefixed("__host-") || prefixed("__secure-") || prefixed("__http-") || c.Partition != Partition{}
	if c.SameSite == string(network.CookieSameSiteNone) && !c.Secure {
		// Firefox and Playwright write None for a cookie that set no SameSite.
		c.SameSite = ""
	}
	if c.Domain = host; subdomains {
		c.Domain = "." + host
	}
	return c, nil
}

func isCookieText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == 0x7f || r == ';' })
}
