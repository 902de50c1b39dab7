package logins

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	"run-browser/sandbox/internal/indexeddb"
)

// blankComments empties the comment lines that some extensions put above their JSON, and the code fence of text that
// was copied from a chat. No entry starts like these.
func blankComments(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```") {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	list, isList := strings.CutPrefix(text, "[")
	// A cookies.txt may start with an address such as [::1].
	return strings.HasPrefix(text, "{") || isList && strings.IndexAny(list+" ", " \t\n{[]\"") == 0
}

// A document tracks the position of each JSON value, for error messages. Values must be visited in order.
type document struct {
	text string
	// visited is the offset of the value last visited.
	visited int
}

func (d *document) visit(value json.RawMessage) {
	d.visited += max(strings.Index(d.text[d.visited:], string(value)), 0)
}

func (d *document) errorAt(offset int, err error) error {
	return fmt.Errorf("line %d: %w", 1+strings.Count(d.text[:min(offset, len(d.text))], "\n"), err)
}

// readJSON also accepts several values in a row, as in JSON Lines or concatenated exports.
func (h *collector) readJSON(text string) error {
	doc := &document{text: text}
	for decoder := json.NewDecoder(strings.NewReader(doc.text)); ; {
		doc.visited = int(decoder.InputOffset())
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return doc.errorAt(len(strings.TrimRight(doc.text, "\n")), errors.New("the JSON is cut short"))
		case err != nil:
			offset := doc.visited
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(doc.text[offset:]), new(any))); ok {
				offset += max(int(syntax.Offset)-1, 0)
			}
			return doc.errorAt(offset, errors.New("this is not valid JSON"))
		}
		if err := h.readValue(doc, value); err != nil {
			return doc.errorAt(doc.visited, err)
		}
	}
}

func (h *collector) readValue(doc *document, value json.RawMessage) error {
	doc.visit(value)
	var list []json.RawMessage
	if json.Unmarshal(value, &list) == nil {
		for i, item := range list {
			if err := h.readValue(doc, item); err != nil {
				return fmt.Errorf("entry %d: %w", i+1, err)
			}
		}
		return nil
	}
	fields, ok := parseObject(value)
	switch {
	case !ok:
		return errors.New("it is not an object")
	case fields.has("cookies", "origins", "result"):
		start := doc.visited
		for _, key := range []string{"cookies", "origins", "result"} {
			if doc.visited = start; fields.has(key) {
				if err := h.readValue(doc, fields[key]); err != nil {
					return err
				}
			}
		}
		return nil
	case !utf8.Valid(value):
		return errors.New("it contains bytes that aren't UTF-8")
	case fields.has("origin") && !fields.has("name"):
		return h.readOrigin(fields)
	case fields.has("data") && !fields.has("name"):
		return errors.New("this export is encrypted or of an unknown kind")
	}
	cookie, err := fields.cookie()
	if err != nil {
		return err
	}
	return h.add(cookie)
}

func (h *collector) readOrigin(fields object) error {
	parsed, err := url.Parse(fields.text("origin"))
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("the origin is not an http or https one")
	}
	host, _, err := parseDomain(parsed.Host)
	if err != nil {
		return err
	}
	origin := parsed.Scheme + "://" + host
	if port := parsed.Port(); port != "" && parsed.Scheme+port != "http80" && parsed.Scheme+port != "https443" {
		origin += ":" + port
	}
	local, err := fields.items("localStorage")
	if err != nil {
		return err
	}
	session, err := fields.items("sessionStorage")
	if err != nil {
		h.notes = append(h.notes, fmt.Sprintf("The session storage of %s is left out: %v.", origin, err))
	}
	var given, databases []indexeddb.Database
	unreadable := fields.has("indexeddb") && json.Unmarshal(fields["indexeddb"], &given) != nil
	for _, database := range given {
		if database.Version > 0 && !unreadable {
			databases = append(databases, database)
		}
	}
	if unreadable || len(databases) < len(given) {
		h.notes = append(h.notes, fmt.Sprintf("IndexedDB data of %s is not in Playwright's format and is left out, so the site may ask to sign in.", origin))
	}
	h.stored = h.stored.merged(Login{Storage: Storage{origin: local}, Session: Storage{origin: session}, Databases: Databases{origin: databases}})
	return nil
}

// items reads a list of names and values.
func (o object) items(key string) (map[string]string, error) {
	var list []struct{ Name, Value *string }
	errItems := fmt.Errorf("%s is not a list of names and values, all strings", key)
	if field := o[strings.ToLower(key)]; field != nil && json.Unmarshal(field, &list) != nil {
		return nil, errItems
	}
	items := map[string]string{}
	for _, item := range list {
		if item.Name == nil || item.Value == nil {
			return nil, errItems
		}
		items[*item.Name] = *item.Value
	}
	return items, nil
}

// An object has its keys in lower case without separators, and no nulls.
type object map[string]json.RawMessage

func parseObject(value json.RawMessage) (object, bool) {
	var raw map[string]json.RawMessage
	if json.Unmarshal(value, &raw) != nil {
		return nil, false
	}
	fields := object{}
	for key, field := range raw {
		key = strings.Map(func(r rune) rune {
			if r == '_' || r == '-' || r == ' ' {
				return -1
			}
			return r
		}, strings.ToLower(key))
		if string(field) != "null" {
			fields[key] = field
		}
	}
	return fields, true
}

func (o object) has(keys ...string) bool { return o.first(keys) != nil }

func (o object) first(keys []string) json.RawMessage {
	for _, key := range keys {
		if field, ok := o[key]; ok {
			return field
		}
	}
	return nil
}

// text returns the value of the first key that is present: a string's content, or any other JSON unchanged.
func (o object) text(keys ...string) string {
	field := o.first(keys)
	var text string
	if json.Unmarshal(field, &text) != nil {
		return string(field)
	}
	return text
}

// cookie reads the keys that browser tools use. Those that end in "raw" come from Cookie Quick Manager.
func (o object) cookie() (Cookie, error) {
	if !o.has("name", "nameraw") {
		return Cookie{}, errors.New("the cookie has no name")
	}
	if value := o.first([]string{"value", "contentraw"}); value == nil || value[0] == '{' || value[0] == '[' {
		return Cookie{}, errors.New("the cookie's value is missing or is not a string")
	}
	var failure error
	flag := func(keys ...string) bool {
		set, err := parseFlag(keys[0], o.text(keys...))
		failure = cmp.Or(failure, err)
		return set
	}
	cookie := Cookie{
		Name: o.text("name", "nameraw"), Value: o.text("value", "contentraw"),
		Domain: o.text("domain", "host", "hostkey", "hostraw", "url"), Path: o.text("path", "pathraw"),
		HTTPOnly: flag("httponly", "ishttponly", "httponlyraw"),
		Secure:   flag("secure", "issecure", "sendforraw"),
		Priority: oneOf(o.text("priority"), "Low", "Medium", "High"),
	}
	if !o.has("secure", "domain") && strings.HasPrefix(o.text("url"), "https:") {
		cookie.Secure = true
	}
	if o.has("hostonly") {
		if cookie.Domain = strings.TrimPrefix(cookie.Domain, "."); !flag("hostonly") {
			cookie.Domain = "." + cookie.Domain
		}
	}
	if !flag("session") {
		var err error
		cookie.Expires, err = parseExpiry(o.text("expirationdate", "expiresraw", "expires", "expiry", "expiration", "expiresutc"))
		failure = cmp.Or(failure, err)
	}
	switch sameSite := strings.TrimSpace(o.text("samesite", "samesiteraw")); strings.ToLower(sameSite) {
	case "", "unspecified", "unset", "default", "-1":
	case "no_restriction":
		cookie.SameSite = "None"
	default:
		if cookie.SameSite = oneOf(sameSite, "Strict", "Lax", "None"); cookie.SameSite == "" {
			failure = cmp.Or(failure, errors.New("sameSite is not Strict, Lax, None or unspecified"))
		}
	}
	partition, err := o.partition()
	cookie.Partition = partition
	return cookie, cmp.Or(failure, err)
}

func (o object) partition() (Partition, error) {
	site, crossSite := o.text("partitionkey"), o.text("crhascrosssiteancestor")
	if key, ok := parseObject(o["partitionkey"]); ok {
		site, crossSite = key.text("toplevelsite", "sourceorigin"), key.text("hascrosssiteancestor")
	}
	if site == "" {
		return Partition{}, nil
	}
	if parsed, err := url.Parse(site); err != nil || parsed.Scheme == "" || parsed.Host == "" {
		return Partition{}, errors.New("the partition key is not a site such as https://example.com")
	}
	// Older exports lack this flag. It defaults to true, because nearly all partitioned cookies are set by a frame of
	// another site.
	return Partition{site, crossSite != "false"}, nil
}

// oneOf returns the choice that equals text when case is ignored, or "".
func oneOf(text string, choices ...string) string {
	for _, choice := range choices {
		if strings.EqualFold(text, choice) {
			return choice
		}
	}
	return ""
}
