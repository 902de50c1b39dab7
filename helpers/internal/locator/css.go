package locator

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	pseudoClass = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^:([\w-]+)`) })
	// addedPseudoClass matches the pseudo-classes that Playwright adds to CSS.
	addedPseudoClass = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`:(visible\b|(has-text|text|text-is|text-matches|nth-match|contains|near|above|below|left-of|right-of)\()`)
	})
)

// parseCSS returns a step for each compound selector, so that every combinator can enter a shadow root. The browser
// checks the syntax of each.
func parseCSS(selector string) (steps []Step, err error) {
	if first, rest, isList := cutOutside(selector, ","); isList {
		if steps, err = parseCSS(first); err != nil {
			return nil, err
		}
		others, err := parseCSS(rest)
		return []Step{{Kind: "group", Inner: append(steps, Step{Kind: "or", Inner: others})}}, err
	}
	const separators = " \t\r\n>+~"
	combinator := ""
	for i := 0; i < len(selector); {
		start := i
		for i < len(selector) && strings.IndexByte(separators, selector[i]) < 0 {
			i = tokenEnd(selector, i)
		}
		if i == start {
			combinator += strings.TrimSpace(selector[i : i+1])
			i++
			continue
		}
		compound, err := parseCompound(selector[start:i], combinator)
		if err != nil {
			return nil, err
		}
		steps, combinator = append(steps, compound...), ""
	}
	if steps == nil || combinator != "" {
		return nil, errors.New("its CSS is incomplete")
	}
	return steps, nil
}

// parseCompound returns a CSS step, and then a filter for each pseudo-class that the browser doesn't know.
func parseCompound(compound, combinator string) ([]Step, error) {
	if len(combinator) > 1 {
		return nil, errors.New("its CSS has two combinators in a row")
	}
	steps := []Step{{Kind: "css", Combinator: combinator}}
	var end int
	for i := 0; i < len(compound); i = end {
		end = tokenEnd(compound, i)
		if form := pseudoClass().FindStringSubmatch(compound[i:]); form != nil {
			argument := ""
			if end = i + len(form[0]); strings.HasPrefix(compound[end:], "(") {
				start := end + 1
				if end = tokenEnd(compound, end); compound[end-1] != ')' {
					return nil, errors.New("a bracket or a quote isn't closed")
				}
				argument = strings.TrimSpace(compound[start : end-1])
			}
			if form[1] == "scope" {
				steps[0].Combinator = "&"
				continue
			}
			if form[1] == "has" || addedPseudoClass().MatchString(compound[i:end]) {
				filter, err := parsePseudoClass(form[1], argument)
				if err != nil {
					return nil, err
				}
				steps = append(steps, filter)
				continue
			}
		}
		steps[0].Value += compound[i:end]
	}
	return steps, nil
}

func parsePseudoClass(name, argument string) (step Step, err error) {
	switch name {
	case "visible":
		return Step{Kind: "visible"}, nil
	case "has-text":
		return Step{Kind: "hasText", Text: parsePattern(argument, "part", "part")}, nil
	case "text":
		return Step{Kind: "ownText", Text: parsePattern(argument, "part", "part")}, nil
	case "text-is":
		return Step{Kind: "ownText", Text: parsePattern(argument, "node", "node")}, nil
	case "text-matches":
		source, flags, _ := cutOutside(argument, ",")
		source, _ = unquote(strings.TrimSpace(source))
		flags, _ = unquote(strings.TrimSpace(flags))
		return Step{Kind: "ownText", Text: &Pattern{Value: source, Mode: "regexp", Flags: flags}}, nil
	case "has":
		step.Kind = "has"
		step.Inner, err = parseCSS(argument)
	case "is", "where", "not":
		step.Kind, step.Not = "and", name == "not"
		step.Inner, err = parseCSS(argument)
	case "nth-match":
		comma := strings.LastIndexByte(argument, ',')
		place, numberErr := strconv.ParseUint(strings.TrimSpace(argument[comma+1:]), 10, 31)
		if comma < 0 || numberErr != nil || place == 0 {
			return step, errors.New("write :nth-match(selector, 1), which counts from 1")
		}
		step.Inner, err = parseCSS(argument[:comma])
		step.Kind, step.Inner = "and", append(step.Inner, Step{Kind: "nth", Index: int(place) - 1})
	default:
		err = fmt.Errorf(`:%.30s() isn't supported; name a container by its text, as in tr:has-text("Tea") button`, name)
	}
	return step, err
}
