package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"run-browser/internal/textfile"
	"run-browser/internal/wire"
)

// decode returns source as UTF-8 whose lines end in \n. Reading it fails at
// the first byte that isn't text in the file's encoding.
func decode(source io.Reader, name, label string) (io.Reader, error) {
	named, err := encodingNamed(label)
	if err != nil {
		return nil, err
	}
	raw := bufio.NewReader(source)
	start, err := raw.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if kind := binaryKind(start); kind != "" {
		return nil, wire.Errorf(wire.Usage, "%s is %s, not text.", name, kind).WithHint("Save or unpack it as CSV first.")
	}
	check := &cleaner{line: 1, encoding: "UTF-8"}
	switch _, saved := textfile.Decode(start); {
	case len(saved.BOM) > 0: // The cleaner drops the mark.
		named, check.encoding = saved.Encoding, "the Unicode that the file starts in"
	case named != nil:
		check.encoding, check.strict = label, named != unicode.UTF8
	default:
		named = saved.Encoding
	}
	if named == unicode.UTF8 {
		return transform.NewReader(raw, check), nil
	}
	return transform.NewReader(transform.NewReader(raw, named.NewDecoder()), check), nil
}

// encodingNamed looks up an encoding by its WHATWG label, or by its name in Windows or Python.
func encodingNamed(label string) (encoding.Encoding, error) {
	name := strings.ToLower(strings.TrimSpace(label))
	switch strings.NewReplacer("-", "", "_", "").Replace(name) {
	case "":
		return nil, nil
	case "utf8sig", "cp65001":
		name = "utf-8"
	case "cp949", "ms949", "uhc", "euckr":
		name = "euc-kr"
	case "cp932", "shiftjis":
		name = "shift_jis"
	case "eucjp":
		name = "euc-jp"
	case "cp936":
		name = "gbk"
	case "cp950":
		name = "big5"
	case "cp874":
		name = "windows-874"
	case "latin1":
		name = "latin1"
	case "macroman":
		name = "macintosh"
	case "utf16", "utf16le":
		name = "utf-16le"
	case "utf16be":
		name = "utf-16be"
	case "cp437":
		return charmap.CodePage437, nil
	case "cp850":
		return charmap.CodePage850, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "--encoding %s is not an encoding.", label).WithHint("%s", commonEncodings)
	}
	return found, nil
}

const commonEncodings = "Common encodings are cp1252 (Western), cp949 (Korean), cp932 (Japanese), gbk and big5 (Chinese), cp1251 (Cyrillic)."

func binaryKind(start []byte) string {
	switch text := string(start); {
	case strings.HasPrefix(text, "PK\x03\x04"):
		return "a workbook or a zip archive"
	case strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		return "an Excel workbook"
	case strings.HasPrefix(text, "\x1f\x8b"):
		return "a gzip archive"
	case strings.HasPrefix(text, "%PDF-"):
		return "a PDF"
	case strings.HasPrefix(text, `{\rtf`):
		return "a rich-text document"
	}
	return ""
}

// cleaner validates UTF-8, and converts CRLF and CR to LF. It removes byte order marks and DOS end-of-file marks, which
// also occur in the middle of concatenated files.
type cleaner struct {
	transform.NopResetter
	encoding string
	// strict treats U+FFFD as a byte that the decoder couldn't decode.
	strict  bool
	line    int
	midLine bool
	afterCR bool
}

func (c *cleaner) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const byteOrderMark, endOfFile = '\ufeff', '\x1a'
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		letter, size := utf8.DecodeRune(src[read:])
		if written+size > len(dst) {
			return written, read, transform.ErrShortDst
		}
		switch {
		case letter == 0:
			return written, read, &lineError{c.line, "this contains a zero byte, so it is not text",
				"Remove it. If the file is UTF-16, pass --encoding utf-16le."}
		case letter == utf8.RuneError && (size == 1 || c.strict):
			return written, read, &lineError{c.line, fmt.Sprintf("this is not text in %s", c.encoding),
				"Name the file's encoding with --encoding, or save it as UTF-8. " + commonEncodings}
		case letter == '\n' && c.afterCR, letter == endOfFile, letter == byteOrderMark && !c.midLine:
		case letter == '\n' || letter == '\r':
			dst[written] = '\n'
			written++
			c.line++
			c.midLine = false
		default:
			written += copy(dst[written:], src[read:read+size])
			c.midLine = true
		}
		c.afterCR = letter == '\r'
		read += size
	}
	return written, read, nil
}
