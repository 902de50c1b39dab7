package source

import (
	"reflect"

	"github.com/dop251/goja/ast"
)

// ThrowHook names the global function that every thrown value passes through,
// which is how one that isn't an Error gets a line. No script can declare it.
const ThrowHook = "%throw"

func hookThrows(function *ast.FunctionLiteral) {
	walk(reflect.ValueOf(function), func(node any) {
		if throw, ok := node.(*ast.ThrowStatement); ok {
			throw.Argument = &ast.CallExpression{
				Callee:           &ast.Identifier{Name: ThrowHook, Idx: throw.Throw},
				LeftParenthesis:  throw.Throw,
				ArgumentList:     []ast.Expression{throw.Argument},
				RightParenthesis: throw.Throw,
			}
		}
	})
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
