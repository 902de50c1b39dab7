package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"html"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
)

// redacted stands where a secret was.
const redacted = "[redacted]"

// Shorter values than these turn up in ordinary text by chance.
const (
	shortestPassword = 4
	shortestToken    = 8
	// longToken is the length from which a bare word or number counts too.
	longToken = 16
)

// secretSet holds the values of one space's logins. It has a lock of its own.
type secretSet struct {
	mu sync.Mutex
	// sites holds, by value, the site that it belongs to.
	sites    map[string]string
	replacer *strings.Replacer
}

func (s *secretSet) add(site, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.sites[value]; known {
		return
	}
	if s.sites == nil {
		s.sites = map[string]string{}
	}
	s.sites[value], s.replacer = site, nil
}

func (s *secretSet) addLogin(login logins.Login) {
	for _, cookie := range login.Cookies {
		s.addCookie(cookie)
	}
	for _, items := range login.Storage {
		for _, value := range items {
			if looksSecret(value, false) {
				s.add(login.Site, value)
			}
			// A token often lies inside a JSON value.
			for part := range strings.SplitSeq(value, `"`) {
				if len(part) >= 2*longToken && looksSecret(part, false) && !strings.ContainsAny(part, " ,{[") {
					s.add(login.Site, part)
				}
			}
		}
	}
}

func (s *secretSet) addCookie(cookie logins.Cookie) {
	value := strings.Trim(cookie.Value, `"`)
	if looksSecret(value, cookie.HTTPOnly) {
		s.add(cookie.Site(), value)
	}
}

// looksSecret spares settings, names and addresses, whose redaction would garble pages.
func looksSecret(value string, httpOnly bool) bool {
	only := func(is func(rune) bool) bool {
		return !strings.ContainsFunc(value, func(r rune) bool { return !is(r) })
	}
	switch {
	case len(value) < shortestToken, strings.HasPrefix(value, "http://"), strings.HasPrefix(value, "https://"):
		return false
	case !httpOnly && value[0] == '/':
		return false
	}
	return len(value) >= longToken || !only(unicode.IsLetter) && (httpOnly || !only(unicode.IsDigit))
}

// redact serves a nil set too, which is empty.
func (s *secretSet) redact(text string) string {
	if s == nil {
		return text
	}
	s.mu.Lock()
	if s.replacer == nil {
		spellings := map[string]bool{}
		for value := range s.sites {
			quoted, _ := wire.Marshal(value)
			decoded, _ := url.PathUnescape(value)
			for _, spelling := range []string{value, decoded, url.QueryEscape(value), html.EscapeString(value), string(quoted[1 : len(quoted)-1])} {
				spellings[spelling] = len(spelling) >= min(len(value), shortestToken)
			}
		}
		var pairs []string
		// Where two start at one place, the first in the list wins.
		for _, spelling := range slices.SortedFunc(maps.Keys(spellings), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			if spellings[spelling] {
				pairs = append(pairs, spelling, redacted)
			}
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	replacer := s.replacer
	s.mu.Unlock()
	return replacer.Replace(text)
}

// secretsOfOtherSites returns the values that the run could know, but for a site's own.
func (r *Run) secretsOfOtherSites(site string) (values []string) {
	for _, set := range r.secretSets() {
		set.mu.Lock()
		for value, owner := range set.sites {
			if owner != site {
				values = append(values, value)
			}
		}
		set.mu.Unlock()
	}
	return values
}

func (r *Run) secretSets() []*secretSet {
	defer r.lock()()
	return slices.Clip(r.secrets)
}

// RedactText hides the values of the logins that the run has touched, where they appear verbatim.
func (r *Run) RedactText(text string) string {
	for _, set := range r.secretSets() {
		text = set.redact(text)
	}
	return text
}

// Redact is RedactText for all of a helper's reply.
func (r *Run) Redact(reply wire.Reply) wire.Reply {
	if len(r.secretSets()) == 0 {
		return reply
	}
	if reply.Error != nil {
		failure := *reply.Error
		failure.Message, failure.Hint = r.RedactText(failure.Message), r.RedactText(failure.Hint)
		reply.Error = &failure
	}
	var err error
	if reply.Binary {
		var data []byte
		if err = json.Unmarshal(reply.Value, &data); err == nil {
			reply.Value, err = wire.Marshal([]byte(r.RedactText(string(data))))
		}
	} else if len(reply.Value) > 0 {
		reply.Value, err = mapStrings(reply.Value, r.RedactText)
	}
	if err != nil {
		return wire.Reply{Error: wire.Errorf(wire.PageError, "the result can't be checked for secrets")}
	}
	return reply
}

// mapStrings changes every string of a JSON value, names too. What it leaves alone keeps its spelling.
func mapStrings(value []byte, change func(string) string) ([]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var out []byte
	copied := 0
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
				return append(out, value[copied:]...), nil
			} else if err != nil {
				return nil, err
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		// Half an emoji is an error here, and still gives the rest.
		text, _ := jsontext.AppendUnquote(nil, quoted)
		if changed := change(string(text)); changed != string(text) {
			end := int(decoder.InputOffset())
			out, _ = jsontext.AppendQuote(append(out, value[copied:end-len(quoted)]...), changed)
			copied = end
		}
	}
}
