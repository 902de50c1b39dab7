package pagetext

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// contextBytes is how much of a long line is shown on each side of a match.
const contextBytes = 200

var linkMarkup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\(@\d+[^)]*\)`)
})

func withoutLinks(text string) string {
	if !strings.Contains(text, "](@") {
		return text
	}
	return linkMarkup().ReplaceAllString(text, "$1")
}

// Find returns the lines that contain any of the phrases, and their number. It ignores case and link markup. Each line
// is preceded by its heading and its table's header.
func Find(lines []Line, phrases []string) (found []Line, matches int) {
	patterns, longest := make([]string, len(phrases)), 0
	for i, phrase := range phrases {
		words := strings.Fields(phrase)
		for j, word := range words {
			words[j] = strings.ReplaceAll(regexp.QuoteMeta(word), "@", "[@＠]")
		}
		patterns[i], longest = strings.Join(words, `\s+`), max(longest, len(phrase))
	}
	pattern := regexp.MustCompile("(?i)" + strings.Join(patterns, "|"))

	heading, header, shown := -1, -1, -1
	show := func(index int, text string) {
		if index > shown {
			found, shown = append(found, Line{text, lines[index].Ref}), index
		}
	}
	for i, line := range lines {
		switch text := strings.TrimLeft(line.Text, " "); {
		case line.Ref != nil:
			heading, header = i, -1
		case strings.HasPrefix(text, "|-|") && i > 0:
			header = i - 1
		case !strings.HasPrefix(text, "|"):
			header = -1
		}
		places := pattern.FindAllStringIndex(line.Text, -1)
		if places == nil && (!strings.Contains(line.Text, "](@") || !pattern.MatchString(withoutLinks(line.Text))) {
			continue
		}
		matches++
		for _, above := range []int{heading, header} {
			if above >= 0 && above < i {
				show(above, lines[above].Text)
			}
		}
		show(i, excerpt(line.Text, places))
		// A line with little more than the phrase is probably the label of the next line.
		if len(line.Text) <= longest+8 && !strings.ContainsAny(line.Text, "|@") && i+1 < len(lines) && len(lines[i+1].Text) <= contextBytes {
			show(i+1, lines[i+1].Text)
		}
	}
	return slices.Clip(found), matches
}

// excerpt shortens a long line to the words around the matches. A table row is kept whole.
func excerpt(text string, places [][]int) string {
	if len(places) == 0 || len(text) <= 3*contextBytes || strings.HasPrefix(text, "|") {
		return text
	}
	var out strings.Builder
	copied := 0
	for _, place := range places {
		start, end := wordEdge(text, place[0]-contextBytes), wordEdge(text, place[1]+contextBytes)
		if start > copied {
			out.WriteString(" …")
			copied = start
		}
		if end > copied {
			out.WriteString(text[copied:end])
			copied = end
		}
	}
	if copied < len(text) {
		out.WriteString(" …")
	}
	return strings.TrimSpace(out.String())
}

// wordEdge returns the index of the next space if one is near, and otherwise that of the next character that can't be
// part of a ref.
func wordEdge(text string, at int) int {
	if at <= 0 {
		return 0
	}
	at = min(at, len(text))
	if space := strings.IndexByte(text[at:min(at+contextBytes/2, len(text))], ' '); space >= 0 {
		return at + space
	}
	for skipped := 0; at < len(text) && (!utf8.RuneStart(text[at]) || skipped < 12 && strings.IndexByte("@0123456789", text[at]) >= 0); skipped++ {
		at++
	}
	return at
}
