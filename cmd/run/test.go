package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"

	"golang.org/x/term"

	"run-browser/internal/app/batch"
	"run-browser/internal/app/report"
	"run-browser/internal/app/suite"
	"run-browser/internal/atomicfile"
	"run-browser/internal/wire"
)

func runTests(ctx context.Context, args []string) (err error) {
	var tests suite.Suite
	flags := newFlags("test")
	junit := flags.String("junit", "", "write the results to `FILE.xml`, in JUnit's format")
	flags.IntVar(&tests.Jobs, "jobs", min(goruntime.NumCPU(), 4), "run `N` tests at a time")
	flags.StringVar(&tests.Traces, "traces", "test-results", "write the trace of each failed test to `FOLDER`; '' makes none")
	shared := addScriptFlags(flags)
	flags.Lookup("space").Hidden = true
	if err := parseFlags(flags, args, math.MaxInt); err != nil {
		return err
	}
	switch {
	case flags.Changed("space"):
		return wire.Errorf(wire.Usage, "run test doesn't accept --space, because each test gets a new space")
	case tests.Jobs < 1 || tests.Jobs > maxJobs:
		return wire.Errorf(wire.Usage, "--jobs must be from 1 to %d", maxJobs)
	case flags.Changed("junit") && !strings.EqualFold(filepath.Ext(*junit), ".xml"):
		return wire.Errorf(wire.Usage, "--junit needs a file name that ends in .xml").WithHint("Write --junit results.xml.")
	}
	if tests.Script, err = shared.parsed(); err != nil {
		return err
	}
	paths, err := suite.Find(flags.Args())
	if err != nil {
		return err
	}
	for _, path := range paths {
		source, err := readScriptFile(path)
		tests.Tests = append(tests.Tests, &suite.Test{Path: path, Source: source, Error: wire.AsError(err, wire.Usage)})
	}
	daemon, err := connect()
	if err != nil {
		return err
	}
	check := tests.Script
	if *junit != "" {
		check.Outputs = []string{*junit}
	}
	if tests.Traces != "" {
		check.Outputs = append(check.Outputs, filepath.Join(tests.Traces, "trace.html"))
	}
	if err := batch.Check(ctx, daemon, check); err != nil {
		return err
	}
	tests.Report = batch.NewReport(report.Stdout, 0)
	if width, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil {
		tests.Report = batch.NewReport(os.Stdout, width)
	}
	status, err := tests.Run(ctx, daemon)
	if err == nil && *junit != "" {
		err = writeJUnit(&tests, *junit)
	}
	if err != nil {
		return err
	}
	return report.Status(status)
}

func writeJUnit(tests *suite.Suite, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, tests.JUnit(), atomicfile.Options{Mode: 0o666, KeepMode: true})
}
