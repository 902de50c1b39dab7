package daemon

import (
	"slices"
	"strings"

	"run-browser/internal/wire"
)

// isFence reports whether a line opens or closes a Markdown code block, as ```js does.
func isFence(line string) bool {
	line = strings.TrimSpace(line)
	language := strings.TrimLeft(line, "`~")
	return len(line)-len(language) >= 3 && !strings.ContainsAny(language, "`(")
}

// withoutFence removes a Markdown code fence around a whole script. The other lines keep their numbers.
func withoutFence(source string) string {
	lines := strings.Split(source, "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 || !isFence(lines[first]) {
		return source
	}
	last := strings.Count(strings.TrimRight(source, " \t\r\n"), "\n")
	// Without the closing fence the script may have been cut short, so it is left to fail.
	if last == first || !isFence(lines[last]) {
		return source
	}
	lines[first], lines[last] = "", ""
	return strings.Join(lines, "\n")
}

// explainFence sets the hint of a failure that Markdown left in the script is likely to have caused.
func explainFence(failure *wire.Error, source string) {
	lines := strings.Split(source, "\n")
	onFence := failure.Line > 0 && failure.Line <= len(lines) && isFence(lines[failure.Line-1])
	if failure.Code == wire.ScriptError && (onFence || strings.HasPrefix(failure.Message, "SyntaxError") && slices.ContainsFunc(lines, isFence)) {
		failure.Hint = strings.TrimSpace("The script contains a Markdown code fence: send only the code inside it. " + failure.Hint)
	}
}
