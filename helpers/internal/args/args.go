// Package args checks a helper call's JSON arguments against the helper's signature, and decodes them.
package args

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

// maxSeconds is the limit above which a time is assumed to be in milliseconds by mistake.
const maxSeconds = 900

// Values contains a call's arguments and options by name. A null counts as absent.
type Values struct {
	Named map[string]json.RawMessage
	Rest  []json.RawMessage
}

// Param is a positional argument or an option.
type Param struct {
	// Name ends in ? if the argument is optional, and starts with ... if it takes all remaining arguments.
	Name string
	// Type is a TypeScript type in one of the forms that Accepts supports.
	Type string
	Doc  string
}

// Signature describes the arguments of one helper. The options object comes after Params.
type Signature struct {
	Name            string
	Params, Options []Param
	// ExtraParams and ExtraOptions are accepted too, but String leaves them out to keep hints short.
	// ExtraParams need an options object after them, so that a mistake such as scroll(500) is still refused.
	ExtraParams, ExtraOptions []Param
	// Example is a script that calls the helper. Errors quote the line with the call.
	Example string
}

// String returns the short form of the call, as in click(target, { button, tab }).
func (s Signature) String() string {
	parts := Names(s.Params)
	if len(s.Options) > 0 {
		parts = append(parts, "{ "+strings.Join(Names(s.Options), ", ")+" }")
	}
	return s.Name + "(" + strings.Join(parts, ", ") + ")"
}

// Names returns the name of each parameter.
func Names(params []Param) []string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
	}
	return names
}

// Key returns the name without its ? or ... marker.
func (p Param) Key() string { return strings.Trim(p.Name, ".?") }

func (p Param) optional() bool { return strings.HasSuffix(p.Name, "?") }

// TakesRest reports whether the parameter takes all remaining arguments.
func (p Param) TakesRest() bool { return strings.HasPrefix(p.Name, "...") }

// Bind checks a call's arguments against the signature, and returns them by name.
func (s Signature) Bind(given []json.RawMessage) (Values, error) {
	a := Values{Named: map[string]json.RawMessage{}}
	params := s.Params
	if len(given) > 0 && TypeOf(given[len(given)-1]) == "object" {
		params = slices.Concat(params, s.ExtraParams)
	}
	for _, p := range params {
		if p.TakesRest() {
			for _, value := range given {
				if err := s.check(p, value); err != nil {
					return a, err
				}
			}
			a.Rest = given
			return a, nil
		}
		var value json.RawMessage
		// An optional argument may be skipped by giving the options object in its place.
		if len(given) > 0 && (!p.optional() || len(s.Options) == 0 || TypeOf(given[0]) != "object" || Accepts(p.Type, given[0])) {
			value, given = given[0], given[1:]
		}
		if TypeOf(value) == "null" {
			if !p.optional() {
				return a, s.Errorf("%s is missing", p.Key())
			}
			continue
		}
		if err := s.check(p, value); err != nil {
			return a, err
		}
		a.Named[p.Key()] = value
	}
	given = slices.DeleteFunc(slices.Clone(given), func(value json.RawMessage) bool { return TypeOf(value) == "null" })
	switch {
	case len(given) == 0:
		return a, nil
	case len(given) > 1 || TypeOf(given[0]) != "object":
		return a, s.errorWithExample("too many arguments: %s", Describe(given[len(given)-1]))
	}
	return a, s.bindOptions(a, given[0])
}

func (s Signature) bindOptions(a Values, object json.RawMessage) error {
	var options map[string]json.RawMessage
	if err := json.Unmarshal(object, &options); err != nil {
		return s.Errorf("its options are not an object")
	}
	known := slices.Concat(s.Options, s.ExtraOptions)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		i := slices.IndexFunc(known, func(p Param) bool { return p.Name == name })
		if i < 0 {
			return s.unknownOption(name)
		}
		if TypeOf(options[name]) == "null" {
			continue
		}
		if err := s.check(known[i], options[name]); err != nil {
			return err
		}
		a.Named[name] = options[name]
	}
	return nil
}

func (s Signature) unknownOption(name string) error {
	failure := s.Errorf("there is no option %q", plain.Line(name, 40))
	if nearest, near := suggest.Nearest(name, Names(s.Options)); near {
		return failure.WithHint("Did you mean %s? %s", nearest, failure.Hint)
	}
	return failure
}

func (s Signature) check(p Param, value json.RawMessage) error {
	if !Accepts(p.Type, value) {
		return s.errorWithExample("%s must be %s, not %s", p.Key(), p.Type, Describe(value))
	}
	if p.Type != "Seconds" {
		return nil
	}
	switch seconds, _ := strconv.ParseFloat(string(value), 64); {
	case seconds < 0:
		return s.Errorf("%s can't be negative", p.Key())
	case seconds >= maxSeconds:
		return MillisecondsError(s.Name, seconds)
	}
	return nil
}

// MillisecondsError is the error for a time that was probably given in milliseconds.
func MillisecondsError(name string, given float64) *wire.Error {
	return wire.Errorf(wire.BadArgument, "%s: times are in seconds, not milliseconds, and %s is too long", name, FormatNumber(given)).
		WithHint("Did you mean %s?", FormatNumber(given/1000))
}

