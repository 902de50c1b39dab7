package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"run-browser/internal/wire"
)

const (
	sampleRows = 200
	// noDelimiter makes the parser read whole lines, because the cleaner has removed this character.
	noDelimiter = '\x1a'
)

// layout describes how a table's lines become rows.
type layout struct {
	delimiter rune
	// header is the record that names came from, if one did.
	header record
	names  []string
	// skip is the number of lines before the first row.
	skip int
	// padded is set if the spaces around cells are only for alignment.
	padded bool
	// indexed is set if the first column only numbers the rows, as pandas and R write it.
	indexed bool
}

func (r *reader) layout(format string) (layout, error) {
	sample, skip := r.sample, max(r.options.HeaderLine-1, 0)
	if declaredDelimiter(sample) != 0 {
		skip = max(skip, 1)
	}
	sample = blankLines(sample, skip)
	delimiter, err := r.delimiter(sample, format)
	if err != nil {
		return layout{}, err
	}
	if len(r.options.Header) > 0 {
		if r.options.HeaderLine > 0 {
			skip = r.options.HeaderLine
		}
		names, err := columnNames(record{cells: r.options.Header, line: skip + 1})
		return layout{delimiter: delimiter, names: names, skip: skip}, err
	}
	rows := sampleRecords(sample, delimiter)
	if len(rows) == 0 {
		return layout{delimiter: delimiter, skip: skip}, nil
	}
	at := 0
	if r.options.HeaderLine == 0 {
		if slices.IndexFunc(rows, func(row record) bool { return len(row.cells) > 1 }) < 0 && isData(rows[0].cells[0]) {
			return layout{delimiter: delimiter, names: []string{valueKey}, skip: skip}, nil
		}
		if at, err = findHeader(rows); err != nil {
			return layout{}, err
		}
	}
	header := rows[at]
	// The real header may be a malformed line that sampleRecords skipped.
	start := newRecords(bytes.NewReader(sample), delimiter, 0)
	for range at + 1 {
		if _, err := start.next(); err != nil {
			return layout{}, err
		}
	}
	names, err := columnNames(header)
	if err != nil {
		return layout{}, err
	}
	if r.options.HeaderLine == 0 && startsWithUnits(rows[at+1:]) {
		return layout{}, &lineError{rows[at+1].line, "this looks like a line of units, not a row", takeAsRowHint(header)}
	}
	if at > 0 {
		r.note("left out the title above line %d, which names the columns: %s", header.line, strings.Join(names, ", "))
	}
	return layout{
		delimiter: delimiter, header: header, names: names, skip: header.endLine,
		padded:  len(names) > 1 && !slices.ContainsFunc(header.cells[1:len(names)], func(cell string) bool { return cell == strings.TrimSpace(cell) }),
		indexed: names[0] == "" && all(rows[at+1:], 0, isNumber),
	}, nil
}

// blankLines empties the first n lines, so that the other lines keep their numbers.
func blankLines(text []byte, n int) []byte {
	var blanks []byte
	for ; n > 0 && len(text) > 0; n-- {
		_, text, _ = bytes.Cut(text, []byte{'\n'})
		blanks = append(blanks, '\n')
	}
	return append(blanks, text...)
}

// declaredDelimiter reads Excel's first line "sep=;".
func declaredDelimiter(sample []byte) rune {
	first, _, _ := bytes.Cut(sample, []byte{'\n'})
	declared, ok := strings.CutPrefix(strings.ToLower(strings.Trim(string(first), `"`)), "sep=")
	if !ok || len(declared) != 1 {
		return 0
	}
	return rune(declared[0])
}

