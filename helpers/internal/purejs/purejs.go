// Package purejs rewrites read-only code so that V8's side-effect check lets it run. That check, not this package, is
// what prevents a write. But it also rejects much harmless code, and it does not cover promise jobs.
package purejs

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// Code is a function expression that takes the code's arguments. It expects the replacement methods of
// page/standalone/pure.js to be in scope as $pure.
type Code struct {
	Function string
	// Globals are the names that it may look up on the window.
	Globals []string
	// Names are its strings and property names, any of which it may look up on an element.
	Names []string
	// Indexes reports whether it looks up computed names on the window.
	Indexes bool
	// WasAsync reports whether async or await was removed, so that it may throw where the original would not.
	WasAsync bool
	// Prunes reports whether it may remove nodes from a copy, and reads every property through $pure.on for that reason.
	Prunes bool
	// Steps describes each id that the code passes to $pure.step.
	Steps []string
}

// Rewrite accepts a function, an expression, statements whose last one gives the value, or a function body with a
// return. replacedMethods are the methods that pure.js replaces.
func Rewrite(source string, isFunction bool, replacedMethods []string) (Code, error) {
	return (&rewriter{replacedMethods: replacedMethods}).rewrite(source, isFunction)
}

// RewriteWithSteps is Rewrite for code that also calls $pure.step around everything that may have a side effect.
func RewriteWithSteps(source string, isFunction bool, replacedMethods []string) (Code, error) {
	return (&rewriter{replacedMethods: replacedMethods, marksSteps: true}).rewrite(source, isFunction)
}

func (r *rewriter) rewrite(source string, isFunction bool) (Code, error) {
	body, err := parseBody("return (" + source + "\n)")
	if err != nil && !isFunction {
		if body, err = parseBody(source); err == nil && !endInReturn(body) {
			err = errors.New("its value comes from a compound statement")
		}
	}
	if err != nil {
		return Code{}, err
	}
	if last, ok := lastOf(body).(*js.ReturnStmt); ok && (isFunction || len(body.List) == 1 && isFunctionLiteral(last.Value)) {
		r.entry = &js.CallExpr{X: last.Value, Args: js.Args{List: []js.Arg{{Value: rawSource("$args"), Rest: true}}}}
		last.Value = r.entry
	}
	r.variables, r.globals = map[*js.Var]*variable{}, map[string]bool{}
	r.wrapsReads = strings.Contains(source, ".remove") && (strings.Contains(source, ".cloneNode") || strings.Contains(source, ".parseFromString"))
	r.walk(reflect.ValueOf(&body.List).Elem(), nil)
	if r.rawAsync {
		return Code{}, errors.New("a tagged template contains the word async")
	}
	r.box()
	r.code.Prunes = r.wrapsReads && !r.destructures
	var text strings.Builder
	for _, statement := range body.List {
		statement.JS(&text)
		text.WriteString(";\n")
	}
	if r.code.Indexes = r.windowUses > 0; r.code.Indexes {
		for _, name := range r.names {
			r.globals[name] = true
		}
	}
	r.code.Names = slices.Compact(slices.Sorted(slices.Values(r.names)))
	r.code.Globals = slices.Sorted(maps.Keys(r.globals))
	// An async function could pass a thenable to a job that runs after the check. The rewriter has removed every async
	// keyword that it parsed, and this escape disables any that only V8 would see. It does not change the meaning of a
	// string, a name or a pattern.
	r.code.Function = "((...$args) => {\n" + strings.ReplaceAll(text.String(), "async", `a\u0073ync`) + "})"
	return r.code, nil
}

// HasReturn reports whether the source parses, and has a return statement outside any function.
func HasReturn(source string) bool {
	body, err := parseBody(source)
	return err == nil && hasReturn(body)
}

func hasReturn(body *js.BlockStmt) bool {
	finder := &returnFinder{}
	js.Walk(finder, body)
	return finder.found
}

func parseBody(source string) (*js.BlockStmt, error) {
	tree, err := js.Parse(parse.NewInputString(source), js.Options{Inline: true})
	if err != nil {
		return nil, err
	}
	return &tree.BlockStmt, nil
}

func lastOf(body *js.BlockStmt) js.IStmt {
	body.List = slices.DeleteFunc(body.List, func(s js.IStmt) bool { _, empty := s.(*js.EmptyStmt); return empty })
	if len(body.List) == 0 {
		return nil
	}
	return body.List[len(body.List)-1]
}

// endInReturn makes the statements return what they would evaluate to, and reports whether it could.
func endInReturn(body *js.BlockStmt) bool {
	if lastOf(body) == nil {
		return true
	}
	return hasReturn(body) || returnFrom(&body.List[len(body.List)-1])
}

func returnFrom(statement *js.IStmt) bool {
	switch s := (*statement).(type) {
	case *js.ExprStmt:
		*statement = &js.ReturnStmt{Value: s.Value}
	case *js.DirectivePrologueStmt:
		*statement = &js.ReturnStmt{Value: rawSource(string(s.Value))}
	case *js.BlockStmt:
		return lastOf(s) == nil || returnFrom(&s.List[len(s.List)-1])
	case *js.IfStmt:
		return returnFrom(&s.Body) && (s.Else == nil || returnFrom(&s.Else))
	case *js.TryStmt:
		return endInReturn(s.Body) && (s.Catch == nil || endInReturn(s.Catch))
	case *js.ThrowStmt, *js.VarDecl, *js.FuncDecl:
	default:
		return false
	}
	return true
}

type returnFinder struct{ found bool }

func (f *returnFinder) Enter(node js.INode) js.IVisitor {
	switch node.(type) {
	case *js.ReturnStmt:
		f.found = true
	case *js.FuncDecl, *js.ArrowFunc, *js.MethodDecl:
		return nil
	}
	return f
}

func (*returnFinder) Exit(js.INode) {}

func isFunctionLiteral(expression js.IExpr) bool {
	switch e := expression.(type) {
	case *js.GroupExpr:
		return isFunctionLiteral(e.X)
	case *js.FuncDecl, *js.ArrowFunc:
		return true
	}
	return false
}

// rawSource returns an expression that is printed exactly as given.
func rawSource(text string) js.IExpr {
	return &js.LiteralExpr{TokenType: js.IdentifierToken, Data: []byte(text)}
}

func call(method string, arguments ...js.IExpr) js.IExpr {
	made := &js.CallExpr{X: rawSource("$pure." + method)}
	for _, argument := range arguments {
		made.Args.List = append(made.Args.List, js.Arg{Value: &js.GroupExpr{X: argument}})
	}
	return made
}

// IsIdentifier reports whether a name can be written as a variable's.
func IsIdentifier(name string) bool {
	_, reserved := js.Keywords[name]
	return !reserved && js.AsIdentifierName([]byte(name))
}
