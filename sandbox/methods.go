package sandbox

import (
	"slices"

	"run-browser/sandbox/internal/cdprules"
)

// Methods returns the CDP methods that cdp() may send, sorted.
func Methods() []string { return cdprules.Methods() }

// ToolNames returns the names that [tools] may contain besides the classes. They
// include the CDP methods that are denied whichever list names them.
func ToolNames(helpers []string) []string { return slices.Concat(helpers, cdprules.AllMethods()) }
