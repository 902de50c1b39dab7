package readback

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Ambiguous is a formatted number such as 1.250, whose one separator may either group thousands or start decimals.
type Ambiguous struct {
	separator string
	// Whole and Fraction are its two readings.
	Whole, Fraction float64
}

// Evidence is what a page reveals about how it reads a field's number.
type Evidence struct {
	// Numbers are the plain numbers that the page keeps with the field.
	Numbers []float64 `json:"numbers"`
	// Decimal is the separator that the field is known to use for decimals.
	Decimal string `json:"decimal"`
	// LanguageDecimal is that of the page's language, which a mask need not follow.
	LanguageDecimal string `json:"languageDecimal"`
}

var oneSeparator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\D*(\d+)([.,])(\d{3,})\D*$`) })

// AsAmbiguous reports whether a field that was given the whole number want has added a separator that may make it
// another amount.
func AsAmbiguous(want, got string) (Ambiguous, bool) {
	parts := oneSeparator().FindStringSubmatch(got)
	if parts == nil || strings.Contains(want, parts[2]) || strings.Map(onlyDigits, want) != parts[1]+parts[3] {
		return Ambiguous{}, false
	}
	whole, _ := strconv.ParseFloat(parts[1]+parts[3], 64)
	fraction, _ := strconv.ParseFloat(parts[1]+"."+parts[3], 64)
	return Ambiguous{parts[2], whole, fraction}, true
}

// Read reports whether the page takes the number as a whole one, and whether the evidence decides that.
func (n Ambiguous) Read(evidence Evidence) (isWhole, decided bool) {
	switch {
	case evidence.Decimal != "":
		return evidence.Decimal != n.separator, true
	case slices.Contains(evidence.Numbers, n.Fraction):
		return false, true
	case slices.Contains(evidence.Numbers, n.Whole):
		return true, true
	}
	return true, cmp.Or(evidence.LanguageDecimal, ".") != n.separator
}
