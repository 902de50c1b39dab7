package repl

import (
	"encoding/json"
	"strings"
)

// shown is a value as JSON, except that text of several lines, such as a
// snapshot or a page of help, is shown as those lines.
func shown(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil && strings.Contains(text, "\n") {
		return strings.TrimSuffix(text, "\n")
	}
	return string(value)
}
