package repl

import (
	"encoding/json"
	"strings"
)

// shown formats a value as JSON, except that a string of several lines, such as a snapshot, is shown as plain text.
func shown(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil && strings.Contains(text, "\n") {
		return strings.TrimSuffix(text, "\n")
	}
	return string(value)
}
