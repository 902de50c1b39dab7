package main

import (
	"context"
	"errors"
	"fmt"

	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

// list runs a subcommand that prints the daemon's items of one kind. If no daemon is running, the list is empty.
func list[T any](ctx context.Context, args []string, kind string, op wire.Op, show func(T)) error {
	flags := newFlags(kind)
	asJSON := flags.Bool("json", false, "print a JSON array")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	items := []T{}
	if err := daemon.Query(ctx, op, nil, &items); err != nil && !errors.Is(err, client.ErrNoDaemon) {
		return err
	}
	if *asJSON {
		return report.JSON(report.Stdout, items)
	}
	if len(items) == 0 {
		fmt.Fprintln(report.Stdout, "no", kind)
	}
	for _, item := range items {
		show(item)
	}
	return nil
}
