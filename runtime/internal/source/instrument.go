package source

import (
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
)

// ThrowHook names the global function that every thrown value passes through, so that a value that isn't an Error gets
// a line number. No script can declare this name.
const ThrowHook = "%throw"

// instrument adds the ThrowHook to each throw, and finds each new Promise.
func instrument(parsed *unit, text string) (promiseSites map[file.Position]bool) {
	if !strings.Contains(text, "throw") && !strings.Contains(text, "Promise(") {
		return nil
	}
	promiseSites = map[file.Position]bool{}
	walk(reflect.ValueOf(parsed.function), func(node any) {
		switch node := node.(type) {
		case *ast.ThrowStatement:
			node.Argument = &ast.CallExpression{
				Callee:           &ast.Identifier{Name: ThrowHook, Idx: node.Throw},
				LeftParenthesis:  node.Throw,
				ArgumentList:     []ast.Expression{node.Argument},
				RightParenthesis: node.Throw,
			}
		case *ast.NewExpression:
			if class, ok := node.Callee.(*ast.Identifier); ok && class.Name == "Promise" {
				promiseSites[parsed.tree.File.Position(int(node.New)-1)] = true
			}
		}
	})
	return promiseSites
}

// walk visits each node of a syntax tree once, after its children.
func walk(value reflect.Value, visit func(node any)) {
	switch kind := value.Kind(); {
	case kind == reflect.Interface:
		walk(value.Elem(), visit)
	case kind == reflect.Pointer && !value.IsNil() && value.CanInterface():
		// A VariableDeclaration only repeats nodes that are elsewhere in the tree.
		if _, repeats := value.Interface().(*ast.VariableDeclaration); !repeats {
			walk(value.Elem(), visit)
			visit(value.Interface())
		}
	case kind == reflect.Slice:
		for i := range value.Len() {
			walk(value.Index(i), visit)
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			walk(value.Field(i), visit)
		}
	}
}
