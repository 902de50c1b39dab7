package repl

import (
	"encoding/json"
	"strings"
	"unicode"
)

// shown is a value as JSON, except that text of several lines, such as a
// snapshot or a page of help, is shown as those lines.
func shown(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil && strings.Contains(text, "\n") {
		return printable(strings.TrimSuffix(text, "\n"))
	}
	return printable(string(value))
}

// printable drops the control codes by which a page's text could drive the terminal, or reorder what it shows.
func printable(text string) string {
	return strings.Map(func(letter rune) rune {
		if unicode.In(letter, unicode.Cc, unicode.Bidi_Control) && letter != '\n' && letter != '\t' {
			return -1
		}
		return letter
	}, text)
}
