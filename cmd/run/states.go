package main

import (
	"context"
	"fmt"
	"strings"

	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

func runStates(ctx context.Context, args []string) error {
	flags := newFlags("states")
	asJSON := flags.Bool("json", false, "print a JSON array")
	if err := parseFlags(flags, args, 2); err != nil {
		return err
	}
	if flags.NArg() > 0 && (flags.NArg() != 2 || flags.Arg(0) != "remove") {
		return wire.Errorf(wire.Usage, "run states takes no argument, or remove NAME")
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	if flags.NArg() > 0 {
		if err = daemon.Do(ctx, wire.OpRemoveState, flags.Arg(1), nil); err == nil {
			fmt.Fprintln(report.Stdout, "removed", flags.Arg(1))
		}
		return err
	}
	var states []wire.SavedState
	if err := daemon.Do(ctx, wire.OpStates, nil, &states); err != nil {
		return err
	}
	if *asJSON {
		return report.JSON(report.Stdout, states)
	}
	if len(states) == 0 {
		fmt.Fprintln(report.Stdout, "no states")
	}
	for _, state := range states {
		if state.Problem != "" {
			fmt.Fprintf(report.Stdout, "%s (%s)\n", state.Name, state.Problem)
			continue
		}
		fmt.Fprintf(report.Stdout, "%s (saved %s; cookies: %d, storage keys: %d) %s\n", state.Name,
			state.Saved.Local().Format("2006-01-02 15:04"), state.Cookies, state.StorageKeys, strings.Join(state.Sites, " "))
	}
	return nil
}
