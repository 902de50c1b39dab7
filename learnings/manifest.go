package learnings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/textfile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

const (
	manifestFile = "manifest.json"
	// formatVersion is the version of packs and of review records. A manifest without one has version 1.
	formatVersion = 1
	maxName       = 80
)

// Manifest is a pack's manifest.json. Unknown keys are ignored.
type Manifest struct {
	FormatVersion int      `json:"formatVersion"`
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	Domains       []string `json:"domains"`
	// Recognize is a CSS selector that identifies the pack's pages on any host.
	Recognize    string          `json:"recognize"`
	Notes        []string        `json:"notes"`
	NodeTools    map[string]Tool `json:"nodeTools"`
	BrowserTools map[string]Tool `json:"browserTools"`
}

// Tool is a manifest's entry for a tool.
type Tool struct {
	Description string `json:"description"`
	Path        string `json:"path"`
	// Callable is empty for a browser tool.
	Callable string           `json:"callable,omitempty"`
	Args     map[string]Value `json:"args"`
	Returns  Value            `json:"returns"`
}

// Value describes an argument or a result.
type Value struct {
	Type        string `json:"type,omitempty"`
	Required    bool   `json:"required"`
	Description string `json:"description"`
}

var valueTypes = []string{"string", "number", "integer", "boolean", "array", "object"}

