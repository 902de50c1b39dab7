//go:build !apps

// Package agents tests the set-up of coding agents. With the apps tag, it runs the real Claude Code and Codex.
package agents

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
