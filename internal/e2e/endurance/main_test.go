// Package endurance tests the daemon under many runs and killed processes.
package endurance

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