func parseManifest(data []byte, folder string) (m Manifest, patterns []policy.Pattern, err error) {
	data = []byte(textfile.TrimBOM(string(data)))
	err = json.Unmarshal(data, &m)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return m, nil, fmt.Errorf("line %d is not JSON: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	mistyped, _ := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case m.FormatVersion > formatVersion:
		return m, nil, fmt.Errorf("it has format %d, and this version reads only %d: update run-browser", m.FormatVersion, formatVersion)
	case mistyped != nil && mistyped.Field != "":
		return m, nil, fmt.Errorf("%s can't be a JSON %s", quoted(mistyped.Field), mistyped.Value)
	case err != nil:
		return m, nil, errors.New("it must contain a JSON object")
	case m.ID != folder:
		return m, nil, fmt.Errorf("id must be the folder's name, %q", folder)
	case strings.TrimSpace(m.Name) == "":
		return m, nil, errors.New("name is missing")
	case len(m.Domains) == 0 && m.Recognize == "":
		return m, nil, errors.New("domains is missing")
	}
	for _, domain := range m.Domains {
		pattern, err := parseDomain(domain)
		if err != nil {
			return m, nil, fmt.Errorf("domains: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	return m, patterns, m.checkContents()
}

func parseDomain(domain string) (policy.Pattern, error) {
	pattern, err := policy.ParsePattern(domain)
	if suffix, listed := publicsuffix.PublicSuffix(pattern.Host()); err == nil && listed && suffix == pattern.Host() {
		err = fmt.Errorf("%q covers many sites: name one", domain)
	}
	return pattern, err
}

func (m *Manifest) checkContents() error {
	for _, note := range m.Notes {
		if !isFileIn(note, "notes", ".md") {
			return fmt.Errorf("notes: %s must be like notes/NAME.md", quoted(note))
		}
	}
	for _, name := range sortedKeys(m.NodeTools) {
		if err := m.NodeTools[name].check(name, "tools"); err != nil {
			return fmt.Errorf("nodeTools %s: %w", quoted(name), err)
		}
		if m.NodeTools[name].Callable == "" {
			return fmt.Errorf("nodeTools %s: callable is missing", quoted(name))
		}
	}
	for _, name := range sortedKeys(m.BrowserTools) {
		if err := m.BrowserTools[name].check(name, "browser-tools"); err != nil {
			return fmt.Errorf("browserTools %s: %w", quoted(name), err)
		}
	}
	return nil
}

func (t Tool) check(name, folder string) error {
	switch {
	case !isName(name):
		return errors.New(nameRule)
	case strings.TrimSpace(t.Description) == "":
		return errors.New("description is missing")
	case !isFileIn(t.Path, folder, ".js"):
		return fmt.Errorf("path must be like %s/NAME.js, not %s", folder, quoted(t.Path))
	case t.Callable != "" && !isName(t.Callable):
		return errors.New("callable must be a function's name")
	case t.Returns.Type != "" && !slices.Contains(valueTypes, t.Returns.Type):
		return fmt.Errorf("the type of returns must be one of %s", strings.Join(valueTypes, ", "))
	}
	for _, arg := range sortedKeys(t.Args) {
		if !isName(arg) {
			return fmt.Errorf("argument %s: %s", quoted(arg), nameRule)
		}
		if !slices.Contains(valueTypes, t.Args[arg].Type) {
			return fmt.Errorf("the type of argument %s must be one of %s", arg, strings.Join(valueTypes, ", "))
		}
	}
	return nil
}

const nameRule = "a name has up to 80 letters, digits and . _ - $, and can't start with a dot"

// isName reports whether a name is safe in a path, and too restricted to carry instructions for a model.
func isName(name string) bool {
	return name != "" && len(name) <= maxName && name[0] != '.' && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-$", r)
	})
}

func isFileIn(file, folder, extension string) bool {
	name, inside := strings.CutPrefix(file, folder+"/")
	return inside && isName(name) && path.Ext(name) == extension
}

// quoted returns a short, quoted form of untrusted text.
func quoted(text string) string { return strconv.Quote(plain.Line(text, 60)) }

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// signature returns a short form of the tool's arguments, such as { query, limit? }.
func (t Tool) signature() string {
	var required, optional []string
	for _, name := range sortedKeys(t.Args) {
		if t.Args[name].Required {
			required = append(required, name)
		} else {
			optional = append(optional, name+"?")
		}
	}
	if len(t.Args) == 0 {
		return "{}"
	}
	return "{ " + strings.Join(append(required, optional...), ", ") + " }"
}

// Bind checks a call's arguments, a JSON object or nothing, and returns them without the nulls.
func (t Entry) Bind(given json.RawMessage) (json.RawMessage, error) {
	misuse := func(format string, args ...any) *wire.Error {
		return wire.Errorf(wire.BadArgument, "%s: %s", t, fmt.Sprintf(format, args...)).WithHint("Call it as %s. See help('%s').", t.call(), t)
	}
	values := map[string]json.RawMessage{}
	if len(given) > 0 && json.Unmarshal(given, &values) != nil {
		return nil, misuse("its arguments must be an object")
	}
	for _, name := range sortedKeys(values) {
		declared, known := t.Args[name]
		switch value := values[name]; {
		case !known:
			failure := misuse("there is no argument %s", quoted(name))
			if nearest, near := suggest.Nearest(name, sortedKeys(t.Args)); near {
				failure.Hint = "Did you mean " + nearest + "? " + failure.Hint
			}
			return nil, failure
		case string(value) == "null":
			delete(values, name)
		case typeOf(value) != declared.Type && (declared.Type != "number" || typeOf(value) != "integer"):
			return nil, misuse("%s must be of type %s, not %s", name, declared.Type, plain.Line(string(value), 60))
		}
	}
	for _, name := range sortedKeys(t.Args) {
		if t.Args[name].Required && values[name] == nil {
			return nil, misuse("%s is missing", name)
		}
	}
	return wire.Marshal(values)
}

// typeOf returns the narrowest of valueTypes that a JSON value has, or "".
func typeOf(value json.RawMessage) string {
	var decoded any
	_ = json.Unmarshal(value, &decoded)
	switch decoded := decoded.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case float64:
		if decoded == math.Trunc(decoded) {
			return "integer"
		}
		return "number"
	case map[string]any:
		if decoded["$function"] == nil && decoded["$bytes"] == nil && decoded["$regexp"] == nil {
			return "object"
		}
	}
	return ""
}