func (r *reader) delimiter(sample []byte, format string) (rune, error) {
	switch given := r.options.Delimiter; {
	case given == "tab" || given == `\t`:
		return '\t', nil
	case utf8.RuneCountInString(given) == 1 && !strings.ContainsAny(given, "\"\r\n\ufffd"):
		return []rune(given)[0], nil
	case given != "":
		return 0, wire.Errorf(wire.Usage, "--delimiter %q is not a delimiter.", given).WithHint("Give one character, such as ';', or the word tab.")
	}
	if declared := declaredDelimiter(r.sample); declared != 0 {
		return declared, nil
	}
	splits := bestSplits(sample)
	switch {
	case len(splits) == 0 && format == "tsv":
		return '\t', nil
	case len(splits) == 0:
		return delimiterOfFirstLine(sample), nil
	case len(splits) == 1 || splits[0].delimiter == '\t':
		return splits[0].delimiter, nil
	}
	return 0, &lineError{splits[0].firstFull().line, fmt.Sprintf("both %q and %q split every line evenly", splits[0].delimiter, splits[1].delimiter),
		fmt.Sprintf("Choose one, as in --delimiter '%c'.", splits[1].delimiter)}
}

const delimiters = "\t,;|"

// delimiterOfFirstLine picks the delimiter for a table in which most rows have one cell.
func delimiterOfFirstLine(sample []byte) rune {
	for _, delimiter := range delimiters {
		if rows := sampleRecords(sample, delimiter); len(rows) > 0 && len(rows[0].cells) > 1 {
			return delimiter
		}
	}
	return ','
}

// split is a sample parsed with one delimiter.
type split struct {
	delimiter rune
	rows      []record
	// width is the usual number of cells, and votes the number of rows with it.
	width, votes int
}

func (s split) firstFull() record {
	return s.rows[slices.IndexFunc(s.rows, func(row record) bool { return len(row.cells) == s.width })]
}

// bestSplits returns the delimiters under which the most rows have the same number of cells, if that is more than one.
func bestSplits(sample []byte) []split {
	var best []split
	for _, delimiter := range delimiters {
		next := split{delimiter: delimiter, rows: sampleRecords(sample, delimiter)}
		next.width, next.votes = usualWidth(next.rows)
		switch {
		case next.width < 2:
		case len(best) == 0 || next.votes > best[0].votes:
			best = []split{next}
		case next.votes == best[0].votes:
			best = append(best, next)
		}
	}
	return best
}

func usualWidth(rows []record) (width, votes int) {
	counts := map[int]int{}
	for _, row := range rows {
		n := len(row.cells)
		if counts[n]++; counts[n] > votes || counts[n] == votes && n > width {
			width, votes = n, counts[n]
		}
	}
	return width, votes
}

