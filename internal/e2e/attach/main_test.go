// Package attach tests attaching to the user's own browser, and borrowing its tabs.
package attach

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
