// Package plain makes text from a web page safe to show to a model or a user.
package plain

import (
	"fmt"
	"math"
	"strings"
	"unicode"
)

// NoLimit makes Line keep a line of any length.
const NoLimit = math.MaxInt

// Visible removes the characters that a reader would not see, or that could drive a terminal or reorder text.
// It keeps line breaks, and turns a tab into a space. Use it for text that someone is asked to approve.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || ' ' <= r && r <= '~':
			return r
		case r == '\t':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, text)
}

// Line returns the Visible text as one line of at most limit characters.
func Line(text string, limit int) string {
	spaced := strings.Join(strings.Fields(text), " ")
	line := []rune(strings.Join(strings.Fields(Visible(spaced)), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// ForTerminal writes control codes, and the marks that reorder text, as escapes such as \u001b. It keeps tabs and
// line breaks. Use it for data: nothing is removed, and JSON keeps its value.
func ForTerminal(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\t\n", unicode.Cc, unicode.Bidi_Control)
}

// ForCell is ForTerminal for a spreadsheet, which needs carriage returns and the marks of right-to-left text.
func ForCell(text string) string { return escape(text, "\t\r\n", unicode.Cc) }

func escape(text, except string, classes ...*unicode.RangeTable) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if (r < ' ' || r > '~') && unicode.In(r, classes...) && !strings.ContainsRune(except, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
