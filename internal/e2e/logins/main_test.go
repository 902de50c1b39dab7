// Package logins tests stored logins, the vault and signing in.
package logins

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
