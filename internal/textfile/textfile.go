// Package textfile turns the bytes of a file that a user saved into UTF-8 text.
package textfile

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	utf32LE = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	utf32BE = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
)

// Format describes how a file was saved, so that it can be written back in the same way.
type Format struct {
	// Encoding is encoding.Nop for UTF-8.
	Encoding encoding.Encoding
	// BOM is the byte order mark that the file starts with, if it has one.
	BOM []byte
}

// Decode returns data as UTF-8 without a byte order mark. It reads UTF-8, UTF-16, and UTF-32 that has a mark.
// Invalid UTF-8 is returned unchanged, so that the caller can report where it is.
func Decode(data []byte) ([]byte, Format) {
	format := Format{Encoding: unmarkedEncoding(data[:min(len(data), 512)])}
	// UTF-32LE comes before UTF-16LE, because its mark starts with the same two bytes.
	for _, candidate := range []encoding.Encoding{encoding.Nop, utf32LE, utf32BE, utf16LE, utf16BE} {
		if mark, _ := candidate.NewEncoder().Bytes([]byte(byteOrderMark)); bytes.HasPrefix(data, mark) {
			format = Format{candidate, mark}
			break
		}
	}
	text, _ := format.Encoding.NewDecoder().Bytes(data[len(format.BOM):]) // These decoders never fail.
	return text, format
}

// unmarkedEncoding recognizes UTF-16 by the zero byte in each of its ASCII characters.
func unmarkedEncoding(start []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	if (zeros[0]+zeros[1])*8 < len(start) && bytes.IndexByte(start[:min(len(start), 2)], 0) < 0 {
		return encoding.Nop
	}
	switch {
	case zeros[1] > zeros[0]:
		return utf16LE
	case zeros[0] > zeros[1]:
		return utf16BE
	}
	return encoding.Nop
}

// TrimBOM removes the byte order mark from text that is known to be UTF-8, and must not be read as anything else.
func TrimBOM(text string) string { return strings.TrimPrefix(text, byteOrderMark) }
