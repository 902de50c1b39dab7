// Package readback decides whether a field kept the text that was entered, allowing for reformatting.
package readback

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Kept reports whether a field kept the text want. before is its earlier value and got is its value now. Reformatting
// is allowed, but losing characters is not.
func Kept(want, before, got string) bool {
	if got == want {
		return true
	}
	if wanted, isAmount := parseAmount(want); isAmount && strings.ContainsAny(want, ".-") {
		return equalsAmount(got, wanted)
	}
	if whole, cents, _ := strings.Cut(want, ","); whole != "" && len(cents) > 0 && len(cents) <= 2 && isDigits(whole+cents) {
		wanted, _ := parseAmount(whole + "." + cents)
		return equalsAmount(got, wanted)
	}
	if !strings.ContainsFunc(want, unicode.IsDigit) && countWords(got) < countWords(want) {
		return false
	}
	strict := punctuationMatters(want)
	wantedMarks, oldMarks, gotMarks := normalize(want, strict), normalize(before, strict), normalize(got, strict)
	switch {
	case gotMarks == wantedMarks:
		return true
	case got == before:
		// An unchanged value is only right if it already was the wanted number, with a prefix such as a country code.
		return wantedMarks != "" && isDigits(wantedMarks) && hasPrefixOnly(gotMarks, wantedMarks)
	case wantedMarks == "":
		// An empty input mask still shows its fixed parts.
		return len(gotMarks) < len(oldMarks) && (isDigits(gotMarks) && len(gotMarks) <= 3 || strings.Contains(got, "_"))
	case isDigits(wantedMarks):
		wanted, _ := strconv.ParseFloat(wantedMarks, 64)
		return equalsAmount(got, wanted) && len(wantedMarks) < 16 || hasPrefixOnly(gotMarks, wantedMarks) ||
			strings.Map(onlyDigits, gotMarks) == wantedMarks
	}
	// The page may add a completion or a unit, but the old text must be gone.
	return strings.Contains(gotMarks, wantedMarks) && (oldMarks == "" || gotMarks != oldMarks+wantedMarks && gotMarks != wantedMarks+oldMarks || strings.HasPrefix(wantedMarks, oldMarks) && gotMarks == oldMarks)
}

// Gained reports whether typed text was added to a field. before is the field's earlier unselected text, and got is its
// value now.
func Gained(before, got, text string) bool {
	strict := punctuationMatters(text)
	added, old, now := normalize(text, strict), normalize(before, strict), normalize(got, strict)
	if len(now) < len(old)+len(added) && !strings.ContainsAny(before, "_0") {
		return false
	}
	return strings.Contains(now, added) && (added == "" || got != before)
}

// countWords is used to detect words that were run together.
func countWords(text string) int {
	return len(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Pd, r) }))
}

// hasPrefixOnly reports whether got is the phone number want with at most a country or trunk code before it.
func hasPrefixOnly(got, want string) bool {
	const shortestPhone, longestCode = 7, 3
	return len(want) >= shortestPhone && strings.HasSuffix(got, want) && len(got)-len(want) <= longestCode
}

// punctuationMatters reports whether text is words, where a dot or an @ has meaning. In a number or a code, a mask may
// change the punctuation.
func punctuationMatters(text string) bool {
	return strings.ContainsFunc(text, unicode.IsLetter) || text != "" && !strings.ContainsFunc(text, unicode.IsDigit)
}

// normalize removes what reformatting may change: case, width, spacing and grouping.
func normalize(text string, withPunctuation bool) string {
	return strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune("‘’“”", r) && withPunctuation:
			return map[bool]rune{true: '\'', false: '"'}[r == '‘' || r == '’']
		case unicode.IsSpace(r), unicode.Is(unicode.Pd, r), unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case !withPunctuation && (unicode.IsPunct(r) || unicode.In(r, unicode.Sm, unicode.Sc)):
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
}

func onlyDigits(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func isDigits(text string) bool { return strings.Map(onlyDigits, text) == text }

var plainAmount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(\d+|\d{1,3}(,\d{3})+)?(\.\d+)?$`) })

func parseAmount(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return value, err == nil && plainAmount().MatchString(text)
}

// equalsAmount reports whether a formatted amount equals want, with either a point or a comma as its decimal separator.
func equalsAmount(formatted string, want float64) bool {
	for _, decimal := range ".," {
		bare := strings.Map(func(r rune) rune {
			switch r {
			case decimal:
				return '.'
			case '-', '−':
				return '-'
			}
			return onlyDigits(r)
		}, formatted)
		if got, err := strconv.ParseFloat(bare, 64); err == nil && got == want {
			return true
		}
	}
	return false
}
