package logins

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"run-browser/internal/textfile"
	"run-browser/internal/wire"
)

const formatsHint = "Export the cookies as cookies.txt, as a cookie extension's JSON, or as Playwright storage state."

// An Import is the content of an exported file.
type Import struct {
	Logins []Login
	// Notes explain what was left out and why, in one sentence each.
	Notes []string
}

// Parse reads cookies.txt, Playwright storage state, or the JSON of a cookie extension, Puppeteer, Selenium or CDP. One
// bad entry fails the whole import. The wire.Usage error gives the name and the line, and never a cookie's value.
func Parse(name string, data []byte) (Import, error) {
	text := blankComments(decodeText(data))
	var found collector
	var err error
	if isJSON(text) {
		err = found.readJSON(text)
	} else {
		err = found.readCookiesTxt(text)
	}
	if err != nil {
		return Import{}, wire.Errorf(wire.Usage, "%s, %v; nothing was imported.", name, err).
			WithHint("Fix or remove that entry. %s", formatsHint)
	}
	found.stored.Cookies = found.cookies
	result := Import{Logins: found.stored.BySite()}
	if len(result.Logins) == 0 && found.expired > 0 {
		return Import{}, wire.Errorf(wire.Usage, "Every cookie in %s has expired.", name).WithHint("Sign in and export them again.")
	}
	if len(result.Logins) == 0 {
		return Import{}, wire.Errorf(wire.Usage, "%s contains no cookies or local storage.", name).WithHint(formatsHint)
	}
	if found.expired > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("Expired cookies left out: %d.", found.expired))
	}
	result.Notes = append(result.Notes, found.notes...)
	return result, nil
}

// A collector accumulates what has been read from a file.
type collector struct {
	cookies []Cookie
	// stored has the web storage and databases of every site.
	stored  Login
	expired int
	notes   []string
}

func (h *collector) add(cookie Cookie) error {
	cookie, err := cookie.settable()
	switch {
	case err != nil:
		return err
	case cookie.expiredAt(time.Now()):
		h.expired++
	default:
		h.cookies = append(h.cookies, cookie)
	}
	return nil
}

// decodeText returns the file as UTF-8 without byte order marks, and with LF line endings.
func decodeText(data []byte) string {
	data, _ = textfile.Decode(data)
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(data))
	// Files that were joined with cat have a byte order mark at the start of each part.
	text = strings.ReplaceAll("\n"+text, "\n\ufeff", "\n")[1:]
	return strings.TrimRight(text, "\x00\x1a")
}

