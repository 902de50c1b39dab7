package input

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// record is a line of a table, or several lines if a cell contains line breaks.
type record struct {
	cells         []string
	line, endLine int
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// filled counts the cells that aren't blank.
func (r record) filled() int {
	return len(slices.DeleteFunc(slices.Clone(r.cells), isBlank))
}

// records reads the records that aren't blank. It accepts a quote inside an unquoted cell (5" nail) as text. It refuses
// a quoted cell that never ends, which in the csv package's lazy mode would swallow the following rows.
type records struct {
	parser *csv.Reader
	window *window
}

// newRecords reads text, which starts after the skipped lines of its file.
func newRecords(text io.Reader, delimiter rune, skipped int) *records {
	window := newWindow(text)
	window.line += skipped
	parser := csv.NewReader(window)
	parser.Comma, parser.FieldsPerRecord = delimiter, -1
	return &records{parser, window}
}

func (r *records) next() (record, error) {
	for {
		cells, err := r.parser.Read()
		line := r.window.line
		raw := r.window.advance(r.parser.InputOffset())
		text := bytes.TrimLeft(raw, "\n")
		line += len(raw) - len(text)
		if errors.Is(err, csv.ErrBareQuote) {
			cells, err = r.parseLeniently(text)
		}
		if _, ok := errors.AsType[*csv.ParseError](err); ok {
			return record{}, &lineError{line, "a cell starts with a quote but doesn't end with one",
				`Close the quote, and double each quote inside the cell: "say ""hi""".`}
		}
		if err != nil {
			return record{}, err
		}
		found := record{cells, line, line + bytes.Count(bytes.TrimSuffix(text, []byte{'\n'}), []byte{'\n'})}
		if found.filled() > 0 {
			return found, nil
		}
	}
}

func (r *records) parseLeniently(text []byte) ([]string, error) {
	parser := csv.NewReader(strings.NewReader(strings.TrimSuffix(string(text), "\n") + "\n"))
	parser.Comma, parser.LazyQuotes = r.parser.Comma, true
	// `a, "b, c"` has a quoted cell after a space. Trimming would eat a tab delimiter, though.
	parser.TrimLeadingSpace = parser.Comma != '\t' && bytes.Contains(text, []byte(string(parser.Comma)+` "`))
	cells, err := parser.Read()
	if err == nil && strings.HasSuffix(cells[len(cells)-1], "\n") {
		return nil, &csv.ParseError{Err: csv.ErrQuote}
	}
	return cells, err
}

func (r *reader) readTable(format string) error {
	shape, err := r.layout(format)
	if err != nil {
		return err
	}
	for range shape.skip {
		if _, err := r.text.ReadString('\n'); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	rows := newRecords(r.text, shape.delimiter, shape.skip)
	var last record
	for {
		row, err := rows.next()
		if errors.Is(err, io.EOF) {
			if r.count > 1 && r.options.HeaderLine == 0 && shape.header.line > 0 && isTotalsRow(last) {
				return &lineError{last.line, "this looks like a line of totals, not a row", takeAsRowHint(shape.header)}
			}
			return nil
		}
		if err != nil {
			return err
		}
		if len(shape.header.cells) > 1 && slices.Equal(row.cells, shape.header.cells) {
			r.note("left out line %d, which repeats the column names", row.line)
			continue
		}
		last = row
		cells, err := shape.fit(row)
		if err != nil {
			return err
		}
		if err := r.emit(object(shape.names, cells)); err != nil {
			return err
		}
	}
}

// fit returns a cell for each name.
func (l layout) fit(row record) ([]string, error) {
	if len(row.cells) < len(l.names) {
		return nil, &lineError{row.line, fmt.Sprintf("%s has %d of the %d cells that %s names",
			excerpt(strings.Join(row.cells, string(l.delimiter))), len(row.cells), len(l.names), l.namedBy()),
			fmt.Sprintf("Add a %q for each empty cell, or remove the line if it isn't a row.", l.delimiter)}
	}
	for i, cell := range row.cells {
		if unnamed := i >= len(l.names) || l.names[i] == ""; unnamed && !isBlank(cell) && (i > 0 || !l.indexed) {
			return nil, &lineError{row.line, fmt.Sprintf("cell %d, %s, has no column name in %s", i+1, excerpt(cell), l.namedBy()),
				fmt.Sprintf("Name the column, or quote a cell that contains %q. If the names are on another line, pass --header-line N.", l.delimiter)}
		}
		if l.padded {
			row.cells[i] = strings.TrimSpace(cell)
		}
	}
	return row.cells, nil
}

func (l layout) namedBy() string {
	if l.header.line == 0 {
		return "the header"
	}
	return fmt.Sprintf("line %d", l.header.line)
}
