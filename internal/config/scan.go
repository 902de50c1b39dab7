package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// lineError is a mistake on one line of the config.
type lineError struct {
	line          int
	message, hint string
}

func errorAt(line int, format string, args ...any) *lineError {
	return &lineError{line: line, message: fmt.Sprintf(format, args...)}
}

func (f *lineError) withHint(format string, args ...any) *lineError {
	f.hint = fmt.Sprintf(format, args...)
	return f
}

func (f *lineError) in(path string) string {
	return fmt.Sprintf("%s:%d: %s", path, f.line, f.message)
}

// entry is a table header or a key with its value. Its path is complete, whether the file uses a header, a dotted key
// or an inline table.
type entry struct {
	path []string
	value
	// keyStart is the offset of the key as it is written.
	keyStart int
}

type value struct {
	kind  unstable.Kind
	text  string
	items []value
	line  int
	// start and end are the offsets of a string, with its quotes.
	start, end int
}

func (e entry) name() string { return strings.Join(e.path, ".") }

func (e entry) isTable() bool { return e.kind == unstable.Table || e.kind == unstable.InlineTable }

// scan lists a document's entries in order.
func scan(text []byte) ([]entry, *lineError) {
	if len(text) == 0 {
		return nil, nil
	}
	// The low-level parser would accept a key that is set twice, so validate the document first.
	var document map[string]any
	if err := toml.Unmarshal(text, &document); err != nil {
		return nil, syntaxError(text, err)
	}
	s := scanner{text: text, line: 1}
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			s.add(table, node)
		} else {
			table = s.add(nil, node)
		}
	}
	return s.entries, nil
}

type scanner struct {
	text    []byte
	entries []entry
	// line is the line at offset, which only moves forward.
	offset, line int
}

func (s *scanner) lineAt(raw unstable.Range) int {
	if offset := int(raw.Offset); offset > s.offset {
		s.line += bytes.Count(s.text[s.offset:offset], []byte("\n"))
		s.offset = offset
	}
	return s.line
}

// add records a header or a key and its value, and returns its path.
func (s *scanner) add(table []string, node *unstable.Node) []string {
	e := entry{path: slices.Clone(table), value: value{kind: node.Kind}}
	for key := node.Key(); key.Next(); {
		if len(e.path) == len(table) {
			e.keyStart, e.line = int(key.Node().Raw.Offset), s.lineAt(key.Node().Raw)
		}
		e.path = append(e.path, string(key.Node().Data))
	}
	if node.Kind == unstable.KeyValue {
		e.value = s.valueOf(node.Value())
	}
	s.entries = append(s.entries, e)
	if e.kind == unstable.InlineTable {
		for child := node.Value().Children(); child.Next(); {
			s.add(e.path, child.Node())
		}
	}
	return e.path
}

func (s *scanner) valueOf(node *unstable.Node) value {
	start := int(node.Raw.Offset)
	v := value{kind: node.Kind, text: string(node.Data), line: s.lineAt(node.Raw), start: start, end: start + int(node.Raw.Length)}
	if node.Kind == unstable.Array {
		for child := node.Children(); child.Next(); {
			v.items = append(v.items, s.valueOf(child.Node()))
		}
	}
	return v
}

func syntaxError(text []byte, err error) *lineError {
	line := 1
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = located.Position()
	}
	f := errorAt(line, "not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	lines := bytes.Split(text, []byte("\n"))
	written := bytes.TrimSuffix(lines[max(0, min(line, len(lines))-1)], []byte("\r"))
	switch {
	case !utf8.Valid(written), bytes.IndexByte(written, 0) >= 0:
		return f.withHint("Save the file as UTF-8.")
	case bytes.ContainsRune(written, '\r'):
		return f.withHint("Save the file with LF or CRLF line endings.")
	case bytes.ContainsAny(written, "“”‘’"):
		return f.withHint(`Use straight quotes: ".`)
	case bytes.ContainsAny(written, "\u00a0\u200b\u3000\ufeff"):
		return f.withHint("The line contains an invisible character or a special space. Retype it.")
	case strings.Contains(f.message, "already"):
		return f.withHint("Write each section and key once.")
	default:
		return f.withHint(`Write key = "text" or key = ["a", "b"], under a [section].`)
	}
}
