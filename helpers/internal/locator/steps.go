package locator

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Step turns a list of elements into another, by searching inside them or by filtering them. The page code in
// locate/steps.js describes each kind.
type Step struct {
	Kind  string `json:"kind"`
	Value string `json:"value,omitempty"`
	// Combinator relates a CSS step to the elements before it. It is empty for descendants, and & for the element itself.
	Combinator string   `json:"combinator,omitempty"`
	Text       *Pattern `json:"text,omitempty"`
	// States contains the options of a role, such as checked and level.
	States map[string]any `json:"states,omitempty"`
	Index  int            `json:"index,omitempty"`
	// Not inverts a filter.
	Not   bool   `json:"not,omitempty"`
	Inner []Step `json:"inner,omitempty"`
}

// Pattern is a text to match.
type Pattern struct {
	Value string `json:"value"`
	// Mode is part (a substring in any case), whole, node (one whole text node) or regexp.
	Mode  string `json:"mode"`
	Flags string `json:"flags,omitempty"`
}

// maxSelector is the longest selector that is parsed into steps, in bytes. It also bounds how deep they nest.
const maxSelector = 8000

var (
	engineForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(loc=\w+:|[\w:-]+\s*=)(.*)$`) })
	regexpForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^/(.+)/([dgimsuy]*)$`) })
	stateForm  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^\s*([\w-]+)\s*(?:(\*?=)\s*(.*?))?\s*$`) })
)

// ParseSteps parses a selector in Playwright's syntax, whose parts are joined by >>.
func ParseSteps(selector string) (steps []Step, err error) {
	if len(selector) > maxSelector {
		return nil, fmt.Errorf("it is longer than %d bytes", maxSelector)
	}
	for rest, more := selector, true; more; {
		var part string
		part, rest, more = cutPart(rest)
		parsed, err := parsePart(strings.TrimSpace(part))
		if err != nil {
			return nil, err
		}
		steps = append(steps, parsed...)
	}
	return steps, nil
}

// cutPart cuts a selector at its first >>. Quotes and brackets in an unquoted text have no meaning.
func cutPart(selector string) (part, rest string, found bool) {
	if form := engineForm().FindStringSubmatch(strings.TrimSpace(selector)); form != nil {
		value := strings.TrimSpace(form[2])
		if slices.Contains([]string{"text=", "label=", "placeholder=", "alt=", "title="}, form[1]) && strings.IndexAny(value, `"'`) != 0 {
			return strings.Cut(selector, ">>")
		}
	}
	return cutOutside(selector, ">>")
}

// cutOutside is strings.Cut for a separator that is outside quotes and brackets.
func cutOutside(text, separator string) (before, after string, found bool) {
	for i := 0; i < len(text); i = tokenEnd(text, i) {
		if strings.HasPrefix(text[i:], separator) {
			return text[:i], text[i+len(separator):], true
		}
	}
	return text, "", false
}

// tokenEnd returns the end of the byte, escape, string or bracketed group that starts at i.
func tokenEnd(text string, i int) int {
	opening := text[i]
	if opening == '\\' {
		// White space after a hexadecimal escape belongs to it.
		end := i + 1
		for end < len(text) && end < i+7 && strings.IndexByte("0123456789abcdefABCDEF", text[end]) >= 0 {
			end++
		}
		if end == i+1 || strings.HasPrefix(text[end:], " ") {
			end++
		}
		return min(end, len(text))
	}
	kind := strings.IndexByte(`"'([`, opening)
	if kind < 0 {
		return i + 1
	}
	for i++; i < len(text) && text[i] != `"')]`[kind]; {
		if text[i] == '\\' || opening == '(' || opening == '[' {
			i = tokenEnd(text, i)
		} else {
			i++
		}
	}
	return min(i+1, len(text))
}

