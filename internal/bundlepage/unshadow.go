package main

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// formProperties lists the properties and methods of HTMLFormElement, with the inherited ones. It leaves out event
// handlers, constants and length, which page code reads from many arrays and from no form.
//
//go:embed form-properties.txt
var formProperties string

// unshadow routes every use of a form's property through unshadowed, which dom/unshadow.js defines and explains.
// The source must have no optional chains, because a call in the middle of one would end its short circuit.
func unshadow(source []byte) (string, error) {
	tree, err := js.Parse(parse.NewInputBytes(source), js.Options{})
	if err != nil {
		return "", err
	}
	js.Walk(shadowable(strings.Fields(formProperties)), tree)
	return tree.JSString(), nil
}

// shadowable is a visitor that rewrites the uses of these names.
type shadowable []string

func (names shadowable) Enter(js.INode) js.IVisitor { return names }

func (names shadowable) Exit(node js.INode) {
	switch n := node.(type) {
	case *js.DotExpr:
		if slices.Contains(names, n.Y.String()) {
			n.X = unshadowed(n.X)
		}
	case *js.BindingElement:
		pattern, ok := n.Binding.(*js.BindingObject)
		if ok && n.Default != nil && slices.ContainsFunc(pattern.List, names.isKeyOf) {
			n.Default = unshadowed(n.Default)
		}
	}
}

func (names shadowable) isKeyOf(item js.BindingObjectItem) bool {
	return item.Key != nil && slices.Contains(names, string(item.Key.Literal.Data))
}

func unshadowed(value js.IExpr) js.IExpr {
	return &js.CallExpr{X: &js.Var{Data: []byte("unshadowed")}, Args: js.Args{List: []js.Arg{{Value: value}}}}
}
