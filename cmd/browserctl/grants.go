package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
)

// runGrants needs a terminal, because a grant's description can contain a request's hidden fields.
func runGrants(ctx context.Context, args []string) error {
	if err := parseFlags(newFlags("grants"), args, 0, 0); err != nil {
		return err
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	var grants []wire.Grant
	if err := daemon.Query(ctx, wire.OpGrants, nil, &grants); err != nil && !errors.Is(err, client.ErrNoDaemon) {
		return err
	}
	if len(grants) == 0 {
		fmt.Fprintln(report.Stdout, "there are no standing grants")
	}
	for _, grant := range grants {
		fmt.Fprintf(report.Stdout, "%s  %s\n  space    %s\n  until    %s\n", grant.ID, grant.Allows, grant.Space, grant.Expires.Local().Format(time.DateTime))
	}
	return nil
}

// runWithdraw needs no terminal, because it only takes access away.
func runWithdraw(ctx context.Context, args []string) error {
	flags := newFlags("withdraw")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	if err := daemon.Query(ctx, wire.OpWithdraw, flags.Arg(0), nil); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "withdrew", flags.Arg(0))
	return nil
}