// Errorf returns a bad_argument error whose hint shows the signature.
func (s Signature) Errorf(format string, args ...any) *wire.Error {
	failure := wire.Errorf(wire.BadArgument, s.Name+": "+format, args...)
	return failure.WithHint("Call it as %s.", s.String())
}

// errorWithExample is like Errorf, and adds the example call to the hint. That shows the right form better than a
// signature does.
func (s Signature) errorWithExample(format string, args ...any) *wire.Error {
	failure := s.Errorf(format, args...)
	for line := range strings.Lines(s.Example) {
		if strings.Contains(line, s.Name+"(") {
			return failure.WithHint("%s Example: %s", failure.Hint, strings.TrimSpace(line))
		}
	}
	return failure
}

// aliases defines the named types in terms of the forms that Accepts supports.
var aliases = map[string]string{
	"Seconds": "number",
	"Target":  "string | number[] | object",
	"TabId":   "string | { targetId }",
	"SpaceId": "string | number | { id }",
}

// Accepts reports whether a value has a type. The type is a union of JSON types, Function, RegExp, Buffer, unknown,
// 'literals', false, { key }, aliases, and arrays of those.
func Accepts(typ string, value json.RawMessage) bool {
	actual := TypeOf(value)
	if element, isArray := strings.CutSuffix(typ, ")[]"); isArray {
		return acceptsEach(strings.TrimPrefix(element, "("), value)
	}
	return slices.ContainsFunc(strings.Split(typ, " | "), func(one string) bool {
		switch {
		case strings.HasSuffix(one, "[]"):
			return acceptsEach(strings.TrimSuffix(one, "[]"), value)
		case strings.HasPrefix(one, "'"):
			return string(value) == `"`+strings.Trim(one, "'")+`"`
		case one == "false":
			return string(value) == one
		case strings.HasPrefix(one, "{"):
			return Field(value, strings.Trim(one, "{ }")) != nil
		case aliases[one] != "":
			return Accepts(aliases[one], value)
		}
		return one == actual || one == "unknown"
	})
}

func acceptsEach(typ string, value json.RawMessage) bool {
	var elements []json.RawMessage
	return TypeOf(value) == "array" && json.Unmarshal(value, &elements) == nil &&
		!slices.ContainsFunc(elements, func(element json.RawMessage) bool { return !Accepts(typ, element) })
}

// TypeOf returns the JSON type of a value, or Function, Buffer or RegExp. A missing value is "null".
func TypeOf(value json.RawMessage) string {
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

// Field returns a member of an object, or nil.
func Field(object json.RawMessage, name string) json.RawMessage {
	var members map[string]json.RawMessage
	if TypeOf(object) != "object" || json.Unmarshal(object, &members) != nil {
		return nil
	}
	return members[name]
}

// Describe formats a wrong value for an error message.
func Describe(value json.RawMessage) string {
	switch typ := TypeOf(value); {
	case typ == "Function" || typ == "Buffer" || typ == "RegExp":
		return "a " + typ
	case string(value) == "{}":
		return "{} (is an await missing?)"
	}
	return plain.Line(string(value), 60)
}

func FormatNumber(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func (a Values) Has(name string) bool { return a.Named[name] != nil }

// Decode returns value as a T, or fallback if it is null or of another type.
func Decode[T any](value json.RawMessage, fallback T) T {
	var result T
	if TypeOf(value) == "null" || json.Unmarshal(value, &result) != nil {
		return fallback
	}
	return result
}

// Text returns a string, or a number as it is written.
func (a Values) Text(name string) string { return Text(a.Named[name]) }

func Text(value json.RawMessage) string {
	if TypeOf(value) == "number" {
		return string(value)
	}
	return Decode(value, "")
}

// Texts returns a string, or an array of strings, as a list.
func (a Values) Texts(name string) []string { return Texts(a.Named[name]) }

func Texts(value json.RawMessage) []string {
	if value == nil {
		return nil
	}
	texts := []string{}
	for _, element := range Decode(value, []json.RawMessage{value}) {
		texts = append(texts, Text(element))
	}
	return texts
}

func (a Values) Number(name string, fallback float64) float64 {
	return Decode(a.Named[name], fallback)
}
func (a Values) Bool(name string, fallback bool) bool { return Decode(a.Named[name], fallback) }

func (a Values) Seconds(name string, fallback float64) time.Duration {
	return time.Duration(a.Number(name, fallback) * float64(time.Second))
}

// Special returns a function, binary data or a regular expression.
func (a Values) Special(name string) wire.Special { return Decode(a.Named[name], wire.Special{}) }

// ID returns an id that was given either directly or as a member of an object.
func (a Values) ID(name, member string) json.RawMessage {
	if inner := Field(a.Named[name], member); inner != nil {
		return inner
	}
	return a.Named[name]
}

// Bytes returns a Buffer's content, or a string's.
func (a Values) Bytes(name string) []byte {
	if binary := a.Special(name).Bytes; binary != nil {
		return *binary
	}
	return []byte(a.Text(name))
}
