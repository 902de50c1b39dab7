package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"run-browser/internal/client"
	"run-browser/internal/report"
	"run-browser/internal/wire"
)

func runSpaces(ctx context.Context, args []string) error {
	flags := newFlags("spaces")
	asJSON := flags.Bool("json", false, "print a JSON array")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	spaces := []wire.Space{}
	if err := daemon.Query(ctx, wire.OpSpaces, nil, &spaces); err != nil && !errors.Is(err, client.ErrNoDaemon) {
		return err
	}
	if *asJSON {
		return report.JSON(os.Stdout, spaces)
	}
	if len(spaces) == 0 {
		fmt.Println("no spaces")
	}
	for _, space := range spaces {
		facts := []string{space.Ownership}
		if space.Busy {
			facts = append(facts, "in use")
		}
		for _, hosts := range space.Allow {
			facts = append(facts, "only "+strings.Join(hosts, " "))
		}
		fmt.Printf("%d %s (%s)\n", space.ID, space.Name, strings.Join(facts, ", "))
		for _, url := range space.Tabs {
			fmt.Println("  " + url)
		}
	}
	return nil
}
