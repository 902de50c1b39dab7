package runtime

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toBytes encodes text as Node's Buffer does, into an ArrayBuffer.
func (m *machine) toBytes(value goja.Value, codec string) goja.ArrayBuffer {
	var data []byte
	switch codec {
	case "hex":
		data, _ = hex.DecodeString(value.String()) // The bytes before a bad digit are kept.
	case "base64", "base64url":
		data = decodeLooseBase64(value.String())
	case "latin1", "ascii", "utf16le":
		units, _ := value.ToString().(goja.String)
		for i := range units.Length() {
			if data = append(data, byte(units.CharAt(i))); codec == "utf16le" {
				data = append(data, byte(units.CharAt(i)>>8))
			}
		}
	default:
		data = []byte(value.String())
	}
	return m.vm.NewArrayBuffer(data)
}

// decodeLooseBase64 accepts both base64 alphabets, skips other characters, and stops at padding.
func decodeLooseBase64(text string) []byte {
	text, _, _ = strings.Cut(text, "=")
	text = strings.Map(func(char rune) rune {
		switch {
		case char == '-':
			return '+'
		case char == '_':
			return '/'
		case char == '+', char >= '/' && char <= '9', char >= 'A' && char <= 'Z', char >= 'a' && char <= 'z':
			return char
		}
		return -1
	}, text)
	data, _ := base64.RawStdEncoding.DecodeString(text) // only a lone last digit is left out
	return data
}

// toText decodes bytes as Node's Buffer does.
func (m *machine) toText(view goja.Value, codec string) goja.Value {
	data := m.bytes(view)
	var units []uint16
	switch codec {
	case "hex":
		return m.vm.ToValue(hex.EncodeToString(data))
	case "base64":
		return m.vm.ToValue(base64.StdEncoding.EncodeToString(data))
	case "base64url":
		return m.vm.ToValue(base64.RawURLEncoding.EncodeToString(data))
	case "latin1", "ascii":
		for _, b := range data {
			if codec == "ascii" {
				b &= 0x7f
			}
			units = append(units, uint16(b))
		}
	case "utf16le":
		for ; len(data) > 1; data = data[2:] {
			units = append(units, binary.LittleEndian.Uint16(data))
		}
	default:
		if !utf8.Valid(data) {
			data, _ = unicode.UTF8.NewDecoder().Bytes(data) // It replaces bad bytes, and never fails.
		}
		return m.vm.ToValue(string(data))
	}
	return goja.StringFromUTF16(units)
}

func (m *machine) indexOf(haystack, needle goja.Value, last bool) int {
	if last {
		return bytes.LastIndex(m.bytes(haystack), m.bytes(needle))
	}
	return bytes.Index(m.bytes(haystack), m.bytes(needle))
}

// encodingName returns the WHATWG name behind a label, or "".
func encodingName(label string) string {
	codec, err := htmlindex.Get(label)
	if err != nil || codec == encoding.Replacement {
		return ""
	}
	name, _ := htmlindex.Name(codec)
	return name
}

// newDecoder returns a function that decodes a stream piece by piece. If
// fatal is set, it returns null for a piece that isn't valid.
func (m *machine) newDecoder(name string, fatal bool) func(view goja.Value, more bool) goja.Value {
	codec := must(htmlindex.Get(name))
	decoder := codec.NewDecoder()
	// A decoder marks bad input with U+FFFD, which some encodings can also contain as a real character.
	genuine, _ := codec.NewEncoder().Bytes([]byte("\ufffd"))
	var pending []byte
	return func(view goja.Value, more bool) goja.Value {
		input := append(pending, m.bytes(view)...) //nolint:gocritic // pending is set below
		const growth = 3                           // a byte becomes at most U+FFFD
		output := make([]byte, growth*len(input)+utf8.UTFMax)
		written, read, err := decoder.Transform(output, input, !more)
		pending, output = bytes.Clone(input[read:]), output[:written]
		if !more {
			pending = nil
			decoder.Reset()
		}
		marks := bytes.Count(output, []byte("\ufffd"))
		if len(genuine) > 0 {
			marks -= bytes.Count(input[:read], genuine)
		}
		if err != nil && !errors.Is(err, transform.ErrShortSrc) || fatal && marks > 0 {
			return goja.Null()
		}
		return m.vm.ToValue(string(output))
	}
}
