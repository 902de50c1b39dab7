package textfile

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
)

func TestDecodeReadsEachFormatAndCanWriteItBack(t *testing.T) {
	for _, want := range []string{"a = 1\n", "가격,qty\n김치,1\n", "# " + strings.Repeat("김치", 300) + "\n"} {
		for name, saved := range map[string]struct {
			encoding encoding.Encoding
			mark     string
		}{
			"UTF-8": {encoding.Nop, ""}, "UTF-8 with a mark": {encoding.Nop, byteOrderMark},
			"UTF-16LE": {utf16LE, ""}, "UTF-16LE with a mark": {utf16LE, byteOrderMark},
			"UTF-16BE": {utf16BE, ""}, "UTF-16BE with a mark": {utf16BE, byteOrderMark},
			"UTF-32LE with a mark": {utf32LE, byteOrderMark}, "UTF-32BE with a mark": {utf32BE, byteOrderMark},
		} {
			data, _ := saved.encoding.NewEncoder().Bytes([]byte(saved.mark + want))
			text, format := Decode(data)
			again, _ := format.Encoding.NewEncoder().Bytes(text)
			if string(text) != want || !bytes.Equal(append(format.BOM, again...), data) {
				t.Errorf("%s: got %.30q, want %.30q", name, text, want)
			}
		}
	}
}

func TestDecodeLeavesInvalidTextForTheCaller(t *testing.T) {
	for data, want := range map[string]string{
		"": "", "caf\xe9": "caf\xe9", "\ufeffcaf\xe9": "caf\xe9", "a stray \x00 in UTF-8": "a stray \x00 in UTF-8",
	} {
		if text, _ := Decode([]byte(data)); string(text) != want {
			t.Errorf("%q: got %q, want %q", data, text, want)
		}
	}
}
