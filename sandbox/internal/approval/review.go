package approval

import (
	"fmt"
	"strings"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// lineBreaks replaces everything that ends a line of JavaScript, and so ends a comment.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\t", "  ")

// exactText keeps all of a text with its line breaks, and writes invisible characters as escapes.
func exactText(text string) string {
	var out strings.Builder
	for _, r := range lineBreaks.Replace(text) {
		if (r < ' ' || r > '~') && plain.Visible(string(r)) == "" {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// cleanReview makes a review safe to show, as all of its text comes from a page or a script.
func cleanReview(review wire.Review) wire.Review {
	review.Title, review.Key, review.Question = plain.Line(review.Title, 200), plain.Line(review.Key, 40), plain.Line(review.Question, 1000)
	review.Method, review.URL, review.Kind = plain.Line(review.Method, 20), plain.Line(review.URL, 4000), plain.Line(review.Kind, 400)
	review.Row = plain.Line(review.Row, 200)
	fields := review.Fields
	review.Fields = nil
	for _, field := range fields {
		field.Name, field.Value = plain.Line(field.Name, 200), exactText(field.Value)
		review.Fields = append(review.Fields, field)
	}
	return review
}
