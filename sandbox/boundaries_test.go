package sandbox

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// inspectSource calls visit for each syntax node in the Go files under a folder, apart from tests.
func inspectSource(t *testing.T, folder string, visit func(file string, node ast.Node)) {
	t.Helper()
	count := 0
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		count++
		ast.Inspect(file, func(node ast.Node) bool { visit(path, node); return true })
		return nil
	})
	if err != nil || count == 0 {
		t.Fatalf("read %d files in %s: %v", count, folder, err)
	}
}

// TestHelpersCannotActAsTheUser keeps the user's operations out of a script's reach. They are the methods
// of Sandbox and the functions that read or change stored logins, and a Run offers no way to a Sandbox.
func TestHelpersCannotActAsTheUser(t *testing.T) {
	forbidden := []string{"Sandbox", "New", "StoredLogins", "LoginsEncrypted", "ParseLogins", "LoginImport", "ForgetLogin", "LoginWindow", "NewLoginWindow"}
	inspectSource(t, "../helpers", func(file string, node ast.Node) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			if node.Path.Value == `"run-browser/sandbox"` && node.Name != nil {
				t.Errorf("%s imports sandbox under another name, which hides its uses from this test", file)
			}
		case *ast.SelectorExpr:
			if pkg, ok := node.X.(*ast.Ident); ok && pkg.Name == "sandbox" && slices.Contains(forbidden, node.Sel.Name) {
				t.Errorf("%s names sandbox.%s, which only the user may use", file, node.Sel.Name)
			}
		}
	})
	for method := range reflect.TypeFor[*Run]().Methods() {
		if slices.Contains(slices.Collect(method.Type.Outs()), reflect.TypeFor[*Sandbox]()) {
			t.Errorf("Run.%s returns the Sandbox", method.Name)
		}
	}
}

// TestHelpersNeverReceiveAPassword checks that SignIn, the only type through which helpers use
// the vault, returns nothing that could carry a password, and that no other code reveals one.
func TestHelpersNeverReceiveAPassword(t *testing.T) {
	harmless := []reflect.Type{reflect.TypeFor[error](), reflect.TypeFor[bool](), reflect.TypeFor[Tab](), reflect.TypeFor[Reply]()}
	for method := range reflect.TypeFor[*SignIn]().Methods() {
		for result := range method.Type.Outs() {
			if !slices.Contains(harmless, result) {
				t.Errorf("SignIn.%s returns a %v", method.Name, result)
			}
		}
	}
	inspectSource(t, ".", func(file string, node ast.Node) {
		trusted := file == "login_password.go" || file == "login_cleanup.go" || filepath.Dir(file) == "internal/vault"
		if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == "Reveal" && !trusted {
			t.Errorf("%s reveals a secret of the vault", file)
		}
	})
}

// TestEachFeatureOwnsItsFields checks that other files use the state of logins, borrowed
// tabs and takeover only through methods. It goes by the usual names of those values.
func TestEachFeatureOwnsItsFields(t *testing.T) {
	owners := map[string]struct {
		state reflect.Type
		files string
	}{
		"logins":   {reflect.TypeFor[spaceLogins](), "login_"},
		"loan":     {reflect.TypeFor[tabLoan](), "usertab"},
		"takeover": {reflect.TypeFor[takeover](), "operator"},
	}
	inspectSource(t, ".", func(file string, node ast.Node) {
		selector, ok := node.(*ast.SelectorExpr)
		if !ok || filepath.Dir(file) != "." {
			return
		}
		value := types.ExprString(selector.X)
		owner, owned := owners[value[strings.LastIndex(value, ".")+1:]]
		if !owned || value == "logins" || strings.Contains(file, owner.files) {
			return
		}
		if _, isField := owner.state.FieldByName(selector.Sel.Name); isField {
			t.Errorf("%s uses the field %s.%s; add a method in the %s files", file, value, selector.Sel.Name, owner.files)
		}
	})
}
