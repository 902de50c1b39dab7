// Package locator parses the targets that scripts pass to helpers, such as '@12', 'text=Save' or [x, y].
package locator

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"run-browser/helpers/internal/args"
	"run-browser/internal/plain"
	"run-browser/internal/suggest"
	"run-browser/internal/wire"
)

// Locator is a parsed target string, in the form that the page code expects.
type Locator struct {
	// Kind is css, xpath, text, label, href, role, ref or steps.
	Kind  string `json:"kind"`
	Value string `json:"value"`
	// Name is the accessible name that goes with a role.
	Name *string `json:"name,omitempty"`
	// Exact requires the whole text, label or name to match, including its case.
	Exact bool `json:"exact,omitempty"`
	// Steps is set if the string uses Playwright's syntax. With another kind than steps, it applies if that finds nothing.
	Steps []Step `json:"steps,omitempty"`
	// Strict is set for a Playwright locator. Its hidden matches count, and it enters only the frames that it names.
	Strict bool `json:"strict,omitempty"`
}

// Point is a position in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Target is what a script acts on: an element, a point in an element, or a point of the viewport.
type Target struct {
	// Text is the target as the script wrote it, for error messages.
	Text    string
	Locator *Locator
	Nth     *int
	Within  *Target
	Point   *Point
}

// Ref returns the number of the ref that the target is or is scoped to. It returns 0 if there is none.
func (t Target) Ref() int {
	if t.Locator != nil && t.Locator.Kind == "ref" {
		ref, _ := strconv.Atoi(t.Locator.Value)
		return ref
	}
	if t.Within != nil {
		return t.Within.Ref()
	}
	return 0
}

func badTarget(text, why string) *wire.Error {
	return wire.Errorf(wire.BadArgument, "%s is not a target: %s", plain.Line(text, 120), why).WithHint("See help('targets').")
}

// ParseTarget parses a target in any of its forms: a string, [x, y] or an object.
func ParseTarget(value json.RawMessage) (t Target, err error) {
	t.Text = plain.Line(string(value), 120)
	switch args.TypeOf(value) {
	case "string":
		t.Text = plain.Line(args.Text(value), 120)
		return t, t.parseSelector(args.Text(value))
	case "array":
		if pair := args.Decode(value, []float64{}); len(pair) == 2 {
			t.Point = &Point{X: pair[0], Y: pair[1]}
			return t, nil
		}
		return t, badTarget(t.Text, "a point is [x, y]")
	case "object":
		return t, t.parseMembers(args.Decode(value, map[string]json.RawMessage{}))
	}
	return t, badTarget(t.Text, "pass a string, a point or { selector }")
}

func (t *Target) parseMembers(members map[string]json.RawMessage) (err error) {
	// An entry of snapshot().refs is accepted as a target.
	if ref := members["ref"]; args.TypeOf(ref) == "string" {
		t.Locator, err = Parse(args.Text(ref))
		return err
	}
	if members["steps"] != nil {
		return t.parseStrict(members)
	}
	wanted := map[string]string{"selector": "string", "nth": "number", "within": "Target", "x": "number", "y": "number"}
	for name, value := range members {
		switch {
		case wanted[name] == "":
			nearest, _ := suggest.Nearest(name, []string{"selector", "nth", "within", "x", "y"})
			return badTarget(t.Text, "the key "+plain.Line(name, 30)+" is unknown; the nearest is "+nearest)
		case args.TypeOf(value) == "null":
			delete(members, name)
		case !args.Accepts(wanted[name], value):
			return badTarget(t.Text, name+" must be a "+wanted[name])
		}
	}
	if members["x"] != nil || members["y"] != nil {
		t.Point = &Point{X: args.Decode(members["x"], 0.0), Y: args.Decode(members["y"], 0.0)}
	}
	if members["selector"] == nil {
		if len(members) != 2 || members["x"] == nil || members["y"] == nil {
			return badTarget(t.Text, "pass { selector } or { x, y }")
		}
		return nil
	}
	if nth := args.Decode(members["nth"], 0.0); members["nth"] != nil {
		if nth != math.Trunc(nth) || math.Abs(nth) > math.MaxInt32 {
			return badTarget(t.Text, "nth must be a whole number")
		}
		t.Nth = new(int(nth))
	}
	if members["within"] != nil {
		within, err := ParseTarget(members["within"])
		if err != nil {
			return err
		}
		t.Within = &within
	}
	return t.parseSelector(args.Text(members["selector"]))
}

// parseSelector sets the locator. If the selector starts with a ref and >>, it also sets the scope.
func (t *Target) parseSelector(selector string) (err error) {
	if first, rest, chained := strings.Cut(selector, ">>"); chained && t.Within == nil {
		if scope, err := parseSingle(strings.TrimSpace(first)); err == nil && scope.Kind == "ref" {
			t.Within, selector = &Target{Text: strings.TrimSpace(first), Locator: scope}, rest
		}
	}
	t.Locator, err = Parse(selector)
	return err
}

