package config

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// decodeText returns a file as UTF-8 with no byte order mark, and the encoding
// that writes it back as it was. Bytes that aren't valid UTF-8 are left for
// the parser to refuse.
func decodeText(data []byte) ([]byte, encoding.Encoding) {
	var saved encoding.Encoding
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return data[3:], unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		saved = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		saved = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case len(data) > 1 && data[0] != 0 && data[1] == 0:
		saved = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) > 1 && data[0] == 0 && data[1] != 0:
		saved = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return data, encoding.Nop
	}
	text, err := saved.NewDecoder().Bytes(data)
	if err != nil {
		return data, encoding.Nop
	}
	return text, saved
}
