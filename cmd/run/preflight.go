package main

import (
	"context"
	"fmt"

	"run-browser/internal/app/report"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// parseScriptFlags parses the arguments of a subcommand that reports what would apply to a script with those flags.
func parseScriptFlags(name string, args []string) (script wire.Script, asJSON bool, err error) {
	flags := newFlags(name)
	shared := addScriptFlags(flags)
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	if err := parseFlags(flags, args, 0); err != nil {
		return script, false, err
	}
	script, err = shared.parsed()
	return script, asJSON, err
}

func runPreflight(ctx context.Context, args []string) error {
	script, _, err := parseScriptFlags("preflight", args)
	if err != nil {
		return err
	}
	var found wire.Preflight
	daemon, err := connect()
	if err == nil {
		err = daemon.Do(ctx, wire.OpPreflight, script, &found)
	}
	if err != nil {
		found = wire.Preflight{Reason: wire.AsError(err, wire.BrowserUnavailable).Message}
	}
	found.Columns = append([]string{}, script.Columns...)
	if err := report.JSON(report.Stdout, found); err != nil || found.OK {
		return err
	}
	return report.Status(wire.BrowserUnavailable.Exit())
}

func runPolicy(ctx context.Context, args []string) error {
	script, asJSON, err := parseScriptFlags("policy", args)
	if err != nil {
		return err
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	var rows policy.Rows
	if err := daemon.Do(ctx, wire.OpPolicy, script, &rows); err != nil {
		return err
	}
	if asJSON {
		return report.JSON(report.Stdout, rows)
	}
	fmt.Fprint(report.Stdout, rows)
	return nil
}
