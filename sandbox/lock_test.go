package sandbox

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// blocking matches the calls and values that do I/O, wait, or take the mutex.
var blocking = regexp.MustCompile(`^(os\.\w+|syscall\.\w+|net\.(Listen|Dial)\w*|time\.Sleep|config\.Load|(private|atomic)file\.\w+|.*\.(Wait|audit\.(Flush|Write)|Finish|lock|Lock|Await|AwaitFor|AwaitTurn|Acquire|exclusive\.Do))$`)

// sharedMutex matches the calls by which an internal package takes or releases the mutex that it was given.
var sharedMutex = regexp.MustCompile(`\b(mu|L)\.(Lock|Unlock)$`)

var exportedLocked = regexp.MustCompile(`\.[A-Z]\w*Locked$`)

// use is a reference to something, inside a function of this package.
type use struct {
	at   token.Pos
	text string
	// function is set if it names a function of this package.
	function types.Object
	// locked is set if the mutex is held there. A deferred use is not part of the enclosing call.
	locked, deferred bool
}

// lockWalker follows the mutex through a function's statements, by the package's idioms.
type lockWalker struct {
	info *types.Info
	uses []use
}

func (w *lockWalker) walk(root ast.Node, locked, deferred bool) bool {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.BlockStmt, *ast.CaseClause:
			if n == root {
				return true
			}
			// A branch that unlocks goes on to return.
			w.walk(n, locked, deferred)
			return false
		case *ast.FuncLit:
			w.walk(n.Body, locked, deferred)
			return false
		case *ast.ReturnStmt:
			// A returned function runs later, under the mutex if it needs that.
			for _, result := range n.Results {
				if literal, ok := result.(*ast.FuncLit); ok {
					w.walk(literal, mentions(literal, "*Locked") && !mentions(literal, "lock"), true)
				} else {
					w.walk(result, locked, deferred)
				}
			}
			return false
		case *ast.AssignStmt:
			if strings.HasSuffix(types.ExprString(n.Lhs[0]), "Locked") {
				w.walk(n.Rhs[0], true, true)
				return false
			}
			// A function in a variable that takes the mutex itself runs later.
			if literal, ok := n.Rhs[0].(*ast.FuncLit); ok && mentions(literal, "lock") {
				w.walk(literal, false, true)
				return false
			}
		case *ast.GoStmt:
			w.walk(n.Call, false, true)
			return false
		case *ast.DeferStmt:
			return !strings.HasSuffix(strings.ToLower(types.ExprString(n.Call.Fun)), "unlock")
		case *ast.CallExpr:
			name := types.ExprString(n.Fun)
			if shared := sharedMutex.FindStringSubmatch(name); shared != nil {
				name = strings.ToLower(shared[2])
			}
			switch name[strings.LastIndex(name, ".")+1:] {
			case "lock":
				w.walk(n.Fun, locked, deferred)
				locked = true
				return false
			case "unlock":
				locked = false
			case "await", "awaitFor", "Await", "AwaitFor", "on":
				w.walk(n.Fun, locked, deferred)
				w.walk(n.Args[len(n.Args)-1], true, deferred)
				return false
			case "Go", "AfterFunc", "SendThen", "ExpireAfter", "CloseThen", "Start":
				// These call their arguments later, on another goroutine.
				for _, argument := range n.Args {
					_, isCall := argument.(*ast.CallExpr)
					w.walk(argument, locked && isCall, true)
				}
				return false
			case "waitLocked":
				w.walk(n.Fun, locked, deferred)
				w.walk(n.Args[0], false, true)
				w.walk(n.Args[1], true, true)
				return false
			}
		case *ast.SelectorExpr:
			w.uses = append(w.uses, use{at: n.Pos(), text: types.ExprString(n), locked: locked, deferred: deferred})
		case *ast.Ident:
			if function, ok := w.info.Uses[n].(*types.Func); ok {
				w.uses = append(w.uses, use{n.Pos(), n.Name, function.Origin(), locked, deferred})
			}
		}
		return true
	})
	return locked
}

// mentions reports whether a function literal, apart from its goroutines, uses a name that matches the pattern.
func mentions(literal *ast.FuncLit, pattern string) (found bool) {
	ast.Inspect(literal, func(n ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok {
			matches, _ := path.Match(pattern, name.Name)
			found = found || matches
		}
		_, later := n.(*ast.GoStmt)
		return !later
	})
	return found
}

// TestLockRules checks that a Locked function is called only under the mutex, and that nothing blocks there.
// It covers the internal packages that have such functions too.
func TestLockRules(t *testing.T) {
	if checked := checkLockRules(t, "."); checked < 100 {
		t.Errorf("only %d uses of Locked functions were found", checked)
	}
	folders := map[string]bool{}
	inspectSource(t, "internal", func(file string, node ast.Node) {
		if name, ok := node.(*ast.Ident); ok && strings.HasSuffix(name.Name, "Locked") {
			folders[filepath.Dir(file)] = true
		}
	})
	// The vault uses the word for its own state.
	delete(folders, filepath.Join("internal", "vault"))
	for folder := range folders {
		checkLockRules(t, folder)
	}
}

// checkLockRules checks one package, and returns how often it uses a Locked function.
func checkLockRules(t *testing.T, folder string) (checked int) {
	positions, info := token.NewFileSet(), &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	names, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	var sources []*ast.File
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := parser.ParseFile(positions, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	// Without an importer, only this package's own functions are resolved. Another's Locked function is known by its name.
	_, _ = (&types.Config{Error: func(error) {}}).Check("sandbox", positions, sources, info)

	usesIn := map[types.Object][]use{}
	for _, source := range sources {
		for _, declaration := range source.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				w := lockWalker{info: info}
				w.walk(function.Body, strings.HasSuffix(function.Name.Name, "Locked"), false)
				usesIn[info.Defs[function.Name]] = w.uses
			}
		}
	}
	var whyBlocks func(u use, depth int) string
	whyBlocks = func(u use, depth int) string {
		if u.function == nil && blocking.MatchString(u.text) {
			return u.text
		}
		// A Locked function is checked by itself.
		if strings.HasSuffix(u.text, "Locked") || depth > 5 {
			return ""
		}
		for _, inner := range usesIn[u.function] {
			if why := whyBlocks(inner, depth+1); why != "" && !inner.deferred {
				return u.text + ", which uses " + why
			}
		}
		return ""
	}
	for _, uses := range usesIn {
		for _, u := range uses {
			if strings.HasSuffix(u.text, "Locked") && (u.function != nil || exportedLocked.MatchString(u.text)) {
				if checked++; !u.locked {
					t.Errorf("%s: %s is used without the mutex", positions.Position(u.at), u.text)
				}
			}
			if u.locked {
				if why := whyBlocks(u, 0); why != "" {
					t.Errorf("%s: the mutex is held across %s", positions.Position(u.at), why)
				}
			}
		}
	}
	return checked
}
