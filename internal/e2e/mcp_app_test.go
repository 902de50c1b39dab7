//go:build apps

package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAppMCPTypeScriptClient(t *testing.T) {
	a := newAgent(t)
	pages := serve(t, map[string]string{"page.html": "<title>Shop</title>"})
	client, err := filepath.Abs(filepath.Join(repo, "testdata", "mcp", "client.js"))
	if err != nil {
		t.Fatal(err)
	}
	node := exec.Command("node", client, binary("run"), a.space, pages.base+"page.html")
	node.Dir, node.Env = a.dir, a.home.env
	if got := finish(t, node); got.exit != 0 || got.stdout != "passed\n" {
		t.Error(got)
	}
}
