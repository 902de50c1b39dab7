package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
)

func runApprove(ctx context.Context, args []string) error {
	flags := newFlags("approve")
	forSpace := flags.Bool("for-space", false, "approve until the space ends, instead of for one use")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	daemon, ask, err := openAsk(ctx, flags.Arg(0))
	if err != nil {
		return err
	}
	extent := "for one use"
	if ask.Shared {
		extent = "for every row of the batch"
	} else if *forSpace {
		extent = "for the life of the space"
	}
	if err := confirm(report.Ask(ask) + "Approve this " + extent + "?"); err != nil {
		return err
	}
	if err := daemon.Query(ctx, wire.OpAnswer, wire.Answer{ID: ask.ID, Approve: true, ForSpace: *forSpace}, nil); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "approved", ask.ID, extent)
	return nil
}

// runDeny needs no terminal, because it only takes access away.
func runDeny(ctx context.Context, args []string) error {
	flags := newFlags("deny")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	daemon, ask, err := openAsk(ctx, flags.Arg(0))
	if err != nil {
		return err
	}
	if err := daemon.Query(ctx, wire.OpAnswer, wire.Answer{ID: ask.ID}, nil); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "denied", ask.ID)
	return nil
}

func openAsk(ctx context.Context, id string) (*client.Client, wire.Ask, error) {
	daemon, err := connect()
	if err != nil {
		return nil, wire.Ask{}, err
	}
	var asks []wire.Ask
	if err := daemon.Query(ctx, wire.OpAsks, nil, &asks); err != nil && !errors.Is(err, client.ErrNoDaemon) {
		return nil, wire.Ask{}, err
	}
	i := slices.IndexFunc(asks, func(ask wire.Ask) bool { return ask.ID == id })
	if i < 0 {
		unknown := wire.NoSuchAsk(id)
		unknown.Code = wire.Usage
		return nil, wire.Ask{}, unknown
	}
	return daemon, asks[i], nil
}
