package main

import (
	"context"
	"os"
)

func runStop(ctx context.Context, args []string) error {
	if err := parseFlags(newFlags("stop"), args, 0); err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	return daemon.Stop(ctx, nil, os.Stderr)
}