func parsePart(part string) ([]Step, error) {
	engine, value := "css", part
	if form := engineForm().FindStringSubmatch(part); form != nil {
		engine, value = strings.TrimRight(strings.TrimPrefix(form[1], "loc="), "=: "), strings.TrimSpace(form[2])
	} else if _, quoted := unquote(part); quoted {
		engine = "text"
	} else if strings.HasPrefix(strings.TrimLeft(part, "("), "//") || strings.HasPrefix(part, "..") {
		engine = "xpath"
	} else if ref, found := strings.CutPrefix(part, "@"); found {
		engine, value = "ref", ref
	}
	if value == "" {
		return nil, errors.New("a part of it is empty")
	}
	step := Step{Kind: engine, Value: value}
	switch engine {
	case "css":
		return parseCSS(value)
	case "role":
		return parseRoleStep(value)
	case "xpath", "href", "ref":
	case "text":
		step = Step{Kind: engine, Text: parsePattern(value, "part", "node")}
	case "label":
		step = Step{Kind: engine, Text: parsePattern(value, "part", "whole")}
	case "placeholder", "alt", "title":
		step = Step{Kind: "attribute", Value: engine, Text: parsePattern(value, "part", "whole")}
	case "id", "data-testid", "data-test-id", "data-test":
		step = Step{Kind: "attribute", Value: engine, Text: parsePattern(value, "whole", "whole")}
	case "nth":
		index, err := strconv.ParseInt(value, 10, 32)
		if err != nil {
			return nil, errors.New("nth= takes a whole number")
		}
		step = Step{Kind: engine, Index: int(index)}
	case "visible":
		if value != "true" && value != "false" {
			return nil, errors.New("visible= takes true or false")
		}
		step = Step{Kind: engine, Not: value == "false"}
	default:
		return nil, fmt.Errorf("%.30s= is unknown; use text=, label=, role=, placeholder=, alt=, title=, data-testid=, id=, nth= or CSS", engine)
	}
	return []Step{step}, nil
}

// parsePattern reads /a regexp/, "a quoted text" or a bare one.
func parsePattern(text, bareMode, quotedMode string) *Pattern {
	if form := regexpForm().FindStringSubmatch(text); form != nil {
		return &Pattern{Value: form[1], Mode: "regexp", Flags: form[2]}
	}
	if inner, quoted := unquote(text); quoted {
		return &Pattern{Value: inner, Mode: quotedMode}
	}
	if inner, quoted := unquote(strings.TrimSuffix(text, "i")); quoted {
		return &Pattern{Value: inner, Mode: "part"}
	}
	if inner, quoted := unquote(strings.TrimSuffix(text, "s")); quoted {
		return &Pattern{Value: inner, Mode: "whole"}
	}
	return &Pattern{Value: text, Mode: bareMode}
}

func parseRoleStep(value string) ([]Step, error) {
	malformed := errors.New(`write a role as role=button[name="Save"], or with checked, disabled, expanded, level, pressed or selected`)
	role, _, _ := strings.Cut(value, "[")
	step := Step{Kind: "role", Value: strings.ToLower(strings.TrimSpace(role)), States: map[string]any{}}
	if step.Value == "" || strings.Contains(step.Value, " ") {
		return nil, malformed
	}
	var end int
	for i := len(role); i < len(value); i = end {
		if end = tokenEnd(value, i); value[i] != '[' || value[end-1] != ']' {
			return nil, malformed
		}
		form := stateForm().FindStringSubmatch(value[i+1 : end-1])
		if form == nil {
			return nil, malformed
		}
		var state any = true
		switch name := strings.Replace(form[1], "include-hidden", "includeHidden", 1); {
		case name == "name" && form[2] == "*=":
			step.Text = parsePattern(form[3], "part", "part")
		case name == "name" && form[2] == "=":
			// Here the flag i only ignores case.
			if step.Text = parsePattern(form[3], "whole", "whole"); step.Text.Mode == "part" {
				step.Text = &Pattern{Value: "^" + regexp.QuoteMeta(step.Text.Value) + "$", Mode: "regexp", Flags: "i"}
			}
		case !slices.Contains([]string{"checked", "disabled", "expanded", "includeHidden", "level", "pressed", "selected"}, name),
			form[3] != "" && json.Unmarshal([]byte(form[3]), &state) != nil:
			return nil, malformed
		default:
			step.States[name] = state
		}
	}
	return []Step{step}, nil
}

// expandSelectors replaces each step of the kind selector with the steps of its string.
func expandSelectors(given []Step) (steps []Step, err error) {
	for _, step := range given {
		parsed := []Step{step}
		if step.Kind == "selector" {
			parsed, err = ParseSteps(step.Value)
		} else {
			parsed[0].Inner, err = expandSelectors(step.Inner)
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, parsed...)
	}
	return steps, nil
}

// LeavesDocument reports whether a step names a frame or a ref, which the page code can't follow by itself.
func (l *Locator) LeavesDocument() bool {
	return slices.ContainsFunc(l.Steps, func(step Step) bool { return step.Kind == "frame" || step.Kind == "document" || step.Kind == "ref" })
}
