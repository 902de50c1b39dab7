package spacestore

import (
	"fmt"
	"strings"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Loss records what a space had when its browser or its daemon ended, and how much of it has been restored.
type Loss struct {
	Cause string
	// Tabs are those that have not been tried yet.
	Tabs   []Tab
	Logins []string

	opened int
	failed []string
}

// Tried removes the first tab. err says why it could not be reopened, and is nil if it was.
func (l *Loss) Tried(err error) {
	if err != nil {
		l.failed = append(l.failed, fmt.Sprintf("%s (%s)", policy.Origin(l.Tabs[0].URL), wire.AsError(err, wire.Timeout).Code))
	} else {
		l.opened++
	}
	l.Tabs = l.Tabs[1:]
}

// Explain returns the notice for a space that has been restored.
func (l *Loss) Explain(name string) string {
	text := fmt.Sprintf("%s; space %q was restored with %d of its tabs reloaded. Lost: cookies, storage, form input, history, tab ids and refs", l.Cause, name, l.opened)
	if len(l.Logins) > 0 {
		text += "; its logins (" + strings.Join(l.Logins, ", ") + ")"
	}
	if len(l.failed) > 0 {
		text += "; the pages of " + plain.Line(strings.Join(l.failed, ", "), 200)
	}
	return text
}
