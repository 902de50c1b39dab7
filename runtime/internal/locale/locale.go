// Package locale provides the data for a script's Intl: how a locale formats numbers and money, sorts text and changes
// case.
package locale

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/collate"
	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// Canonical returns the usual spelling of a language tag, or "" for a bad one.
func Canonical(tag string) string {
	parsed, err := language.Parse(tag)
	if err != nil || strings.Contains(tag, "_") {
		return ""
	}
	return parsed.String()
}

// Symbols says how a locale writes numbers. In a pattern # is the digits, ¤
// the currency and - the sign.
type Symbols struct {
	Decimal string `json:"decimal"`
	Group   string `json:"group"`
	Minus   string `json:"minus"`
	NaN     string `json:"nan"`
	// GroupSize is the size of each group but the last, which has three digits.
	GroupSize int `json:"groupSize"`
	// GroupFrom is the fewest digits that are grouped.
	GroupFrom int    `json:"groupFrom"`
	Percent   string `json:"percent"`
	Money     string `json:"money"`
}

// moneyPattern returns the position of the currency, which x/text doesn't provide. It returns "" for a locale whose
// numbers haven't been compared with ICU's.
func moneyPattern(tag string) string {
	for pattern, tags := range map[string]string{
		"-¤#": "en en-US en-GB en-CA en-AU en-NZ en-IE en-IN en-SG en-PH es-MX es-US hi hi-IN id id-ID " +
			"ja ja-JP ko ko-KR th th-TH tr tr-TR zh zh-CN zh-TW zh-HK",
		"-#\u00a0¤": "cs cs-CZ da da-DK de de-DE el el-GR es es-ES fi fi-FI fr fr-FR fr-CA hu hu-HU it it-IT " +
			"pl pl-PL pt-PT ro ro-RO ru ru-RU sv sv-SE uk uk-UA vi vi-VN",
		"-¤\u00a0#": "pt pt-BR",
		"¤\u00a0-#": "nl nl-NL",
	} {
		if slices.Contains(strings.Fields(tags), tag) {
			return pattern
		}
	}
	return ""
}

// Numbers returns a locale's symbols, or nil if it isn't supported.
func Numbers(tag string) *Symbols {
	symbols := &Symbols{Money: moneyPattern(tag), GroupFrom: 4, NaN: "NaN"}
	if symbols.Money == "" {
		return nil
	}
	printer := message.NewPrinter(language.Make(tag))
	sample := printer.Sprint(number.Decimal(-11111111.1))
	marks := strings.FieldsFunc(sample, func(char rune) bool { return char == '1' })
	symbols.Minus, symbols.Group, symbols.Decimal = marks[0], marks[1], marks[len(marks)-1]
	symbols.GroupSize = len(strings.Split(sample, symbols.Group)[1])
	symbols.Percent = "-" + strings.Replace(printer.Sprint(number.Percent(0.01)), "1", "#", 1)

	// These values are missing from x/text, or come from an older CLDR there.
	switch tag {
	case "fr", "fr-FR":
		symbols.Group = "\u202f"
	case "es", "es-ES", "it", "it-IT", "hu", "hu-HU", "pl", "pl-PL", "pt-PT":
		symbols.GroupFrom = 5
	case "es-MX", "es-US":
		symbols.Percent = "-#%"
	case "fi", "fi-FI":
		symbols.NaN = "epäluku"
	case "ru", "ru-RU":
		symbols.NaN = "не\u00a0число"
	case "zh-TW", "zh-HK":
		symbols.NaN = "非數值"
	}
	return symbols
}

// Money says how a locale writes a currency.
type Money struct {
	Symbol       string `json:"symbol"`
	NarrowSymbol string `json:"narrowSymbol"`
	Digits       int    `json:"digits"`
}

// Currency returns the Money for an ISO code, or nil for an unknown one.
func Currency(tag, code string) *Money {
	unit, err := currency.ParseISO(code)
	if err != nil {
		return nil
	}
	printer := message.NewPrinter(language.Make(tag))
	digits, _ := currency.Standard.Rounding(unit)
	if code == "HUF" || code == "RSD" { // changed since x/text's CLDR
		digits = map[string]int{"HUF": 0, "RSD": 2}[code]
	}
	return &Money{
		Symbol:       cmp.Or(newerSymbol(tag, code), printer.Sprint(currency.Symbol(unit))),
		NarrowSymbol: printer.Sprint(currency.NarrowSymbol(unit)),
		Digits:       digits,
	}
}

// newerSymbol returns a symbol that has changed since x/text's CLDR, or "".
func newerSymbol(tag, code string) string {
	switch tag + " " + code {
	case "da USD", "da-DK USD":
		return "US$"
	case "en-IN USD", "en-PH USD":
		return "$"
	case "en-PH JPY", "vi JPY", "vi-VN JPY", "zh CNY", "zh-CN CNY":
		return "¥"
	case "th THB", "th-TH THB":
		return "฿"
	case "en PHP", "en-US PHP":
		return "₱"
	}
	return ""
}

// Collator returns the comparison of Intl.Collator with those options.
func Collator(tag, sensitivity string, numeric bool) func(a, b string) int {
	var options []collate.Option
	switch sensitivity {
	case "base":
		options = append(options, collate.Loose)
	case "accent":
		options = append(options, collate.IgnoreCase, collate.IgnoreWidth)
	}
	collator := collate.New(language.Make(tag), options...)
	if !numeric {
		return collator.CompareString
	}
	return func(a, b string) int {
		width := max(longestNumber(a), longestNumber(b))
		return collator.CompareString(padNumbers(a, width), padNumbers(b, width))
	}
}

const digits = "0123456789"

func longestNumber(text string) int {
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(char rune) bool { return char < '0' || char > '9' }) {
		longest = max(longest, len(run))
	}
	return longest
}

// padNumbers gives all runs of digits one width, so that they sort by value.
// The collator's own Numeric option misplaces zeros.
func padNumbers(text string, width int) string {
	var out strings.Builder
	for {
		start := strings.IndexAny(text, digits)
		if start < 0 {
			return out.String() + text
		}
		rest := strings.TrimLeft(text[start:], digits)
		run := text[start : len(text)-len(rest)]
		out.WriteString(text[:start] + strings.Repeat("0", width-len(run)) + run)
		text = rest
	}
}

// ChangeCase returns text in a locale's upper or lower case.
func ChangeCase(tag, text string, upper bool) string {
	if upper {
		return cases.Upper(language.Make(tag)).String(text)
	}
	return cases.Lower(language.Make(tag)).String(text)
}
