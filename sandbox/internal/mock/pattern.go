package mock

import (
	"regexp"
	"strings"

	"run-browser/internal/wire"
)

const maxPatternBytes = 2000

// pattern matches URLs in time that is linear in their length, because it runs under the sandbox's mutex.
type pattern struct {
	text   string
	regexp *regexp.Regexp
	// ignoresQuery is set for a glob without a query, which also matches a URL that has one.
	ignoresQuery bool
}

func compile(given wire.URLPattern) (pattern, error) {
	if len(given.Glob)+len(given.RegExp) > maxPatternBytes {
		return pattern{}, wire.Errorf(wire.Limit, "the pattern is longer than %d characters", maxPatternBytes)
	}
	if given.RegExp == "" {
		return compileGlob(given.Glob)
	}
	source := given.RegExp
	if strings.Contains(given.Flags, "i") {
		source = "(?i)" + source
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return pattern{}, wire.Errorf(wire.BadArgument, "the RegExp can't be used: %.200v", err).WithHint("Lookarounds and backreferences are not supported.")
	}
	return pattern{text: "/" + given.RegExp + "/" + given.Flags, regexp: compiled}, nil
}

// compileGlob reads Playwright's globs: * stays within a path segment, ** does not, and {a,b} lists alternatives.
// A glob that starts with a slash is a path on any origin.
func compileGlob(glob string) (pattern, error) {
	var source strings.Builder
	switch {
	case glob == "*":
		source.WriteString(".*")
	case strings.HasPrefix(glob, "/"):
		source.WriteString("[a-z]+://[^/]*")
	case !strings.HasPrefix(glob, "**") && !strings.Contains(glob, "://"):
		return pattern{}, wire.Errorf(wire.BadArgument, "the pattern %.100q can't match a whole URL", glob).
			WithHint("Start it with **/, a slash or http, as in '**/api/items', or pass a RegExp.")
	}
	depth := 0
	for i := 0; i < len(glob) && depth >= 0; i++ {
		switch c := glob[i]; {
		case strings.HasPrefix(glob[i:], "/**/"):
			source.WriteString("/(?:.*/)?")
			i += 3
		case strings.HasPrefix(glob[i:], "**"):
			source.WriteString(".*")
			i++
		case c == '*':
			source.WriteString("[^/]*")
		case c == '{':
			source.WriteString("(?:")
			depth++
		case c == '}':
			source.WriteString(")")
			depth--
		case c == ',' && depth > 0:
			source.WriteString("|")
		default:
			if c == '\\' && i+1 < len(glob) {
				i++
			}
			source.WriteString(literal(glob[i]))
		}
	}
	// The browser adds the slash to a bare origin.
	if _, rest, found := strings.Cut(glob, "://"); found && !strings.Contains(rest, "/") {
		source.WriteString("/?")
	}
	compiled, err := regexp.Compile("^" + source.String() + "$")
	if err != nil || depth != 0 {
		return pattern{}, wire.Errorf(wire.BadArgument, "the braces in the pattern %.100q don't match", glob).WithHint("List alternatives as in '**/*.{png,jpg}'.")
	}
	return pattern{text: glob, regexp: compiled, ignoresQuery: !strings.Contains(glob, "?")}, nil
}

// literal matches one byte as the browser writes it in a URL.
func literal(c byte) string {
	const hex = "0123456789ABCDEF"
	if c <= ' ' || c > '~' {
		return string([]byte{'%', hex[c>>4], hex[c&15]})
	}
	return regexp.QuoteMeta(string(rune(c)))
}

func (p pattern) matches(address string) bool {
	withoutQuery, _, hasQuery := strings.Cut(address, "?")
	return p.regexp.MatchString(address) || p.ignoresQuery && hasQuery && p.regexp.MatchString(withoutQuery)
}
