package savedstate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

const (
	maxCookies     = 200
	maxCookieBytes = 4096
)

// givenCookie is a cookie in the form of Playwright's addCookies.
type givenCookie struct {
	Name, URL, Domain, Path, SameSite string
	Value                             *string
	Expires                           float64
	HTTPOnly                          bool
	Secure                            *bool
}

// ParseCookies reads a script's cookies, and returns a URL that each would be sent to. Its errors never quote a value.
func ParseCookies(list []json.RawMessage) (cookies []logins.Cookie, urls []string, err error) {
	if len(list) > maxCookies {
		return nil, nil, wire.Errorf(wire.Limit, "setCookies takes at most %d cookies", maxCookies)
	}
	for i, raw := range list {
		cookie, address, err := parseCookie(raw)
		if err != nil {
			return nil, nil, wire.Errorf(wire.BadArgument, "setCookies: cookie %d: %.200v", i+1, err).
				WithHint("A cookie is { name, value, url or domain, path?, expires?, httpOnly?, secure?, sameSite? }.")
		}
		cookies, urls = append(cookies, cookie), append(urls, address)
	}
	return cookies, urls, nil
}

func parseCookie(raw json.RawMessage) (cookie logins.Cookie, address string, err error) {
	var given givenCookie
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&given); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return cookie, "", errors.New(strings.ToLower(wrong.Field) + " has the wrong type")
		}
		return cookie, "", errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	u, err := policy.ParseURL(cmp.Or(given.URL, "https://"+strings.TrimPrefix(given.Domain, ".")))
	switch {
	case (given.URL == "") == (given.Domain == ""):
		return cookie, "", errors.New("it needs either url or domain")
	case err != nil || !weburl.IsWeb(u) || given.Domain != "" && (u.Port() != "" || strings.Contains(given.Domain, "/")):
		return cookie, "", errors.New("url must be a whole http or https URL, and domain a host without a port")
	case given.Name == "" || given.Value == nil:
		return cookie, "", errors.New("it needs a name and a value")
	}
	sameSite := []string{"", "Strict", "Lax", "None"}
	known := slices.IndexFunc(sameSite, func(name string) bool { return strings.EqualFold(name, given.SameSite) })
	cookie = logins.Cookie{
		Name: given.Name, Value: *given.Value, Domain: u.Hostname(), Path: cmp.Or(given.Path, "/"), HTTPOnly: given.HTTPOnly,
		Expires: max(given.Expires, 0), Secure: given.URL != "" && u.Scheme == "https", SameSite: sameSite[max(known, 0)],
	}
	if strings.HasPrefix(given.Domain, ".") {
		cookie.Domain = "." + cookie.Domain
	}
	if given.Secure != nil {
		cookie.Secure = *given.Secure
	}
	if known < 0 {
		return cookie, "", errors.New("sameSite must be Strict, Lax or None")
	}
	return cookie, u.Scheme + "://" + u.Host + "/", checkCookie(cookie)
}

func checkCookie(c logins.Cookie) error {
	const year5000 = 1e11
	switch {
	case strings.ContainsFunc(c.Name+c.Value, func(r rune) bool { return r == ';' || unicode.IsControl(r) }) || strings.Contains(c.Name, "="):
		return errors.New("its name or value contains a character that a cookie can't have, such as a semicolon; use encodeURIComponent")
	case len(c.Name)+len(c.Value) > maxCookieBytes:
		return errors.New("its name and value are longer than 4096 bytes")
	case c.Expires > year5000:
		return errors.New("expires is in seconds since 1970, not milliseconds")
	case !strings.HasPrefix(c.Path, "/"):
		return errors.New("path must start with a slash")
	case strings.HasPrefix(c.Name, "__Host-") && (c.Path != "/" || strings.HasPrefix(c.Domain, ".")):
		return errors.New("a name that starts with __Host- needs the path /, and no leading dot in its domain")
	case !c.Secure && (c.SameSite == "None" || strings.HasPrefix(c.Name, "__Secure-") || strings.HasPrefix(c.Name, "__Host-")):
		return errors.New("sameSite: 'None', and a name that starts with __Secure- or __Host-, need secure: true")
	}
	return nil
}

// checkKept returns an error if the browser lacks one of the wanted cookies. It drops some without saying so.
func checkKept(wanted, kept []logins.Cookie) error {
	for _, c := range wanted {
		same := func(other logins.Cookie) bool { return other.Name == c.Name && other.Site() == c.Site() }
		if (c.Expires == 0 || c.Expires > float64(time.Now().Unix()+1)) && !slices.ContainsFunc(kept, same) {
			return wire.Errorf(wire.Rejected, "the browser did not keep the cookie %.100v", c).WithHint("Check its domain, path and secure attributes.")
		}
	}
	return nil
}
