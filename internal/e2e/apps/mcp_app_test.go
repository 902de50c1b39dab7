//go:build apps

package apps

import (
	"os/exec"
	"path/filepath"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestAppMCPTypeScriptClient(t *testing.T) {
	a := harness.NewAgent(t)
	pages := harness.Serve(t, map[string]string{"page.html": "<title>Shop</title>"})
	client, err := filepath.Abs(filepath.Join(harness.Repo, "testdata", "mcp", "client.js"))
	if err != nil {
		t.Fatal(err)
	}
	node := exec.Command("node", client, harness.Binary("run"), a.Space, pages.Base+"page.html")
	node.Dir, node.Env = a.Dir, a.Home.Env
	if got := harness.RunCommand(t, node); got.Exit != 0 || got.Stdout != "passed\n" {
		t.Error(got)
	}
}
