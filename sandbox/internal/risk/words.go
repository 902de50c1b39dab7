package risk

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

//go:embed words.txt
var wordsFile string

var vocabulary = sync.OnceValue(func() wordLists { return parseWords(wordsFile) })

// maxName limits the work that a page can cause. A name's verb is near its start or its end.
const maxName = 2000

type wordLists struct {
	lists map[string]patterns
	// Skipped words are dropped from names and patterns. Joiners separate clauses.
	skipped, joiners []string
}

// patterns are phrases: tokens with a space before, between and after them.
type patterns struct{ whole, starts, ends, within []string }

func (p patterns) matches(text string) bool {
	some := func(phrases []string, test func(text, phrase string) bool) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return test(text, phrase) })
	}
	return slices.Contains(p.whole, text) || some(p.starts, strings.HasPrefix) || some(p.ends, strings.HasSuffix) || some(p.within, strings.Contains)
}

func phrase(tokens []string) string { return " " + strings.Join(tokens, " ") + " " }

// parseWords reads the format that words.txt describes.
func parseWords(file string) wordLists {
	entries := map[string][]string{}
	for line := range strings.Lines(file) {
		if list, items, ok := strings.Cut(line, ":"); ok && line[0] != '#' {
			for item := range strings.SplitSeq(items, ",") {
				entries[list] = append(entries[list], expand(strings.TrimSpace(item))...)
			}
		}
	}
	words := wordLists{
		lists:   map[string]patterns{},
		skipped: tokens(strings.Join(entries["skip"], " ")),
		joiners: tokens(strings.Join(entries["and"], " ")),
	}
	for name, items := range entries {
		var list patterns
		for _, item := range items {
			text := phrase(words.significant(tokens(item)))
			switch before, after := strings.HasPrefix(item, "*"), strings.HasSuffix(item, "*"); {
			case before && after:
				list.within = append(list.within, text)
			case before:
				list.ends = append(list.ends, text)
			case after:
				list.starts = append(list.starts, text)
			default:
				list.whole = append(list.whole, text)
			}
		}
		words.lists[name] = list
	}
	return words
}

// expand turns "a {b|c}" into "a b" and "a c".
func expand(item string) (all []string) {
	before, rest, found := strings.Cut(item, "{")
	if !found {
		return []string{item}
	}
	choices, after, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, "|") {
		all = append(all, expand(before+choice+after)...)
	}
	return all
}

func (w wordLists) significant(tokens []string) []string {
	return slices.DeleteFunc(tokens, func(token string) bool {
		return slices.Contains(w.skipped, token) || !strings.ContainsFunc(token, unicode.IsLetter)
	})
}

// A label is a name made ready for matching.
type label struct {
	whole   string
	clauses []string
	// length is in words, counting 2.5 characters as one where words aren't spaced.
	length   float64
	question bool
}

// read splits a name into clauses at joiners and brackets. A button's name is also split at punctuation. Other names
// are not, because in a title the words after a colon are a topic, not a command.
func (w wordLists) read(name string, button bool) label {
	if len(name) > maxName {
		name = name[:maxName/2] + " " + name[len(name)-maxName/2:]
	}
	name = norm.NFKC.String(name)
	breaks := "()[]&+【】"
	if button {
		breaks += ",:;|/·•—–、。\n"
	}
	read := label{question: strings.HasSuffix(strings.TrimSpace(name), "?")}
	var all []string
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(breaks, r) }) {
		kept := w.significant(tokens(part))
		all = append(all, kept...)
		start := 0
		for i, token := range kept {
			if slices.Contains(w.joiners, token) && i > 0 {
				read.clauses, start = append(read.clauses, phrase(kept[start:i])), i+1
			}
		}
		read.clauses = append(read.clauses, phrase(kept[start:]))
	}
	for _, token := range all {
		if strings.ContainsFunc(token, isUnspaced) {
			read.length += 0.4
		} else {
			read.length++
		}
	}
	read.whole = phrase(all)
	return read
}

// tokens returns text's words without case, width, accents or invisible
// characters. Each Chinese, Japanese or Korean character is a token of its own.
func tokens(text string) []string {
	text = norm.NFC.String(strings.Map(func(r rune) rune {
		accent := r >= 0x300 && r <= 0x36f
		if accent || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)))
	var spaced strings.Builder
	for _, r := range text {
		switch {
		case isUnspaced(r):
			spaced.WriteString(" " + string(r) + " ")
		case r == 'ß':
			spaced.WriteString("ss")
		case r == 'ł':
			spaced.WriteByte('l')
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	return strings.Fields(spaced.String())
}

func isUnspaced(r rune) bool {
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}
