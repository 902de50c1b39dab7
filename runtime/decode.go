package runtime

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// decode converts valid JSON, which every RawMessage from the daemon is, to a value. The VM's own JSON.parse would
// replace a lone surrogate.
func (m *machine) decode(data json.RawMessage) goja.Value {
	return (&decoder{vm: m.vm, rest: data}).value()
}

type decoder struct {
	vm   *goja.Runtime
	rest []byte
}

// peek skips white space and separators, and returns the next byte.
func (d *decoder) peek() byte {
	for d.rest[0] <= ' ' || d.rest[0] == ',' || d.rest[0] == ':' {
		d.rest = d.rest[1:]
	}
	return d.rest[0]
}

func (d *decoder) value() goja.Value {
	switch d.peek() {
	case '"':
		return d.string()
	case '[':
		var items []any
		for d.rest = d.rest[1:]; d.peek() != ']'; {
			items = append(items, d.value())
		}
		d.rest = d.rest[1:]
		return d.vm.NewArray(items...)
	case '{':
		object := d.vm.NewObject()
		for d.rest = d.rest[1:]; d.peek() != '}'; {
			key := d.string().String()
			check(object.DefineDataProperty(key, d.value(), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
		}
		d.rest = d.rest[1:]
		return object
	default:
		return d.literal()
	}
}

func (d *decoder) literal() goja.Value {
	end := bytes.IndexAny(d.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(d.rest)
	}
	word := string(d.rest[:end])
	d.rest = d.rest[end:]
	switch word {
	case "null":
		return goja.Null()
	case "true", "false":
		return d.vm.ToValue(word == "true")
	default:
		number, _ := strconv.ParseFloat(word, 64) // out of range is infinite, as in JavaScript
		return d.vm.ToValue(number)
	}
}

func (d *decoder) string() goja.Value {
	rest := d.rest[1:]
	if end := bytes.IndexAny(rest, `"\`); rest[end] == '"' {
		d.rest = rest[end+1:]
		return d.vm.ToValue(string(rest[:end]))
	}
	var out goja.StringBuilder
	for rest[0] != '"' {
		char, size := utf8.DecodeRune(rest)
		switch {
		case char != '\\':
		case rest[1] == 'u':
			unit, _ := strconv.ParseUint(string(rest[2:6]), 16, 16)
			char, size = rune(unit), 6
		default:
			char, size = rune("\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, rest[1])]), 2
		}
		out.WriteRune(char)
		rest = rest[size:]
	}
	d.rest = rest[1:]
	return out.String()
}