// sampleRecords skips malformed records. They are reported when the whole file is read.
func sampleRecords(sample []byte, delimiter rune) []record {
	var rows []record
	source := newRecords(bytes.NewReader(sample), delimiter, 0)
	for range sampleRows {
		row, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

// findHeader returns the index of the record that names the columns.
func findHeader(rows []record) (int, error) {
	at := titleLength(rows)
	header := rows[at]
	i := slices.IndexFunc(header.cells, isData)
	if i < 0 {
		i = columnLikeItsValues(rows[at:])
	}
	if i >= 0 {
		return 0, &lineError{header.line, excerpt(header.cells[i]) + " looks like data, not a column's name",
			"Add a line of column names, or pass them as --header a,b (--header value for one column). If line N does contain the names, pass --header-line N."}
	}
	other := -1
	switch {
	case at > 0 && len(rows[at-1].cells) == 1 && isIdentifier(rows[at-1].cells[0]) && !gapAfter(rows, at-1):
		other = at - 1
	case len(rows) > at+2 && couldBeHeader(rows[at+1:]) &&
		(gapAfter(rows, at) && !gapAfter(rows, at+1) && (len(header.cells) == 1 || headsData(rows[at+1:], isData)) ||
			len(header.cells) == 1 && strings.Contains(header.cells[0], " ") && headsData(rows[at+1:], isAddress)):
		other = at + 1
	}
	if other >= 0 {
		first, second := rows[min(at, other)].line, rows[max(at, other)].line
		return 0, &lineError{first, fmt.Sprintf("the column names could be here or on line %d", second),
			fmt.Sprintf("Pass --header-line %d or --header-line %d.", first, second)}
	}
	return at, nil
}

// titleLength counts the records above the table: single cells, comments, and narrower lines that are followed by an
// empty line.
func titleLength(rows []record) int {
	width, _ := usualWidth(rows)
	widest := 0
	for _, row := range rows {
		if len(row.cells) == width {
			widest = max(widest, row.filled())
		}
	}
	if widest == 1 {
		// With one column, only its data shows where the title ends.
		if first := rows[0].cells[0]; len(rows) > 2 && (strings.HasPrefix(first, "# ") && strings.Contains(first, ":") ||
			rows[0].filled() == 1 && gapAfter(rows, 0) && couldBeHeader(rows[1:]) && headsData(rows[1:], isAddress)) {
			return 1 + titleLength(rows[1:])
		}
		return 0
	}
	length := 0
	for i, row := range rows[:len(rows)-1] {
		isComment := strings.HasPrefix(row.cells[0], "# ") && len(row.cells) != len(rows[len(rows)-1].cells)
		switch {
		case isComment || row.filled() == 1 && length == i && !isIndexedHeader(rows[i:]):
			length = i + 1
		case row.filled() >= widest || row.filled() >= rows[i+1].filled() && gapAfter(rows, i) || isIndexedHeader(rows[i:]):
			return length
		case gapAfter(rows, i) && couldBeHeader(rows[i+1:]):
			return i + 1
		}
	}
	return length
}

func isIndexedHeader(rows []record) bool {
	return isBlank(rows[0].cells[0]) && rows[0].filled() == len(rows[0].cells)-1 && all(rows[1:], 0, isNumber)
}

// startsWithUnits reports whether the first row looks like units: it has words above columns of numbers, and is empty
// elsewhere.
func startsWithUnits(rows []record) bool {
	if len(rows) < 3 || rows[0].filled() == len(rows[0].cells) {
		return false
	}
	for column, cell := range rows[0].cells {
		if !isBlank(cell) && (isNumber(cell) || !all(rows[1:], column, isNumber)) {
			return false
		}
	}
	return true
}

// isTotalsRow reports whether a row looks like a spreadsheet's totals: a word for a sum, followed only by numbers.
func isTotalsRow(row record) bool {
	cells := slices.DeleteFunc(slices.Clone(row.cells), isBlank)
	switch strings.ToLower(strings.Trim(cells[0], " :")) {
	case "total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "합계", "총계", "合計", "合计", "总计":
		return len(cells) > 1 && !slices.ContainsFunc(cells[1:], func(cell string) bool { return !isNumber(cell) })
	}
	return false
}

func takeAsRowHint(header record) string {
	return fmt.Sprintf("Remove the line, or pass --header-line %d to run every line below that one.", header.line)
}

func gapAfter(rows []record, i int) bool { return rows[i+1].line > rows[i].endLine+1 }

func couldBeHeader(rows []record) bool { return !slices.ContainsFunc(rows[0].cells, isData) }

// headsData reports whether some column matches kind in every row after the first.
func headsData(rows []record, kind func(string) bool) bool {
	for column := range rows[0].cells {
		if all(rows[1:], column, kind) {
			return true
		}
	}
	return false
}

func all(rows []record, column int, kind func(string) bool) bool {
	return !slices.ContainsFunc(rows, func(row record) bool { return column >= len(row.cells) || !kind(row.cells[column]) })
}

// columnNames trims the names, and drops the empty ones at the end.
func columnNames(header record) ([]string, error) {
	var names []string
	seen := map[string]bool{}
	for _, cell := range header.cells {
		name := strings.TrimSpace(cell)
		if name != "" && seen[name] {
			return nil, &lineError{header.line, "two columns are named " + excerpt(name), "Rename one of them."}
		}
		seen[name] = true
		names = append(names, name)
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names, nil
}
