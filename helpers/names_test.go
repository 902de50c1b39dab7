package helpers

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"testing"

	"run-browser/sandbox"
)

// A misspelled name in the policy's table of routes would leave a route open.
func TestPolicyRoutesNameRealTools(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../sandbox/policy/routes.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	tools, count := sandbox.ToolNames(Names()), 0
	ast.Inspect(file, func(node ast.Node) bool {
		list, ok := node.(*ast.CompositeLit)
		for i := 0; ok && i < len(list.Elts); i++ {
			if literal, ok := list.Elts[i].(*ast.BasicLit); ok {
				count++
				if name, _ := strconv.Unquote(literal.Value); !slices.Contains(tools, name) {
					t.Errorf("%s is no helper or CDP method", name)
				}
			}
		}
		return true
	})
	if count == 0 {
		t.Error("the table wasn't found")
	}
}

func TestEveryHelperThatActsIsClassed(t *testing.T) {
	for _, h := range table() {
		if h.onTab() && len(h.classes) == 0 {
			t.Errorf("%s works on a tab, and no class of [tools] covers it", h.name)
		}
	}
}
