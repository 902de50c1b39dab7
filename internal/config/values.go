package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

func wrongType(e entry, want string) *lineError {
	return errorAt(e.line, "%s must be %s", e.name(), want)
}

func checkVersion(e entry) *lineError {
	if e.kind != unstable.Integer {
		return wrongType(e, "a whole number, without quotes")
	}
	if e.text != strconv.Itoa(formatVersion) {
		return errorAt(e.line, "the file has version %s, but this release of run reads version %d", e.text, formatVersion).
			withHint("Upgrade run, or write version = %d.", formatVersion)
	}
	return nil
}

func setText[T any](target *T, parse func(string) (T, error)) setter {
	return func(e entry) *lineError {
		if e.kind != unstable.String {
			return wrongType(e, "text in quotes")
		}
		parsed, err := parse(e.text)
		if err != nil {
			return errorAt(e.line, "%s: %v", e.name(), err)
		}
		*target = parsed
		return nil
	}
}

func setBool(set func(bool)) setter {
	return func(e entry) *lineError {
		if e.kind != unstable.Bool {
			return wrongType(e, "true or false, without quotes")
		}
		set(e.text == "true")
		return nil
	}
}

func setMinutes(target *time.Duration) setter {
	const year = 365 * 24 * 60
	return func(e entry) *lineError {
		minutes, err := strconv.ParseFloat(strings.ReplaceAll(e.text, "_", ""), 64)
		isNumber := err == nil && (e.kind == unstable.Integer || e.kind == unstable.Float)
		if inRange := minutes > 0 && minutes <= year; !isNumber || !inRange {
			return wrongType(e, fmt.Sprintf("a number of minutes above 0 and up to %d, without quotes", year))
		}
		*target = time.Duration(minutes * float64(time.Minute))
		return nil
	}
}

func setChoice[T any](choices []T, set func(choice T, line int)) setter {
	return func(e entry) *lineError {
		names := make([]string, len(choices))
		for i, choice := range choices {
			names[i] = fmt.Sprint(choice)
		}
		all := `one of "` + strings.Join(names, `", "`) + `"`
		if e.kind != unstable.String {
			return wrongType(e, all)
		}
		i := slices.Index(names, e.text)
		if i < 0 {
			return errorAt(e.line, "%s can't be %q; the nearest is %q", e.name(), e.text, nearest(e.text, names)).withHint("Write %s.", all)
		}
		set(choices[i], e.line)
		return nil
	}
}

func setMode(target *policy.Setting[policy.Mode]) setter {
	return setChoice([]policy.Mode{policy.ReadOnly, policy.Guard, policy.Full}, func(mode policy.Mode, line int) {
		*target = policy.Setting[policy.Mode]{Value: mode, Line: line}
	})
}

func setConfirm(target *policy.Setting[string]) setter {
	return setChoice([]string{wire.ConfirmRisky, wire.ConfirmEveryWrite}, func(choice string, line int) {
		*target = policy.Setting[string]{Value: choice, Line: line}
	})
}

func setList[T any](target *[]policy.Setting[T], parse func(string) (T, error)) setter {
	return func(e entry) *lineError {
		if e.kind != unstable.Array {
			return wrongType(e, `a list, such as ["a", "b"]`)
		}
		for _, item := range e.items {
			if item.kind != unstable.String {
				return errorAt(item.line, "each entry of %s must be text in quotes", e.name())
			}
			parsed, err := parse(item.text)
			if err != nil {
				return errorAt(item.line, "%s: %v", e.name(), err)
			}
			*target = append(*target, policy.Setting[T]{Value: parsed, Line: item.line})
		}
		return nil
	}
}

func parseHash(text string) (string, error) {
	return strings.ToLower(strings.TrimSpace(text)), nil
}

// parseEndpoint never quotes the text, which may contain a token.
func parseEndpoint(text string) (string, error) {
	if text == "" || text == "auto" {
		return text, nil
	}
	if u, err := policy.ParseURL(text); err == nil && slices.Contains([]string{"ws", "wss", "http", "https"}, u.Scheme) {
		return strings.TrimSpace(text), nil
	}
	return "", errors.New(`write "auto", or an endpoint that starts with ws://, wss:// or http://`)
}

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, path[1:]), err
}

// parseFolder refuses a relative path, because the caller of run would decide where it leads.
func parseFolder(text string) (string, error) {
	path, err := expandHome(text)
	if err == nil && !filepath.IsAbs(path) {
		err = fmt.Errorf("%q is not absolute: start it with / or ~/", text)
	}
	return filepath.Clean(path), err
}

// parseSite returns the host's registrable domain, because a login belongs to a whole site.
func parseSite(text string) (string, error) {
	pattern, err := policy.ParsePattern(text)
	return policy.Site(pattern.Host()), err
}

func parsePath(text string) (string, error) {
	u, err := policy.ParseURL("http://site.example" + text)
	if err != nil || !strings.HasPrefix(text, "/") || strings.ContainsAny(text, "?#*") {
		return "", fmt.Errorf(`%q is not a path: write one like "/graphql", with no query or wildcard`, text)
	}
	return u.EscapedPath(), nil
}

func (d decoder) parseTool(text string) (string, error) {
	if d.toolNames == nil || slices.Contains(d.toolNames, text) || slices.Contains(policy.Classes(), policy.Class(text)) {
		return text, nil
	}
	var others []string
	for _, class := range policy.Classes() {
		others = append(others, string(class))
	}
	for _, name := range d.toolNames {
		if domain, _, ok := strings.Cut(name, "."); ok {
			others = append(others, domain+".*")
		}
	}
	if slices.Contains(others, text) {
		return text, nil
	}
	return "", fmt.Errorf("%q is not a helper, class or CDP method; the nearest is %q", text, nearest(text, append(others, d.toolNames...)))
}
