package report

import (
	"fmt"
	"strings"

	"run-browser/internal/wire"
)

// Ask formats an approval request as lines for a terminal.
func Ask(ask wire.Ask) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %s\n", ask.ID, ask.Action)
	control := ask.Role
	if ask.Name != "" {
		control = strings.TrimSpace(fmt.Sprintf("%s %q", ask.Role, ask.Name))
	}
	for _, fact := range [][2]string{{"space", ask.Space}, {"origin", ask.Origin}, {"control", control}, {"detail", ask.Detail}, {"rule", ask.Rule}} {
		if fact[1] != "" {
			fmt.Fprintf(&text, "  %-8s %s\n", fact[0], fact[1])
		}
	}
	return text.String()
}
