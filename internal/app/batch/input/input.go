// Package input reads the rows of a batch from a table, JSON or a plain list, in the forms that people save them in. If
// a file is ambiguous, it returns an error instead of guessing.
package input

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"run-browser/internal/wire"
)

const (
	// maxRow limits the size of one row, and so the memory that an unclosed quote can use.
	maxRow = 8 << 20
	// sampleSize is how much of the file's start is used to detect its layout.
	sampleSize = 1 << 20
	// valueKey is the key for a row that is a single value.
	valueKey = "value"
)

// Options override what is detected from the file. The zero value detects everything.
type Options struct {
	// Format is csv, tsv, json, jsonl or list.
	Format    string
	Encoding  string
	Delimiter string
	// HeaderLine is the line that names the columns, from 1.
	HeaderLine int
	// Header names the columns of a table that has no such line.
	Header []string
	// Note is called with a message for each line that is skipped.
	Note func(string)
}

// Read calls each with every row as a JSON object, and stops at the first error. The file's name suggests the format
// and appears in errors.
func Read(source io.Reader, name string, options Options, each func(args json.RawMessage) error) error {
	r := &reader{name: name, options: options, each: each}
	err := r.read(source)
	if bad, ok := errors.AsType[*lineError](err); ok {
		return wire.Errorf(wire.Usage, "%s, line %d: %s.", name, bad.line, bad.cause).WithHint("%s", bad.hint)
	}
	if err != nil {
		return wire.AsError(err, wire.Usage)
	}
	if r.count == 0 {
		return wire.Errorf(wire.Usage, "%s has no rows.", name).
			WithHint("A table needs a line of column names, then a line for each row. For bare values, pass --format list.")
	}
	return nil
}

// lineError is an error at a line of the file.
type lineError struct {
	line        int
	cause, hint string
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.cause) }

type reader struct {
	name    string
	options Options
	each    func(json.RawMessage) error
	count   int
	text    *bufio.Reader
	// sample is the start of text, in whole lines.
	sample []byte
}

func (r *reader) read(source io.Reader) error {
	text, err := decode(source, r.name, r.options.Encoding)
	if err != nil {
		return err
	}
	r.text = bufio.NewReaderSize(text, sampleSize)
	sample, err := r.text.Peek(sampleSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if end := bytes.LastIndexByte(sample, '\n'); err == nil && end > 0 {
		sample = sample[:end+1]
	}
	r.sample = bytes.Clone(sample)

	if bytes.HasPrefix(sample, []byte("```")) {
		return &lineError{1, "this is a Markdown code fence", "Remove it, and the one that closes it."}
	}
	format, err := r.format()
	if err != nil {
		return err
	}
	switch format {
	case "json", "jsonl":
		return r.readJSON(format == "json")
	case "list":
		return r.readList()
	default:
		return r.readTable(format)
	}
}

func (r *reader) format() (string, error) {
	switch format := strings.ToLower(r.options.Format); format {
	case "csv", "tsv", "json", "jsonl", "list":
		return format, nil
	case "":
	default:
		return "", wire.Errorf(wire.Usage, "--format %s is not a format.", r.options.Format).WithHint("Use csv, tsv, json, jsonl or list.")
	}
	extension := strings.ToLower(filepath.Ext(r.name))
	switch {
	case extension == ".jsonl" || extension == ".ndjson":
		return "jsonl", nil
	case extension == ".json" || looksLikeJSON(r.sample):
		return "json", nil
	case extension == ".tsv" || extension == ".tab":
		return "tsv", nil
	case extension == ".csv" || r.options.Delimiter != "" || r.options.HeaderLine > 0 || len(r.options.Header) > 0:
		return "csv", nil
	}
	return r.tableOrList(extension == ".txt" || extension == ".list")
}

// tableOrList decides between a table and a list when the file's name doesn't.
func (r *reader) tableOrList(namedAsText bool) (string, error) {
	if declaredDelimiter(r.sample) != 0 {
		return "csv", nil
	}
	if splits := bestSplits(r.sample); len(splits) > 0 {
		best := splits[0]
		first := best.firstFull()
		switch {
		case best.delimiter == '\t':
			return "tsv", nil
		case isAddress(first.cells[0]):
			return "list", nil
		case namedAsText:
			return "", &lineError{first.line, fmt.Sprintf("this could be a table split at %q, or a list of whole lines", best.delimiter),
				"Pass --format csv or --format list."}
		}
		return "csv", nil
	}
	lines := sampleRecords(r.sample, noDelimiter)
	if len(lines) > 1 && !isAddress(lines[0].cells[0]) && all(lines[1:], 0, isAddress) {
		return "", &lineError{lines[0].line, fmt.Sprintf("%s could be a heading or the first item", excerpt(lines[0].cells[0])),
			fmt.Sprintf("Pass --header-line %d if it names the column, or --format list if it is an item.", lines[0].line)}
	}
	return "list", nil
}

func (r *reader) readList() error {
	lines := bufio.NewScanner(r.text)
	lines.Buffer(nil, maxRow)
	number := 0
	for lines.Scan() {
		number++
		if item := strings.TrimSpace(lines.Text()); item != "" {
			if err := r.emit(object([]string{valueKey}, []string{item})); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tooLong(number + 1)
	}
	return lines.Err()
}

func (r *reader) emit(args json.RawMessage) error {
	r.count++
	return r.each(args)
}

func (r *reader) note(format string, args ...any) {
	if r.options.Note != nil {
		r.options.Note(r.name + ": " + fmt.Sprintf(format, args...))
	}
}

// object pairs names with cells, in order. A column without a name is left out.
func object(names, cells []string) json.RawMessage {
	out := []byte{'{'}
	for i, name := range names {
		if name == "" {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(appendString(out, name), ':'), appendString(nil, cells[i])...)
	}
	return append(out, '}')
}

func appendString(out []byte, text string) []byte {
	quoted, _ := wire.Marshal(text) // a string always encodes
	return append(out, quoted...)
}

func excerpt(text string) string {
	if letters := []rune(text); len(letters) > 40 {
		text = string(letters[:40]) + "…"
	}
	return fmt.Sprintf("%q", text)
}

func tooLong(line int) error {
	return &lineError{line, fmt.Sprintf("this row is over %d MB", maxRow>>20), "Look for a quote or bracket that is never closed."}
}

// window keeps the bytes that a parser has read past its last complete row. They are used to find an error's line and
// to parse a row again.
type window struct {
	source   io.Reader
	buffered []byte
	// offset and line give the position where buffered starts.
	offset int64
	line   int
}

func newWindow(source io.Reader) *window { return &window{source: source, line: 1} }

func (w *window) Read(p []byte) (int, error) {
	if len(w.buffered) > maxRow {
		return 0, tooLong(w.line)
	}
	n, err := w.source.Read(p[:min(len(p), 64<<10)])
	w.buffered = append(w.buffered, p[:n]...)
	return n, err
}

// advance drops and returns everything before offset.
func (w *window) advance(offset int64) []byte {
	passed := w.buffered[:offset-w.offset]
	w.buffered, w.offset = w.buffered[len(passed):], offset
	w.line += bytes.Count(passed, []byte{'\n'})
	return passed
}
