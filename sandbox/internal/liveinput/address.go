package liveinput

import (
	"regexp"
	"strings"
	"sync"
)

var scheme = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^[a-z][a-z0-9+.-]*://`) })

// Addresses returns the URLs to try, in order, for what the user typed in the address bar.
func Addresses(typed string) []string {
	if typed = strings.TrimSpace(typed); scheme().MatchString(typed) {
		return []string{typed}
	}
	return []string{"https://" + typed, "http://" + typed}
}

// LacksHTTPS reports whether a navigation's error means that no HTTPS server answered. A server with a bad certificate
// did answer, and trying HTTP instead would hide the warning.
func LacksHTTPS(errorText string) bool {
	name := strings.TrimPrefix(errorText, "net::ERR_")
	return strings.Contains(name, "CONNECTION_") || name == "SSL_PROTOCOL_ERROR" || name == "EMPTY_RESPONSE" || name == "TIMED_OUT"
}
