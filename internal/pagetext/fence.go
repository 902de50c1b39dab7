// Package pagetext prepares a page's text for a model. It marks the text as untrusted, splits it to fit a budget,
// searches it and compares it. It does not depend on a browser.
package pagetext

import (
	"crypto/rand"
	"encoding/hex"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

var markerWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<<<(\s*(?:end\s+)?untrusted)`)
})

// Fence puts text between two markers that share a token. The token is new
// each time, so no page can know it.
func Fence(text string) string {
	var random [6]byte
	_, _ = rand.Read(random[:]) // never fails
	token := hex.EncodeToString(random[:])
	return "<<<untrusted page content " + token + ">>>\n" + text + "\n<<<end untrusted page content " + token + ">>>"
}

// Disarm alters page text that could be mistaken for a ref or a marker, so "@12" gets a full-width at sign. Addresses
// and versions, such as a@163.com, are not changed.
func Disarm(text string) string {
	if strings.Contains(text, "<<<") {
		text = markerWords().ReplaceAllString(text, "‹‹‹$1")
	}
	var out strings.Builder
	copied := 0
	for at := range len(text) - 1 {
		if text[at] != '@' || text[at+1] < '0' || text[at+1] > '9' {
			continue
		}
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		if before < utf8.RuneSelf && (unicode.IsLetter(before) || unicode.IsDigit(before)) {
			continue
		}
		out.WriteString(text[copied:at])
		out.WriteString("＠")
		copied = at + 1
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

// length counts UTF-16 code units, as JavaScript does.
func length(text string) int {
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// cut splits text after at most limit units, at a space if one is near, so
// that a ref stays whole.
func cut(text string, limit int) (head, tail string) {
	units := 0
	for at, r := range text {
		if units += utf16.RuneLen(r); units <= limit {
			continue
		}
		for _, gap := range []string{") ", "] ", " "} {
			if found := strings.LastIndex(text[:at], gap); found > at/2 {
				return text[:found+len(gap)-1], text[found+len(gap):]
			}
		}
		if ref := strings.LastIndexByte(text[:at], '@'); ref > 0 && at-ref < 12 {
			at = ref
		}
		return text[:at], text[at:]
	}
	return text, ""
}

func shorten(text string, limit int) string {
	if length(text) <= limit {
		return text
	}
	head, _ := cut(text, limit-1)
	return head + "…"
}
