//go:build apps

// Package apps tests the product against other people's programs. See make test-apps.
package apps

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
