package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"run-browser/helpers"
	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

func runHelp(_ context.Context, args []string) error {
	flags := newFlags("help")
	declarations := flags.Bool("dts", false, "print TypeScript declarations of every helper")
	reference := flags.Bool("markdown", false, "print every entry, as Markdown")
	if err := parseFlags(flags, args, math.MaxInt); err != nil {
		return err
	}
	switch text, known := helpWithPacks(flags.Args()...); {
	case *declarations:
		fmt.Fprint(report.Stdout, helpers.Declarations())
	case *reference:
		fmt.Fprint(report.Stdout, helpers.Reference())
	case known:
		fmt.Fprintln(report.Stdout, text)
	default:
		for _, name := range flags.Args() {
			text, known := helpWithPacks(name)
			if known {
				continue
			}
			if slices.Contains(program().Names(), name) {
				return wire.Errorf(wire.Usage, "%s is a command, not a helper", name).WithHint("See `run %s --help`.", name)
			}
			return wire.Errorf(wire.Usage, "%s", text)
		}
	}
	return nil
}
