package main

import (
	"context"

	"run-browser/internal/app/cli"
	"run-browser/internal/app/mcp"
)

func runMCP(ctx context.Context, args []string) error {
	flags := newFlags("mcp")
	shared := addScriptFlags(flags)
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	script, err := shared.parsed()
	if err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	return mcp.Serve(ctx, mcp.Options{Daemon: daemon, Script: script, Help: helpWithPacks, Version: cli.Version()})
}
