package risk

import (
	"regexp"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
)

var startsGraphQL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:#.*\s*)*(?:\{|(?:query|mutation|subscription|fragment)\b[^{]*\{)`)
})

// graphQL is what a GraphQL document changes. It is empty for one that only has queries and subscriptions.
type graphQL struct {
	// mutations are the names of the fields that its mutations call, and arguments are the values written beside them.
	mutations []string
	arguments []Field
}

// parseGraphQL reports false for a document that is invalid or too large.
func parseGraphQL(text string) (g graphQL, ok bool) {
	const mostTokens = 50_000
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, mostTokens)
	if err != nil {
		return g, false
	}
	fragments := map[string]ast.SelectionSet{}
	for _, fragment := range document.Fragments {
		fragments[fragment.Name] = append(fragments[fragment.Name], fragment.SelectionSet...)
	}
	for _, operation := range document.Operations {
		if operation.Operation == ast.Mutation {
			g.addCalls(operation.SelectionSet, fragments)
		}
	}
	return g, true
}

// addCalls uses each fragment once, as fragments may refer to each other.
func (g *graphQL) addCalls(selections ast.SelectionSet, fragments map[string]ast.SelectionSet) {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			g.mutations = append(g.mutations, selection.Name)
			for _, argument := range selection.Arguments {
				g.addArgument(argument.Name, argument.Value)
			}
		case *ast.InlineFragment:
			g.addCalls(selection.SelectionSet, fragments)
		case *ast.FragmentSpread:
			spread := fragments[selection.Name]
			delete(fragments, selection.Name)
			g.addCalls(spread, fragments)
		}
	}
}

// addArgument names a value by its own key alone. A variable's value is among the request's fields already.
func (g *graphQL) addArgument(name string, value *ast.Value) {
	for _, child := range value.Children {
		if child.Name == "" {
			g.addArgument(name, child.Value)
		} else {
			g.addArgument(child.Name, child.Value)
		}
	}
	if value.Raw != "" && value.Kind != ast.Variable && value.Kind != ast.NullValue {
		g.arguments = append(g.arguments, Field{Name: name, Value: value.Raw})
	}
}
