// Package readback decides whether a field kept the text that was entered, allowing for reformatting.
package readback

import (
	"regexp"
	"slices"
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
	if wanted, isAmount := parseAmount(want); isAmount && (strings.ContainsAny(want, ".-") || signedOrDecimal().MatchString(got)) {
		// In 1,250 the comma could be decimal, but it is far more likely that a mask has dropped the point of 1.250.
		return equalsAmount(got, wanted) && (!strings.Contains(want, ".") || !commaThousands().MatchString(got) || wanted >= 1000)
	}
	if given, read := digitRuns(want), digitRuns(got); dateOrTime().MatchString(want) && len(read) > 1 {
		// A mask that ignores the separators turns 1/2/2027 into 12/20/27.
		return slices.EqualFunc(given, read, func(a, b string) bool { return strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0") })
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
		// The same digits are another amount if the decimal separator has moved.
		return strict || !signedOrDecimal().MatchString(got) || lastDigits(got) == lastDigits(want)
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

// Shifted reports whether a field has read the last digits of the amount want as decimals, as a till does.
func Shifted(want, got string) bool {
	_, isAmount := parseAmount(want)
	digits := func(text string) string { return strings.TrimLeft(strings.Map(onlyDigits, text), "0") }
	return isAmount && signedOrDecimal().MatchString(got) && digits(want) == digits(got)
}

// TakenParts returns the parts of want that are missing before got, if a separator such as a comma ends each of them.
func TakenParts(want, got string) (parts []string) {
	taken, isRest := strings.CutSuffix(want, strings.TrimSpace(got))
	if trimmed := strings.TrimRight(taken, " "); trimmed != "" && strings.ContainsAny(trimmed[len(trimmed)-1:], ",;/") {
		taken = trimmed
	}
	if !isRest || taken == "" || !strings.ContainsAny(taken[len(taken)-1:], ",;/ ") {
		return nil
	}
	for part := range strings.SplitSeq(taken, taken[len(taken)-1:]) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// KeptLines reports whether a rich editor kept the text want. It may restyle characters, such as quotes, but must keep
// each line and its indentation, and add nothing.
func KeptLines(want, got string) bool {
	lines := func(text string) []string {
		return strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\u00A0", " "), " \n"), "\n")
	}
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	return slices.EqualFunc(lines(want), lines(got), func(wanted, line string) bool {
		return normalize(wanted, true) == normalize(line, true) && countWords(wanted) == countWords(line) && indent(wanted) == indent(line)
	})
}

// DrawnPart reports whether drawn is a run of whole lines of text, and returns how many lines it has.
func DrawnPart(text, drawn string) (lines int, found bool) {
	return strings.Count(drawn, "\n") + 1, strings.TrimSpace(drawn) != "" && strings.Contains("\n"+text+"\n", "\n"+drawn+"\n")
}

// ShowsTyped reports whether the drawn lines of a code editor contain text. If partial, the first lines of the text may
// have scrolled out of view.
func ShowsTyped(text, drawn string, partial bool) bool {
	if strings.Contains(text, "\t") {
		// Some editors draw a tab as spaces.
		withoutBlanks := strings.NewReplacer(" ", "", "\t", "")
		text, drawn = withoutBlanks.Replace(text), withoutBlanks.Replace(drawn)
	}
	for rest := text; partial && strings.Count(rest, "\n") > 1; {
		if _, rest, _ = strings.Cut(rest, "\n"); strings.HasPrefix(drawn, rest) {
			return true
		}
	}
	return strings.Contains(drawn, text)
}

// FirstDifference returns the number of the first line in which two texts differ, and that line of each.
func FirstDifference(want, got string) (number int, wanted, line string) {
	for number = 1; ; number++ {
		var moreWanted, moreGot bool
		wanted, want, moreWanted = strings.Cut(want, "\n")
		line, got, moreGot = strings.Cut(got, "\n")
		if wanted != line || !moreWanted && !moreGot {
			return number, wanted, line
		}
	}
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

func digitRuns(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return onlyDigits(r) < 0 })
}

// lastDigits returns the last run of digits in text.
func lastDigits(text string) string {
	runs := digitRuns(text)
	if len(runs) == 0 {
		return ""
	}
	return runs[len(runs)-1]
}

func isDigits(text string) bool { return strings.Map(onlyDigits, text) == text }

var plainAmount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-?(\d+|\d{1,3}(,\d{3})+)?(\.\d+)?$`) })

// signedOrDecimal matches a formatted amount that is negative or has decimals, and so is more than a row of digits.
var signedOrDecimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\D*((\d+|\d{1,3}([,'’\pZ]\d{2,3})+)\.\d{1,2}|(\d+|\d{1,3}([.'’\pZ]\d{3})+),\d{1,2}|0[.,]\d+|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(\.\d{3})+,\d+)\D*$|^\p{Sc}?[-−]\p{Sc}?[\d.,]+\D*$`)
})

var dateOrTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((\d\d?|\d{4})[-/.]\d\d?[-/.](\d\d?|\d{4})|\d\d?[/:](\d\d?|\d{4})(:\d\d)?)$`)
})

var commaThousands = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\D*[1-9]\d{0,2},\d{3}\D*$`) })

func parseAmount(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return value, err == nil && plainAmount().MatchString(text)
}

// equalsAmount reports whether a formatted amount equals want, with either a point or a comma as its decimal separator.
func equalsAmount(formatted string, want float64) bool {
	for _, decimal := range ".," {
		// A separator that has fewer than three digits after it, or only a zero before it, doesn't group thousands.
		if last := strings.LastIndexAny(strings.TrimRight(formatted, ".,"), ".,"); last >= 0 && rune(formatted[last]) != decimal {
			whole, rest := strings.Map(onlyDigits, formatted[:last]), strings.Map(onlyDigits, formatted[last:])
			if whole != "" && rest != "" && (len(rest) < 3 || whole == "0") {
				continue
			}
		}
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
