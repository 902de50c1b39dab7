// Package operator tests what the user does to a space: takeover, the panel and restoring.
package operator

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
