package pagetext

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Join returns the lines as one text, for a later Diff.
func Join(lines []Line) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(line.Text)
		out.WriteByte('\n')
	}
	return out.String()
}

// Diff returns the removed lines, marked "-", and the added lines, marked "+". Each group follows the unchanged line
// before it.
func Diff(before, after string) []Line {
	const fileHeaderLines = 3
	unified := strings.Split(string(diff.Diff("", []byte(before), "", []byte(after))), "\n")
	var changes []Line
	context := ""
	for _, line := range unified[min(fileHeaderLines, len(unified)):] {
		switch {
		case strings.HasPrefix(line, " "):
			context = line[1:]
		case strings.HasPrefix(line, "+"), strings.HasPrefix(line, "-"):
			if context != "" {
				changes, context = append(changes, Line{Text: "  " + shorten(context, longestTitle)}), ""
			}
			changes = append(changes, Line{Text: line[:1] + " " + line[1:]})
		default:
			context = ""
		}
	}
	return changes
}
