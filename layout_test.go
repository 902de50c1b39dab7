package runbrowser

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportsPointDown holds the layers: cmd, daemon, helpers, sandbox, policy; and runtime beside them.
func TestImportsPointDown(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	under := func(path string, roots ...string) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
	}
	layers := []string{"cmd", "internal/app/daemon", "helpers", "sandbox", "sandbox/policy"}
	layerOf := func(path string) (layer int) {
		layer = -1
		for i, root := range layers {
			if under(path, root) {
				layer = i
			}
		}
		return layer
	}
	edges := 0
	for line := range strings.Lines(strings.ReplaceAll(string(out), "run-browser/", "ours:")) {
		fields := strings.Fields(line)
		from := strings.TrimPrefix(fields[0], "ours:")
		for _, imported := range fields[1:] {
			to, ours := strings.CutPrefix(imported, "ours:")
			edges++
			switch {
			case strings.Contains(to, "dop251/goja") && !under(from, "runtime"):
				t.Errorf("%s imports goja", from)
			case ours && under(from, "runtime") && !under(to, "runtime", "internal/wire", "internal/textfile"):
				t.Errorf("%s imports %s; the runtime knows only the wire", from, to)
			case ours && under(to, "runtime") && !under(from, "runtime", "cmd/run"):
				t.Errorf("%s imports %s, which runs only in a worker", from, to)
			case ours && layerOf(to) >= 0 && layerOf(to) < layerOf(from):
				t.Errorf("%s imports %s, which is above it", from, to)
			case under(from, "helpers", "sandbox/policy") && slices.Contains([]string{"os", "os/exec", "syscall"}, to):
				t.Errorf("%s imports %s; files and processes are the sandbox's", from, to)
			}
		}
	}
	if edges == 0 {
		t.Fatal("go list gave no imports")
	}
}
