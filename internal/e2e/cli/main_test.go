// Package cli tests the command line, the daemon, the REPL, MCP and batches.
package cli

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