func (h *collector) readCookiesTxt(text string) error {
	for i, line := range strings.Split(text, "\n") {
		line = unquote(strings.TrimLeft(line, " \t"))
		const marker = "#HttpOnly_"
		httpOnly := len(line) >= len(marker) && strings.EqualFold(line[:len(marker)], marker)
		if httpOnly {
			line = line[len(marker):]
		} else if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		cookie, err := parseCookieLine(line)
		if err == nil {
			cookie.HTTPOnly = httpOnly
			err = h.add(cookie)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}

// unquote removes the quotes that a spreadsheet puts around every field. If only the value is quoted, the quotes are
// part of it.
func unquote(line string) string {
	if !strings.HasPrefix(line, `"`) {
		return line
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma = '\t'
	fields, err := reader.Read()
	if err != nil {
		return line
	}
	return strings.Join(fields, "\t")
}

func parseCookieLine(line string) (Cookie, error) {
	fields := splitCookieLine(line)
	if strings.Contains(fields[0], "=") || strings.EqualFold(fields[0], "cookie:") {
		return Cookie{}, errors.New("this is a Cookie header, which doesn't say what site it is for")
	}
	if len(fields) < 6 {
		return Cookie{}, fmt.Errorf("it has %d of the 7 fields (domain, subdomains, path, secure, expiry, name, value)", len(fields))
	}
	cookie := Cookie{Domain: fields[0], Path: fields[2], Name: fields[5]}
	if len(fields) > 6 {
		cookie.Value = fields[6]
	}
	subdomains, err := parseFlag("the second field", fields[1])
	if err != nil {
		return cookie, err
	}
	if subdomains {
		cookie.Domain = "." + strings.TrimPrefix(cookie.Domain, ".")
	}
	if cookie.Secure, err = parseFlag("the fourth field", fields[3]); err != nil {
		return cookie, err
	}
	cookie.Expires, err = parseExpiry(fields[4])
	return cookie, err
}

// splitCookieLine splits a line at tabs. If the tabs were turned into spaces, or doubled to align columns, it splits at
// runs of blanks. The value keeps its own spaces.
func splitCookieLine(line string) []string {
	fields := strings.SplitN(line, "\t", 7)
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	if len(fields) >= 6 && fields[1] != "" && fields[3] != "" && !strings.Contains(fields[0]+fields[1]+fields[3], " ") &&
		!strings.Contains(fields[len(fields)-1], "\t") {
		return fields
	}
	fields = nil
	rest := strings.TrimSpace(strings.ReplaceAll(line, "\u00a0", " "))
	for len(fields) < 6 {
		end := strings.IndexAny(rest, " \t")
		if end < 0 {
			break
		}
		fields, rest = append(fields, rest[:end]), strings.TrimLeft(rest[end:], " \t")
	}
	return append(fields, rest)
}

func parseFlag(what, text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "1", "yes":
		return true, nil
	case "false", "0", "no", "":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", what)
}

// parseExpiry returns seconds since 1970, or zero for a session cookie.
func parseExpiry(text string) (float64, error) {
	text = strings.TrimSpace(text)
	if text == "" || strings.EqualFold(text, "session") || strings.EqualFold(text, "infinity") {
		return 0, nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) {
		return epochSeconds(number), nil
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
		time.DateTime, time.DateOnly, time.RFC1123, time.RFC1123Z, "Mon, 02-Jan-2006 15:04:05 MST",
	} {
		if date, err := time.Parse(layout, text); err == nil {
			return float64(max(date.Unix(), 1)), nil
		}
	}
	return 0, errors.New("the expiry is neither a Unix time nor a date such as 2030-01-31T12:00:00Z")
}

// epochSeconds converts a timestamp to seconds. It infers the unit from the size, because the units' ranges don't
// overlap in this century.
func epochSeconds(number float64) float64 {
	const (
		endOfYear9999 = 253402300799
		from1601      = 11644473600 // Chrome's database counts microseconds from 1601.
	)
	switch {
	case number <= 0:
		return 0
	case number >= from1601*1e6:
		number = max(number/1e6-from1601, 1)
	case number >= 1e15:
		number /= 1e6
	case number >= 1e12:
		number /= 1e3
	}
	return min(number, endOfYear9999)
}

// parseDomain returns a cookie's host in canonical form, and whether its subdomains get the cookie too.
func parseDomain(domain string) (host string, subdomains bool, err error) {
	host, subdomains = strings.CutPrefix(strings.TrimSpace(domain), ".")
	if _, rest, isURL := strings.Cut(host, "://"); isURL {
		host, _, _ = strings.Cut(rest, "/")
		if bare, dotted := strings.CutPrefix(host, "."); dotted {
			host, subdomains = bare, true
		}
	}
	if bare, _, err := net.SplitHostPort(host); err == nil { // wget adds the port
		host = bare
	}
	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && addr.Zone() == "" {
		if addr.Is4() {
			return addr.String(), false, nil
		}
		return "[" + addr.String() + "]", false, nil
	}
	host, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(strings.TrimSuffix(host, "."))
	if err != nil || strings.Contains("."+host+".", "..") || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" ||
		strings.Trim(host[strings.LastIndexByte(host, '.')+1:], "0123456789") == "" {
		return "", false, errors.New("the domain is missing or is not a host name")
	}
	// Browsers make a cookie for localhost or github.io host-only.
	suffix, _ := publicsuffix.PublicSuffix(host)
	return host, subdomains && suffix != host, nil
}
