package main

import (
	"context"
	"os"

	"run-browser/internal/wire"
)

func runStop(ctx context.Context, args []string) error {
	if err := parseFlags(newFlags("stop"), args, 0, 0); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	return daemon.Stop(ctx, wire.Stop{ByPerson: true}, os.Stderr)
}
