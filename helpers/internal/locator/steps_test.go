package locator

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func outline(steps []Step) string {
	var parts []string
	for _, step := range steps {
		part := step.Kind + "(" + step.Combinator + step.Value + outline(step.Inner)
		if step.Text != nil {
			part += "|" + step.Text.Mode + step.Text.Flags + " " + step.Text.Value
		}
		if step.Kind == "nth" {
			part += fmt.Sprint(step.Index)
		}
		if len(step.States) > 0 {
			part += fmt.Sprint(step.States)
		}
		if step.Not {
			part = "!" + part
		}
		parts = append(parts, part+")")
	}
	return strings.Join(parts, " ")
}

func TestParseSteps(t *testing.T) {
	for selector, want := range map[string]string{
		`li:has-text("a >> b").done>button`:  `css(li.done) hasText(|part a >> b) css(>button)`,
		`text=Don't >> nth=-1`:               `text(|part Don't) nth(-1)`,
		`"Save" >> .. >> visible=false`:      `text(|node Save) xpath(..) !visible()`,
		`text=/^a.b$/i`:                      `text(|regexpi ^a.b$)`,
		`data-testid=row >> placeholder=Qty`: `attribute(data-testid|whole row) attribute(placeholder|part Qty)`,
		`a:visible, [title="x, y"]`:          `group(css(a) visible() or(css([title="x, y"])))`,
		`tr:not(:has-text('x')):has(> td)`:   `css(tr) !and(css() hasText(|part x)) has(css(>td))`,
		`:nth-match(:text-is("Buy"), 2)`:     `css() and(css() ownText(|node Buy) nth(1))`,
		`:scope > #\31 a:nth-child(2n + 1)`:  `css(&) css(>#\31 a:nth-child(2n + 1))`,
		`role=heading[name="A"i][level=2]`:   `role(heading|regexpi ^A$map[level:2])`,
	} {
		if steps, err := ParseSteps(selector); err != nil || outline(steps) != want {
			t.Errorf("%s gives %s, %v; want %s", selector, outline(steps), err, want)
		}
	}
	for _, selector := range []string{
		`a >>`, `nth=x`, `a >`, `a,`, `a:has-text("x`, `a:has(`, `a:near(b)`, `_react=App`, `role=a[`, `role=a[level=x]`, `:nth-match(a, 0)`,
		strings.Repeat(":has(", 2000),
	} {
		if steps, err := ParseSteps(selector); err == nil {
			t.Errorf("%.40s gives %s, want an error", selector, outline(steps))
		}
	}
}

// A page may really show "Next >> page" or "/docs/", so the text is tried as it is before its steps.
func TestTextThatLooksLikeStepsKeepsItsMeaning(t *testing.T) {
	for text, steps := range map[string]int{"Next >> page": 2, "/docs/": 1, "Next >>": 0, "Save": 0} {
		if parsed, err := Parse("text=" + text); err != nil || parsed.Kind != "text" || parsed.Value != text || len(parsed.Steps) != steps {
			t.Errorf("text=%s gives %+v, %v", text, parsed, err)
		}
	}
}

func TestAChainMayStartWithARef(t *testing.T) {
	if target, err := ParseTarget(json.RawMessage(`"@7 >> text=Delete"`)); err != nil || target.Ref() != 7 || target.Locator.Kind != "text" {
		t.Errorf("got %+v, %v", target, err)
	}
}
