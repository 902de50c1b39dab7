// Package redact remembers the secret values of logins and hides them in text and in replies to a script.
package redact

import (
	"cmp"
	"html"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
)

// placeholder replaces a secret.
const placeholder = "[redacted]"

// Values shorter than these lengths appear in ordinary text by chance, so they are not redacted.
const (
	shortestPassword = 4
	shortestToken    = 8
	// longToken is the length from which a value of only letters or only digits counts as a secret too.
	longToken = 16
)

// Set contains the secret values of one space's logins. The zero value is empty. It is safe for concurrent use.
type Set struct {
	mu sync.Mutex
	// sites maps each value to the site that it belongs to.
	sites    map[string]string
	replacer *strings.Replacer
}

// AddPassword adds a site's password, unless it is very short.
func (s *Set) AddPassword(site, password string) {
	if len(password) >= shortestPassword {
		s.add(site, password)
	}
}

func (s *Set) add(site, value string) {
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

// AddLogin adds those cookies and stored values of a login that look like secrets.
func (s *Set) AddLogin(login logins.Login) {
	for _, cookie := range login.Cookies {
		s.AddCookie(cookie)
	}
	addValue := func(value string, whole bool) {
		if whole && looksSecret(value, false) {
			s.add(login.Site, value)
		}
		// A token is often inside a JSON value.
		for part := range strings.SplitSeq(value, `"`) {
			if len(part) >= 2*longToken && looksSecret(part, false) && !strings.ContainsAny(part, " ,{[") {
				s.add(login.Site, part)
			}
		}
	}
	for _, storage := range []logins.Storage{login.Storage, login.Session} {
		for _, items := range storage {
			for _, value := range items {
				addValue(value, true)
			}
		}
	}
	for _, databases := range login.Databases {
		for _, database := range databases {
			database.EachString(addValue)
		}
	}
}

// AddCookie adds a cookie's value if it looks like a secret.
func (s *Set) AddCookie(cookie logins.Cookie) {
	value := strings.Trim(cookie.Value, `"`)
	if looksSecret(value, cookie.HTTPOnly) {
		s.add(cookie.Site(), value)
	}
}

// looksSecret rules out settings, names and addresses, because redacting those would garble pages.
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

// Text hides the set's values in text, whether they are verbatim or escaped for a URL, HTML or JSON. A nil set is
// empty.
func (s *Set) Text(text string) string {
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
		// When two values start at the same position, the first in the list wins, so longer ones come first.
		for _, spelling := range slices.SortedFunc(maps.Keys(spellings), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
			if spellings[spelling] {
				pairs = append(pairs, spelling, placeholder)
			}
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	replacer := s.replacer
	s.mu.Unlock()
	return replacer.Replace(text)
}
