package source

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// parseInput parses an input of the REPL. Its top-level declarations become
// assignments to globals, and its last expression is returned.
func parseInput(text string) (*unit, *Failure) {
	parsed, failure := parse(text)
	if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "{") {
		// At a prompt, braces are more often an object than a block.
		object, notObject := parse("(" + text + "\n)")
		if notObject == nil {
			parsed, failure = object, nil
		} else if failure != nil && notObject.offset > len(text) {
			failure.Incomplete = true
		}
	}
	if failure != nil {
		return nil, failure
	}
	function := parsed.function
	for _, declaration := range function.DeclarationList {
		parsed.globals = append(parsed.globals, bindingNames(declaration.List)...)
	}
	function.DeclarationList = nil

	var hoisted, body []ast.Statement
	for i, statement := range function.Body.List {
		parsed.globals = append(parsed.globals, declaredNames(statement)...)
		switch node := statement.(type) {
		case *ast.FunctionDeclaration:
			hoisted = append(hoisted, assign(node.Function.Name, node.Function))
		case *ast.ClassDeclaration:
			body = append(body, assign(node.Class.Name, node.Class))
		case *ast.LexicalDeclaration:
			for _, binding := range node.List {
				body = append(body, assign(binding.Target, binding.Initializer))
			}
		case *ast.ExpressionStatement:
			if i == len(function.Body.List)-1 {
				statement = &ast.ReturnStatement{Return: node.Idx0(), Argument: node.Expression}
			}
			body = append(body, statement)
		default:
			body = append(body, statement)
		}
	}
	function.Body.List = slices.Concat(hoisted, body)
	return parsed, nil
}

func assign(target, value ast.Expression) ast.Statement {
	if value == nil {
		value = &ast.Identifier{Name: "undefined", Idx: target.Idx0()}
	}
	return &ast.ExpressionStatement{Expression: &ast.AssignExpression{Operator: token.ASSIGN, Left: target, Right: value}}
}

// declaredNames returns the names that a statement itself declares.
func declaredNames(statement ast.Statement) []string {
	switch node := statement.(type) {
	case *ast.FunctionDeclaration:
		return patternNames(node.Function.Name)
	case *ast.ClassDeclaration:
		return patternNames(node.Class.Name)
	case *ast.LexicalDeclaration:
		return bindingNames(node.List)
	case *ast.VariableStatement:
		return bindingNames(node.List)
	}
	return nil
}

func bindingNames(bindings []*ast.Binding) []string {
	var names []string
	for _, binding := range bindings {
		names = append(names, patternNames(binding.Target)...)
	}
	return names
}

func patternNames(pattern ast.Expression) []string {
	var names []string
	switch node := pattern.(type) {
	case *ast.Identifier:
		return []string{node.Name.String()}
	case *ast.AssignExpression:
		return patternNames(node.Left)
	case *ast.PropertyShort:
		return patternNames(&node.Name)
	case *ast.PropertyKeyed:
		return patternNames(node.Value)
	case *ast.ArrayPattern:
		for _, element := range node.Elements {
			names = append(names, patternNames(element)...)
		}
		return append(names, patternNames(node.Rest)...)
	case *ast.ObjectPattern:
		for _, property := range node.Properties {
			names = append(names, patternNames(property)...)
		}
		return append(names, patternNames(node.Rest)...)
	}
	return nil
}
