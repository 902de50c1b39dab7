package risk

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// ChangesSession guesses whether a request signs in or out. sends is true for any method but GET.
func ChangesSession(u *url.URL, sends bool, body string) bool {
	if OfURL(u) == SignOut || strings.Contains(strings.ToLower(body), "passw") {
		return true
	}
	letters := func(r rune) rune {
		if r == '/' || unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}
	path := strings.Map(letters, u.Path)
	return (sends || u.RawQuery != "") && slices.ContainsFunc(
		[]string{"login", "logon", "signin", "signup", "register", "callback", "magic", "saml"},
		func(word string) bool { return strings.Contains(path, word) })
}
