package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const jsonSpace = " \t\n"

// looksLikeJSON distinguishes JSON from a line such as "[draft] Title".
func looksLikeJSON(sample []byte) bool {
	sample = bytes.TrimLeft(sample, jsonSpace)
	if len(sample) == 0 || sample[0] != '{' && sample[0] != '[' {
		return false
	}
	rest := bytes.TrimLeft(sample[1:], jsonSpace)
	return json.Valid(sample) || bytes.HasPrefix(rest, []byte(`"`)) || bytes.HasPrefix(rest, []byte("{"))
}

type jsonRows struct {
	*json.Decoder
	window *window
}

// readJSON reads one array of rows, or a sequence of rows. If document is set, a single object that contains an array
// is ambiguous, which it is not in JSON Lines.
func (r *reader) readJSON(document bool) error {
	window := newWindow(r.text)
	rows := jsonRows{json.NewDecoder(window), window}
	inArray := bytes.HasPrefix(bytes.TrimLeft(r.sample, jsonSpace), []byte("["))
	if inArray {
		if _, err := rows.Token(); err != nil {
			return rows.explain(err)
		}
		window.advance(rows.InputOffset())
	}
	for rows.More() {
		var value json.RawMessage
		if err := rows.Decode(&value); err != nil {
			return rows.explain(err)
		}
		line := rows.nextLine()
		window.advance(rows.InputOffset())
		if document && !inArray && r.count == 0 && !rows.More() {
			if key := wrappedRows(value); key != "" {
				return &lineError{line, fmt.Sprintf("this object could be one row, or a wrapper around the rows in %q", key),
					"Save that array alone, or pass --format jsonl to run the object as one row."}
			}
		}
		if err := r.emitJSON(value, line); err != nil {
			return err
		}
	}
	if inArray {
		if _, err := rows.Token(); err != nil {
			return rows.explain(err)
		}
		window.advance(rows.InputOffset())
	}
	switch _, err := rows.Token(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return rows.explain(err)
	}
	return &lineError{rows.nextLine(), "more follows the array's end", "Give one array of objects, or an object on each line."}
}

func (r *reader) emitJSON(value json.RawMessage, line int) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, value); err != nil {
		return err
	}
	if whole := roundedInteger(value); whole != "" {
		return &lineError{line, "this row's number " + excerpt(whole) + " would reach the script rounded, as JavaScript can't represent all its digits",
			"Put it in double quotes, so that it arrives as a string."}
	}
	switch value[0] {
	case '{':
		return r.emit(compact.Bytes())
	case '[', 'n':
		return &lineError{line, excerpt(compact.String()) + " is not a row", `A row is an object, such as {"url": "…"}, or one string or number.`}
	}
	return r.emit(fmt.Appendf(nil, `{%q:%s}`, valueKey, value))
}

// roundedInteger returns the first integer that JavaScript would round, such as a 64-bit id.
func roundedInteger(value json.RawMessage) string {
	tokens := json.NewDecoder(bytes.NewReader(value))
	tokens.UseNumber()
	for {
		token, err := tokens.Token()
		if err != nil {
			return ""
		}
		if number, ok := token.(json.Number); ok && !strings.ContainsAny(number.String(), ".eE") {
			if rounded, _ := number.Float64(); strconv.FormatFloat(rounded, 'f', -1, 64) != number.String() {
				return number.String()
			}
		}
	}
}

// nextLine is the line of the first value after the last whole row.
func (j jsonRows) nextLine() int {
	buffered := j.window.buffered
	gap := len(buffered) - len(bytes.TrimLeft(buffered, jsonSpace+","))
	return j.window.line + bytes.Count(buffered[:gap], []byte{'\n'})
}

func (j jsonRows) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &lineError{j.nextLine(), "the file ends before the JSON does", "It may have been cut short."}
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); !ok {
		return err
	}
	// The decoder's offsets leave out the tokens it has passed, so parse the row again.
	line := j.nextLine()
	row := bytes.TrimLeft(j.window.buffered, jsonSpace+",")
	again := json.NewDecoder(bytes.NewReader(row)).Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](again); ok {
		line += bytes.Count(row[:max(syntax.Offset-1, 0)], []byte{'\n'})
	}
	return &lineError{line, "this is not JSON: " + err.Error(), "JSON has double quotes, and no comments or trailing commas."}
}

// wrappedRows returns the alphabetically first key of an object whose value is an array.
func wrappedRows(value json.RawMessage) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		return ""
	}
	first := ""
	for key, member := range members {
		if member[0] == '[' && (first == "" || key < first) {
			first = key
		}
	}
	return first
}
