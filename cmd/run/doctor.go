package main

import (
	"context"
	"fmt"

	"run-browser/internal/app/report"
	"run-browser/internal/app/setup"
	"run-browser/internal/wire"
)

func runDoctor(ctx context.Context, args []string) error {
	flags := newFlags("doctor")
	asJSON := flags.Bool("json", false, "print a JSON array")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	var checks []wire.Check
	daemon, err := connect()
	if err == nil {
		checks, err = daemon.Doctor(ctx)
	}
	if err != nil {
		checks = []wire.Check{wire.Fault("daemon", err)}
	}
	checks = append(checks, setup.Checks()...)
	status := 0
	for _, check := range checks {
		if !check.OK && status == 0 {
			status = check.Code.Exit()
		}
		if !*asJSON {
			printCheck(check)
		}
	}
	if *asJSON {
		if err := report.JSON(report.Stdout, checks); err != nil {
			return err
		}
	}
	return report.Status(status)
}

func printCheck(check wire.Check) {
	verdict := "ok"
	if !check.OK {
		verdict = "FAIL"
	}
	fmt.Fprintf(report.Stdout, "%-4s  %-11s %s\n", verdict, check.Name, check.Detail)
	if check.Mend != "" {
		fmt.Fprintf(report.Stdout, "%18s%s\n", "", check.Mend)
	}
}
