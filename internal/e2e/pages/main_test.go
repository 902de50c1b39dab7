// Package pages tests the helpers on real pages, and the examples in the docs.
package pages

import (
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
