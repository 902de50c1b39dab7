package main

import (
	"context"
	"path/filepath"

	"run-browser/helpers"
	"run-browser/internal/app/repl"
)

func runREPL(ctx context.Context, args []string) error {
	flags := newFlags("repl")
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
	return repl.Run(ctx, repl.Options{
		Daemon: daemon, Script: script, Names: helpers.Names(), History: filepath.Join(daemon.Home(), "repl-history"),
	})
}
