package helpers

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
)

// maxSeconds tells seconds from milliseconds: no sound wait is this long.
const maxSeconds = 900

// arguments holds a call's arguments and options by name. A null is absent.
type arguments struct {
	values map[string]json.RawMessage
	rest   []json.RawMessage
}

func (p param) key() string     { return strings.Trim(p.name, ".?") }
func (p param) optional() bool  { return strings.HasSuffix(p.name, "?") }
func (p param) takesRest() bool { return strings.HasPrefix(p.name, "...") }

// bind checks a call's arguments against the helper's row.
func (h *helper) bind(given []json.RawMessage) (arguments, error) {
	a := arguments{values: map[string]json.RawMessage{}}
	for _, p := range h.params {
		if p.takesRest() {
			for _, value := range given {
				if err := h.check(p, value); err != nil {
					return a, err
				}
			}
			a.rest = given
			return a, nil
		}
		var value json.RawMessage
		// The options may stand in the place of an optional argument.
		if len(given) > 0 && (!p.optional() || len(h.options) == 0 || jsonType(given[0]) != "object" || accepts(p.typ, given[0])) {
			value, given = given[0], given[1:]
		}
		if jsonType(value) == "null" {
			if !p.optional() {
				return a, h.misuse("%s is missing", p.key())
			}
			continue
		}
		if err := h.check(p, value); err != nil {
			return a, err
		}
		a.values[p.key()] = value
	}
	given = slices.DeleteFunc(slices.Clone(given), func(value json.RawMessage) bool { return jsonType(value) == "null" })
	switch {
	case len(given) == 0:
		return a, nil
	case len(given) > 1 || jsonType(given[0]) != "object":
		return a, h.misshapen("it got an argument too many: %s", brief(given[len(given)-1]))
	}
	return a, h.bindOptions(a, given[0])
}

func (h *helper) bindOptions(a arguments, object json.RawMessage) error {
	var options map[string]json.RawMessage
	if err := json.Unmarshal(object, &options); err != nil {
		return h.misuse("its options are not an object")
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		i := slices.IndexFunc(h.options, func(p param) bool { return p.name == name })
		if i < 0 {
			return h.unknownOption(name)
		}
		if jsonType(options[name]) == "null" {
			continue
		}
		if err := h.check(h.options[i], options[name]); err != nil {
			return err
		}
		a.values[name] = options[name]
	}
	return nil
}

func (h *helper) unknownOption(name string) error {
	var known []string
	for _, p := range h.options {
		known = append(known, p.name)
	}
	failure := h.misuse("there is no option %q", plain.Line(name, 40))
	if nearest, near := suggest.Nearest(name, known); near {
		return failure.WithHint("Did you mean %s? %s", nearest, failure.Hint)
	}
	return failure
}

func (h *helper) check(p param, value json.RawMessage) error {
	if !accepts(p.typ, value) {
		return h.misshapen("%s must be %s, not %s", p.key(), p.typ, brief(value))
	}
	if p.typ != "Seconds" {
		return nil
	}
	switch seconds, _ := strconv.ParseFloat(string(value), 64); {
	case seconds < 0:
		return h.misuse("%s can't be negative", p.key())
	case seconds >= maxSeconds:
		return inSecondsNotMs(h.name, seconds)
	}
	return nil
}

func inSecondsNotMs(name string, given float64) *wire.Error {
	return wire.Errorf(wire.BadArgument, "%s: times are in seconds, not ms, and %s is too long", name, formatNumber(given)).
		WithHint("Did you mean %s?", formatNumber(given/1000))
}

func (h *helper) misuse(format string, args ...any) *wire.Error {
	failure := wire.Errorf(wire.BadArgument, h.name+": "+format, args...)
	return failure.WithHint("Call it as %s.", h.signature())
}

// misshapen is misuse for an argument in the wrong form, which an example shows better than a signature.
func (h *helper) misshapen(format string, args ...any) *wire.Error {
	failure := h.misuse(format, args...)
	for line := range strings.Lines(h.example) {
		if strings.Contains(line, h.name+"(") {
			return failure.WithHint("%s Example: %s", failure.Hint, strings.TrimSpace(line))
		}
	}
	return failure
}

