package policy

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// minSecret is the length below which a value turns up in URLs by chance.
	minSecret = 6
	// maxDecodings bounds how often a URL inside a URL is decoded.
	maxDecodings = 4
)

// Leak decides on a URL that a script made, not one that a page offered. It
// denies one that would carry a known secret, or a whole token of a well-known
// shape, off this machine. u is from ParseURL. The refusal repeats none of it.
func Leak(u *url.URL, secrets []string) Decision {
	if u.Host == "" || HostZone(u.Hostname()) == Loopback {
		return allowed()
	}
	readings := readingsOf(u.String())
	what := tokenIn(readings, Site(u.Hostname()))
	if slices.ContainsFunc(secrets, func(secret string) bool { return secretIn(readings, secret) }) {
		what = "a stored secret"
	}
	if what == "" {
		return allowed()
	}
	d := Never("the URL carries %s", what)
	d.Rule = "no secrets in URLs"
	return d
}

// readingsOf returns the text, and the result of each round of percent-decoding.
func readingsOf(text string) []string {
	readings := []string{text}
	for range maxDecodings {
		decoded := percentDecode(text)
		if decoded == text {
			break
		}
		text, readings = decoded, append(readings, decoded)
	}
	return readings
}

// secretIn ignores case, because host names are lowercased.
func secretIn(readings []string, secret string) bool {
	if len(secret) < minSecret {
		return false
	}
	spellings := []string{secret, strings.ReplaceAll(secret, " ", "+"), hex.EncodeToString([]byte(secret))}
	// In longer base64 text a value starts at one of three offsets, and shares
	// its outer characters with its neighbours.
	for offset := range 3 {
		padded := append(make([]byte, offset), secret...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			spellings = append(spellings, encoding.EncodeToString(padded)[(offset*8+5)/6:len(padded)*8/6])
		}
	}
	return slices.ContainsFunc(readings, func(reading string) bool {
		reading = strings.ToLower(reading)
		return slices.ContainsFunc(spellings, func(s string) bool { return strings.Contains(reading, strings.ToLower(s)) })
	})
}

type tokenShape struct {
	name    string
	pattern *regexp.Regexp
	// issuers are the sites that expect such a token in a URL.
	issuers []string
}

var tokenShapes = sync.OnceValue(func() []tokenShape {
	shape := func(name, pattern string, issuers ...string) tokenShape {
		return tokenShape{name, regexp.MustCompile(`(?:^|[^A-Za-z0-9])(` + pattern + `)`), issuers}
	}
	return []tokenShape{
		shape("a GitHub token", `gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}`),
		shape("a GitLab token", `glpat-[\w-]{20,}`),
		shape("an OpenAI or Anthropic key", `sk-[A-Za-z0-9]{32,}|sk-(?:proj|svcacct|admin|ant|or)-[\w-]{32,}`),
		shape("a Slack token", `(?:xox[abeoprs]|xapp)-\d+-[A-Za-z0-9-]{20,}`),
		shape("a Stripe key", `[sr]k_(?:live|test)_[A-Za-z0-9]{24,}`),
		shape("an AWS access key", `(?:AKIA|ASIA)[A-Z0-9]{16}\b`),
		shape("a Google API key", `AIza[\w-]{35}`, "googleapis.com", "google.com"),
		shape("a Google access token", `ya29\.[\w.-]{50,}`),
		shape("an npm token", `npm_[A-Za-z0-9]{36,}`),
		shape("a PyPI token", `pypi-AgE[\w-]{50,}`),
		shape("a Hugging Face token", `hf_[A-Za-z0-9]{34,}`),
		shape("a SendGrid key", `SG\.[\w-]{22}\.[\w-]{43}`),
		shape("a private key", `BEGIN[ +](?:[A-Z]+[ +])?PRIVATE[ +]KEY-----\s*[A-Za-z0-9+/]{20,}`),
	}
})

// tokenIn returns the name of the first kind of token found, or "".
func tokenIn(readings []string, site string) string {
	for _, shape := range tokenShapes() {
		if slices.ContainsFunc(shape.issuers, func(issuer string) bool { return within(site, issuer) }) {
			continue
		}
		for _, reading := range readings {
			for _, at := range shape.pattern.FindAllStringSubmatchIndex(reading, -1) {
				if !isSlug(reading[at[2]:at[3]]) && !isPresigned(reading[:at[2]]) {
					return shape.name
				}
			}
		}
	}
	return ""
}

// isSlug reports whether text is "sk-" and short words, each in one case or
// capitalised. No other token starts like a headline.
func isSlug(text string) bool {
	const longestWord = 19
	words := strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == '_' })
	return strings.HasPrefix(text, "sk-") && !slices.ContainsFunc(words, func(word string) bool {
		return len(word) > longestWord || word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word)
	})
}

// isPresigned reports whether what follows is the key id of a signed AWS link,
// which is made to be passed on.
func isPresigned(before string) bool {
	return strings.HasSuffix(before, "X-Amz-Credential=") || strings.HasSuffix(before, "AWSAccessKeyId=")
}
