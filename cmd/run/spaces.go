package main

import (
	"context"
	"fmt"
	"strings"

	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

func runSpaces(ctx context.Context, args []string) error {
	return list(ctx, args, "spaces", wire.OpSpaces, func(space wire.Space) {
		facts := []string{space.Ownership}
		if space.Busy {
			facts = append(facts, "in use")
		}
		for _, login := range space.Logins {
			fact := "login for " + login.Site
			if !login.Until.IsZero() {
				fact += " until " + login.Until.Local().Format("15:04")
			}
			facts = append(facts, fact)
		}
		for _, hosts := range space.Allow {
			facts = append(facts, "only "+strings.Join(hosts, " "))
		}
		fmt.Fprintf(report.Stdout, "%d %s (%s)\n", space.ID, space.Name, strings.Join(facts, ", "))
		for _, url := range space.Tabs {
			fmt.Fprintln(report.Stdout, "  "+url)
		}
	})
}
