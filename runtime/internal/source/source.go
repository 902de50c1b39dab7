// Package source compiles the three kinds of source that a worker runs: a script, a REPL input, and a site tool's
// module. Each becomes an async function that keeps the source's line numbers and the text of its functions.
package source

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"

	"run-browser/internal/textfile"
	"run-browser/internal/wire"
)

// Name is the source's file name in stack traces.
const Name = "script.js"

const (
	opening = "(async function () {"
	closing = "\n})"
)

// Program is compiled source.
type Program struct {
	// Code evaluates to the async function. For a module, it takes (ctx, args).
	Code *goja.Program
	// Globals are names that must exist on the global object before it runs.
	Globals []string
	// PromiseSites contains the position of each `new Promise`.
	PromiseSites map[file.Position]bool
}

// Failure says why source doesn't compile.
type Failure struct {
	Error *wire.Error
	// Incomplete is set if more input could fix the error.
	Incomplete bool
	// offset is the error's position in the source.
	offset int
}

// Compile compiles the source of a Start.
func Compile(start *wire.Start) (*Program, *Failure) {
	if len(start.Source) > wire.MaxSource {
		return nil, &Failure{Error: wire.Errorf(wire.Limit, "the script is longer than %d MB", wire.MaxSource>>20).
			WithHint("Keep data in a file, and read it with readFile.")}
	}
	text := textfile.TrimBOM(start.Source)
	if strings.HasPrefix(text, "#!") {
		text = "//" + text[2:]
	}
	var (
		parsed  *unit
		failure *Failure
	)
	switch {
	case start.Export != "":
		parsed, failure = parseModule(text, start.Export)
	case start.Interactive:
		parsed, failure = parseInput(text)
	default:
		parsed, failure = parse(text)
	}
	if failure != nil {
		return nil, failure
	}
	sites := instrument(parsed, text)
	// A tool isn't compiled in strict mode either, so that a saved script behaves as it did before.
	code, err := goja.CompileAST(parsed.tree, false)
	if err != nil {
		return nil, explain(text, err)
	}
	return &Program{Code: code, Globals: parsed.globals, PromiseSites: sites}, nil
}

// unit is source parsed as the body of a function.
type unit struct {
	tree     *ast.Program
	function *ast.FunctionLiteral
	globals  []string
}

func parse(text string) (*unit, *Failure) {
	tree, err := goja.Parse(Name, opening+text+closing, parser.WithDisableSourceMaps)
	if err != nil {
		failure := explain(text, err)
		if brace, ok := strayBrace(text); ok && brace < failure.offset {
			return nil, syntaxError(text, brace, "Unexpected token }")
		}
		return nil, failure
	}
	if statement, ok := tree.Body[0].(*ast.ExpressionStatement); ok && len(tree.Body) == 1 {
		if function, ok := statement.Expression.(*ast.FunctionLiteral); ok {
			return &unit{tree: tree, function: function}, nil
		}
	}
	brace, _ := strayBrace(text)
	return nil, syntaxError(text, brace, "Unexpected token }")
}

// strayBrace finds a brace in text that closes the function around it.
func strayBrace(text string) (offset int, found bool) {
	const declaration = "async function f() {"
	tree, _ := parser.ParseFile(nil, Name, declaration+text, 0, parser.WithDisableSourceMaps)
	if tree == nil || len(tree.Body) == 0 {
		return 0, false
	}
	first, ok := tree.Body[0].(*ast.FunctionDeclaration)
	if !ok || first.Function.Body == nil {
		return 0, false
	}
	offset = int(first.Function.Body.RightBrace) - 1 - len(declaration)
	if offset < 0 || offset >= len(text) || text[offset] != '}' {
		return 0, false
	}
	return offset, true
}

// explain turns an error of the parser or the compiler into a Failure.
func explain(text string, err error) *Failure {
	var cause goja.CompilerError
	if syntax, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		cause = syntax.CompilerError
	} else if reference, ok := errors.AsType[*goja.CompilerReferenceError](err); ok {
		cause = reference.CompilerError
	} else {
		return &Failure{Error: wire.Errorf(wire.ScriptError, "SyntaxError: %v", err)}
	}
	offset := max(cause.Offset-len(opening), 0)
	if strings.Contains(cause.Message, "Maximum nesting depth") {
		return &Failure{Error: wire.Errorf(wire.Limit, "the script's code is nested too deeply").WithHint("Flatten it.")}
	}
	if offset < len(text) {
		return syntaxError(text, offset, cause.Message)
	}
	failure := syntaxError(text, len(strings.TrimRight(text, " \t\r\n")), "Unexpected end of input")
	failure.Error.Hint = "A bracket, a template or a comment is left open."
	failure.Incomplete, failure.offset = true, len(text)
	return failure
}

func syntaxError(text string, offset int, message string) *Failure {
	return &Failure{offset: offset, Error: &wire.Error{
		Code:    wire.ScriptError,
		Message: "SyntaxError: " + clip(message),
		Hint:    Hint(message, text[offset:]),
		Line:    1 + strings.Count(text[:offset], "\n"),
	}}
}

// PlaywrightHint says how to turn a whole Playwright program or test into a script.
const PlaywrightHint = "page, context and expect are globals, and the browser is open. Remove the import or require, any test(…) around the steps, " +
	"and launch(), newContext(), newPage() and close(). Start with await page.goto(url)."

// Hint returns advice on fixing a syntax error. rest is the source from the error's position on, if that is known.
func Hint(message, rest string) string {
	switch {
	case strings.Contains(message, "Async generators"):
		return "Use an async function that returns an array, or takes a callback."
	case strings.Contains(message, "Invalid flags"):
		return "The flags d and v aren't available: use u for v, and match.index for d."
	case strings.HasPrefix(rest, "import") && regexp.MustCompile(`['"]@?(playwright|puppeteer)`).MatchString(rest):
		return PlaywrightHint
	case strings.HasPrefix(rest, "import"):
		return "There are no modules. Helpers are globals, such as readFile, writeFile, fetch and js. See help()."
	case strings.HasPrefix(rest, "export"):
		return "A script has no exports: return its result."
	case strings.Contains(message, "ILLEGAL") && strings.IndexAny(rest, `'"`) == 0:
		return "The string isn't closed on its line; use backticks for several lines."
	case rest == "":
		return ""
	}
	line, _, _ := strings.Cut(rest, "\n")
	return "It is at: " + clip(line)
}

func clip(text string) string {
	const most = 120
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