// parseStrict parses a Playwright locator, which the runtime passes as { steps, description, position }.
func (t *Target) parseStrict(members map[string]json.RawMessage) error {
	t.Text = plain.Line(args.Text(members["description"]), 200)
	t.Point = args.Decode[*Point](members["position"], nil)
	steps, err := expandSelectors(args.Decode(members["steps"], []Step{}))
	if err != nil {
		return badTarget(t.Text, err.Error())
	}
	if len(steps) == 0 {
		return badTarget(t.Text, "it has no steps")
	}
	t.Locator = &Locator{Kind: "steps", Value: lastText(steps), Steps: steps, Strict: true}
	return nil
}

// lastText returns the last text that the steps look for, to suggest similar elements if nothing matches.
func lastText(steps []Step) string {
	for _, step := range slices.Backward(steps) {
		if step.Text != nil {
			return step.Text.Value
		}
	}
	return ""
}

// Parse parses the string form of a target.
func Parse(text string) (*Locator, error) {
	text = strings.TrimSpace(text)
	single, singleErr := parseSingle(text)
	isCSS := singleErr == nil && single.Kind == "css"
	_, _, chained := cutPart(text)
	_, quoted := unquote(text)
	needsSteps := chained || singleErr != nil || regexpEnding().MatchString(text) ||
		isCSS && (quoted || addedPseudoClass().MatchString(text) || text == single.Value && engineForm().MatchString(text)) ||
		single.Kind == "role" && roleExtras().MatchString(text)
	if !needsSteps {
		return single, nil
	}
	steps, err := ParseSteps(text)
	switch {
	case err == nil && singleErr == nil:
		single.Steps = steps
	case err == nil && (chained || steps[0].Kind == "role"):
		return &Locator{Kind: "steps", Value: lastText(steps), Steps: steps}, nil
	case isCSS && err != nil:
		return nil, badTarget(text, err.Error())
	}
	return single, singleErr
}

var (
	regexpEnding = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(text|label)=\s*/.+/[a-z]*$`) })
	// roleExtras matches a second attribute, a regular expression or a case flag.
	roleExtras = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\]\[|=\s*/|["'][is]\]`) })
)

// parseSingle parses a target that has one of the helpers' own forms.
func parseSingle(text string) (*Locator, error) {
	kind, value := "css", text
	for _, form := range [][2]string{
		{"@", "ref"}, {"ref=", "ref"}, {"text=", "text"}, {"label=", "label"}, {"xpath=", "xpath"}, {"css=", "css"}, {"role=", "role"},
		{"loc=css:", "css"}, {"loc=href:", "href"}, {"loc=role:", "role"}, {"loc=xpath:", "xpath"},
	} {
		if rest, found := strings.CutPrefix(text, form[0]); found {
			kind, value = form[1], strings.TrimSpace(rest)
		}
	}
	switch {
	case value == "":
		return nil, badTarget(strconv.Quote(text), "it is empty")
	case kind == "css" && strings.HasPrefix(value, "loc="):
		return nil, badTarget(text, "loc= must be followed by css:, href: or role:")
	case kind == "css" && (strings.HasPrefix(value, "//") || strings.HasPrefix(value, "(//")):
		kind = "xpath"
	case kind == "ref":
		value = strings.TrimPrefix(value, "@")
		if ref, err := strconv.ParseUint(value, 10, 31); err != nil || ref == 0 {
			return nil, badTarget(text, "a ref is a number from a snapshot, as in @12")
		}
	case kind == "role":
		return parseRole(text, value)
	case kind == "text" || kind == "label":
		if inner, quoted := unquote(value); quoted && inner != "" {
			return &Locator{Kind: kind, Value: inner, Exact: true}, nil
		}
	}
	return &Locator{Kind: kind, Value: value}, nil
}

func parseRole(text, value string) (*Locator, error) {
	role, rest, named := strings.Cut(value, "[")
	found := &Locator{Kind: "role", Value: strings.ToLower(strings.TrimSpace(role))}
	operator, name, _ := strings.Cut(strings.TrimSuffix(rest, "]"), "=")
	operator = strings.TrimSpace(operator)
	if found.Value == "" || strings.Contains(found.Value, " ") ||
		named && (!strings.HasSuffix(rest, "]") || !slices.Contains([]string{"name", "name*"}, operator)) {
		return nil, badTarget(text, `write it as loc=role:button[name="Save"]`)
	}
	if named {
		name, _ = unquote(strings.TrimSpace(name))
		found.Name, found.Exact = &name, operator == "name"
	}
	return found, nil
}

func unquote(text string) (inner string, quoted bool) {
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return text, false
	}
	if json.Unmarshal([]byte(text), &inner) != nil {
		inner = text[1 : len(text)-1]
	}
	return inner, true
}
