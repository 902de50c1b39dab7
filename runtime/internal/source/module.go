package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"run-browser/internal/wire"
)

// parseModule parses a site tool's file into a function that runs the file and then calls one of its exports. The
// parser doesn't support export, but it fails at each real one, which distinguishes them from the same word in a string
// or a comment. Each export keyword is then replaced with spaces, so that no position in the text changes.
func parseModule(text, wanted string) (*unit, *Failure) {
	exports := map[string]string{} // the local name of each
	var declarations []int
	form := regexp.MustCompile(`^export\b\s*(?:(default\b)\s*(?:(?:async\s+)?function\s+([\w$]+))?|\{([^}]*)\}(\s*from\b)?|(\*))?`)
	parsed, failure := parse(text)
	for failure != nil {
		at := failure.offset
		match := form.FindStringSubmatch(text[at:])
		if match == nil {
			return nil, failure
		}
		blank := regexp.MustCompile(`[^\n]`).ReplaceAllStringFunc(match[0], func(char string) string { return strings.Repeat(" ", len(char)) })
		switch {
		case match[4] != "" || match[5] != "":
			failure.Error.Hint = "A tool's file can't load another: put the code in this one."
			return nil, failure
		case match[2] != "":
			exports["default"] = match[2]
			blank = blank[:strings.Index(match[0], "default")+len("default")]
		case match[1] != "":
			const binding = "var $default="
			exports["default"] = "$default"
			blank = binding + blank[len(binding):]
		case strings.HasSuffix(match[0], "}"):
			addExportList(exports, match[3])
		default:
			declarations = append(declarations, at+len(blank))
		}
		text = text[:at] + blank + text[at+len(blank):]
		parsed, failure = parse(text)
	}

	var declared []string
	for _, statement := range parsed.function.Body.List {
		names := declaredNames(statement)
		declared = append(declared, names...)
		if len(names) > 0 && slices.Contains(declarations, offsetOf(statement)) {
			for _, name := range names {
				exports[name] = name
			}
		}
	}
	local := exports[wanted]
	if !slices.Contains(declared, local) {
		err := wire.Errorf(wire.ScriptError, "the file doesn't export %s", clip(wanted)).
			WithHint("Write export async function %s(ctx, args).", clip(wanted))
		if len(exports) > 0 {
			err.Hint += " It exports: " + clip(strings.Join(slices.Sorted(maps.Keys(exports)), ", ")) + "."
		}
		return nil, &Failure{Error: err}
	}
	return parse(text + "\n;return " + local + "(...arguments);")
}

// addExportList reads the inside of export { a, b as c }.
func addExportList(exports map[string]string, list string) {
	list = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)`).ReplaceAllString(list, " ")
	for item := range strings.SplitSeq(list, ",") {
		if words := strings.Fields(item); len(words) > 0 {
			exports[words[len(words)-1]] = words[0]
		}
	}
}

func offsetOf(node ast.Node) int { return int(node.Idx0()) - 1 - len(opening) }
