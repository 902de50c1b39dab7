package batch

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"run-browser/internal/plain"
)

// maxColumns limits the columns for args, and separately those for values. An object with further keys is also written
// whole, in one cell.
const maxColumns = 200

// table writes results for a spreadsheet. Its columns are those seen so far.
type table struct {
	delimiter    rune
	args, values []string
	// marked is set if the file needs a byte order mark, without which Excel misreads text that isn't ASCII.
	marked bool
}

func newTable(delimiter rune) *table { return &table{delimiter: delimiter} }

func (t *table) fit(r result) bool {
	columns, marked := len(t.args)+len(t.values), t.marked
	t.args = widen(t.args, "args", r.Args)
	t.values = widen(t.values, "value", r.Value)
	for _, cell := range t.cells(r) {
		t.marked = t.marked || !isASCII(cell)
	}
	t.marked = t.marked || !isASCII(strings.Join(slices.Concat(t.args, t.values), ""))
	return len(t.args)+len(t.values) > columns || t.marked != marked
}

func widen(columns []string, name string, value json.RawMessage) []string {
	for _, member := range spread(name, value) {
		column := member.column
		if !slices.Contains(columns, column) && len(columns) >= maxColumns {
			column = name
		}
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (t *table) start(w io.Writer) error {
	if t.marked {
		if _, err := io.WriteString(w, "\ufeff"); err != nil {
			return err
		}
	}
	return t.writeCells(w, slices.Concat([]string{"row"}, t.args, []string{"ok"}, t.values, []string{"error", "effect"}))
}

func (t *table) write(w io.Writer, r result) error { return t.writeCells(w, t.cells(r)) }

func (t *table) cells(r result) []string {
	failure := ""
	if r.Error != nil {
		failure = r.Error.Error()
	}
	return slices.Concat([]string{strconv.Itoa(r.Row)}, cellsUnder(t.args, "args", r.Args), []string{strconv.FormatBool(r.OK)},
		cellsUnder(t.values, "value", r.Value), []string{failure, string(r.Effect)})
}

func cellsUnder(columns []string, name string, value json.RawMessage) []string {
	cells := make([]string, len(columns))
	for _, member := range spread(name, value) {
		if at := slices.Index(columns, member.column); at >= 0 {
			cells[at] = cellText(member.value)
		} else if at := slices.Index(columns, name); at >= 0 && cells[at] == "" {
			cells[at] = cellText(value)
		}
	}
	return cells
}

func (t *table) writeCells(w io.Writer, cells []string) error {
	for i, cell := range cells {
		cells[i] = escapeFormulas(plain.ForCell(cell))
	}
	writer := csv.NewWriter(w)
	writer.Comma = t.delimiter
	return writer.WriteAll([][]string{cells})
}

type member struct {
	column string
	value  json.RawMessage
}

// spread returns a column for each key of an object, in order, or a single column for any other value.
func spread(name string, value json.RawMessage) []member {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if first, err := decoder.Token(); first == nil && (err == nil || len(value) == 0) {
		return nil
	} else if first != json.Delim('{') {
		return []member{{name, value}}
	}
	var members []member
	for decoder.More() {
		token, _ := decoder.Token()
		key, ok := token.(string)
		next := member{column: name + "." + key}
		if !ok || decoder.Decode(&next.value) != nil {
			break
		}
		members = append(members, next)
	}
	return members
}

// cellText returns a string's text, "" for null, and JSON for any other value.
func cellText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// escapeFormulas puts an apostrophe before anything that a spreadsheet would read as a formula. A spreadsheet that
// splits at another delimiter ignores our quotes, so it may also start a cell after a semicolon, a tab or a line break
// inside ours.
func escapeFormulas(cell string) string {
	if strings.HasPrefix(cell, "-") && json.Valid([]byte(cell)) {
		return cell // a negative number
	}
	var out strings.Builder
	for rest := cell; rest != ""; {
		end := len(rest)
		if at := strings.IndexAny(rest, ";\t\r\n"); at >= 0 {
			end = at + 1
		}
		if startsFormula(rest[:end]) || len(rest) == len(cell) && strings.ContainsAny(rest[:1], "\t\r\n") {
			out.WriteByte('\'')
		}
		out.WriteString(rest[:end])
		rest = rest[end:]
	}
	return out.String()
}

func startsFormula(text string) bool {
	for _, letter := range text {
		if letter != '"' && !unicode.IsSpace(letter) && unicode.IsGraphic(letter) {
			return strings.ContainsRune("=+-@＝＋－＠", letter)
		}
	}
	return false
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(letter rune) bool { return letter > unicode.MaxASCII })
}
