//go:build apps

// Package agents tests the set-up of coding agents. With the apps tag, it runs the real Claude Code and Codex.
package agents

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"

	"run-browser/internal/e2e/harness"
)

// TestMain runs the tests in a network namespace that has only loopback, so that no agent can reach its vendor.
func TestMain(m *testing.M) {
	const marker = "AGENTS_TEST_IN_NAMESPACE"
	if os.Getenv(marker) != "" {
		harness.Main(m)
		return
	}
	isolation := []string{"--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", "--setenv", marker, "1"}
	tests := exec.Command("bwrap", append(isolation, os.Args...)...)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	if err := tests.Run(); err != nil {
		fmt.Println("the tests under bwrap:", err)
		os.Exit(1)
	}
}

func requireLoopbackOnly(t *testing.T) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("no agent is started while the interface %s is up", i.Name)
		}
	}
}
