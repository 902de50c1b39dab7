package runbrowser

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	module       = "run-browser"
	importsTable = "testdata/imports.txt"
)

// dependency is one import of a package. The module's own packages are named by their folder.
type dependency struct {
	from, to string
	// inModule is whether to is one of this module's packages.
	inModule bool
	// fromCommand is whether from is a main package, which nothing else can link.
	fromCommand bool
}

// dependencies returns the imports of all files but tests, for every platform.
// It reads the files itself, so that go test sees when a cached result is stale.
func dependencies(t *testing.T) (all []dependency) {
	t.Helper()
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "node_modules", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			d := dependency{from: path.Dir(name), to: strings.Trim(spec.Path.Value, `"`), fromCommand: file.Name.Name == "main"}
			if d.inModule = under(d.to, module); d.inModule {
				d.to = path.Join(".", strings.TrimPrefix(d.to, module))
			}
			if !slices.Contains(all, d) {
				all = append(all, d)
			}
		}
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d imports: %v", len(all), err)
	}
	return all
}

// under reports whether a package is one of the roots or below one.
func under(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(pkg+"/", root+"/") })
}

// TestImportsAreListed makes each new dependency between two packages a visible decision.
func TestImportsAreListed(t *testing.T) {
	table, err := os.ReadFile(importsTable)
	if err != nil {
		t.Fatal(err)
	}
	allowed := map[string][]string{}
	for line := range strings.Lines(string(table)) {
		if pkg, imports, found := strings.Cut(line, ":"); found && !strings.HasPrefix(line, "#") {
			allowed[pkg] = append(allowed[pkg], strings.Fields(imports)...)
		}
	}
	var missing []string
	for _, d := range dependencies(t) {
		if d.inModule && !slices.Contains(allowed[d.from], d.to) && !slices.Contains(allowed["*"], d.to) {
			missing = append(missing, d.from+": "+d.to)
		}
	}
	if slices.Sort(missing); missing != nil {
		t.Errorf("these imports are not allowed. If they are intended, add these lines to %s:\n%s", importsTable, strings.Join(missing, "\n"))
	}
}

// TestImportsPointDown checks the rules that no line of the table can lift.
func TestImportsPointDown(t *testing.T) {
	layers := []string{"cmd", "internal/app", "helpers", "sandbox", "sandbox/policy"}
	layerOf := func(pkg string) (layer int) {
		layer = -1
		for i, root := range layers {
			if under(pkg, root) {
				layer = i
			}
		}
		return layer
	}
	for _, d := range dependencies(t) {
		switch {
		case strings.Contains(d.to, "dop251/goja") && !under(d.from, "runtime"):
			t.Errorf("%s imports goja, which only runtime may", d.from)
		case d.inModule && under(d.from, "runtime") && !under(d.to, "runtime", "internal/wire", "internal/textfile"):
			t.Errorf("%s imports %s, but runtime may import only internal/wire and internal/textfile", d.from, d.to)
		case d.inModule && under(d.to, "runtime") && !under(d.from, "runtime", "cmd/run"):
			t.Errorf("%s imports %s, which runs only in a worker process", d.from, d.to)
		case d.inModule && layerOf(d.to) >= 0 && layerOf(d.to) < layerOf(d.from):
			t.Errorf("%s imports %s, which is in a layer above it", d.from, d.to)
		case under(d.from, "helpers", "sandbox/policy") && !d.fromCommand && slices.Contains([]string{"os", "os/exec", "syscall"}, d.to):
			t.Errorf("%s imports %s, but must reach files and processes through sandbox", d.from, d.to)
		}
	}
}