// aliases gives the named types that arguments have, in the forms that accepts knows.
var aliases = map[string]string{
	"Seconds": "number",
	"Target":  "string | number[] | object",
	"TabId":   "string | { targetId }",
	"SpaceId": "string | number | { id }",
}

// accepts reports whether a value is of a type: a union of JSON's types,
// Function, RegExp, Buffer, unknown, 'literals', { key }, aliases, and arrays of those.
func accepts(typ string, value json.RawMessage) bool {
	actual := jsonType(value)
	if element, isArray := strings.CutSuffix(typ, ")[]"); isArray {
		return acceptsEach(strings.TrimPrefix(element, "("), value)
	}
	return slices.ContainsFunc(strings.Split(typ, " | "), func(one string) bool {
		switch {
		case strings.HasSuffix(one, "[]"):
			return acceptsEach(strings.TrimSuffix(one, "[]"), value)
		case strings.HasPrefix(one, "'"):
			return string(value) == `"`+strings.Trim(one, "'")+`"`
		case strings.HasPrefix(one, "{"):
			return field(value, strings.Trim(one, "{ }")) != nil
		case aliases[one] != "":
			return accepts(aliases[one], value)
		}
		return one == actual || one == "unknown"
	})
}

func acceptsEach(typ string, value json.RawMessage) bool {
	var elements []json.RawMessage
	return jsonType(value) == "array" && json.Unmarshal(value, &elements) == nil &&
		!slices.ContainsFunc(elements, func(element json.RawMessage) bool { return !accepts(typ, element) })
}

func jsonType(value json.RawMessage) string {
	if len(value) == 0 {
		return "null"
	}
	switch value[0] {
	case 'n':
		return "null"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case '[':
		return "array"
	case '{':
		for prefix, special := range map[string]string{`{"$function"`: "Function", `{"$bytes"`: "Buffer", `{"$regexp"`: "RegExp"} {
			if bytes.HasPrefix(value, []byte(prefix)) {
				return special
			}
		}
		return "object"
	}
	return "number"
}

// field returns a member of an object, or nil.
func field(object json.RawMessage, name string) json.RawMessage {
	var members map[string]json.RawMessage
	if jsonType(object) != "object" || json.Unmarshal(object, &members) != nil {
		return nil
	}
	return members[name]
}

// brief shows a wrong value in an error.
func brief(value json.RawMessage) string {
	switch typ := jsonType(value); {
	case typ == "Function" || typ == "Buffer" || typ == "RegExp":
		return "a " + typ
	case string(value) == "{}":
		return "{} (is an await missing?)"
	}
	return plain.Line(string(value), 60)
}

func formatNumber(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func (a arguments) has(name string) bool { return a.values[name] != nil }

// decoded returns an argument that bind has checked, or the fallback.
func decoded[T any](value json.RawMessage, fallback T) T {
	var result T
	if jsonType(value) == "null" || json.Unmarshal(value, &result) != nil {
		return fallback
	}
	return result
}

// text returns a string, or a number as it is written.
func (a arguments) text(name string) string { return textOf(a.values[name]) }

func textOf(value json.RawMessage) string {
	if jsonType(value) == "number" {
		return string(value)
	}
	return decoded(value, "")
}

// texts returns a string or an array of them as a list.
func (a arguments) texts(name string) []string { return textsOf(a.values[name]) }

func textsOf(value json.RawMessage) []string {
	if value == nil {
		return nil
	}
	texts := []string{}
	for _, element := range decoded(value, []json.RawMessage{value}) {
		texts = append(texts, textOf(element))
	}
	return texts
}

func (a arguments) number(name string, fallback float64) float64 {
	return decoded(a.values[name], fallback)
}
func (a arguments) flag(name string, fallback bool) bool { return decoded(a.values[name], fallback) }

func (a arguments) seconds(name string, fallback float64) time.Duration {
	return time.Duration(a.number(name, fallback) * float64(time.Second))
}

// special returns a function, binary data or a regular expression.
func (a arguments) special(name string) wire.Special { return decoded(a.values[name], wire.Special{}) }

// id returns a string, or the member of an object that stands for it.
func (a arguments) id(name, member string) json.RawMessage {
	if inner := field(a.values[name], member); inner != nil {
		return inner
	}
	return a.values[name]
}
