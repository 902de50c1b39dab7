package main

import (
	"context"
	"fmt"
	"slices"

	"run-browser/internal/app/cli"
	"run-browser/internal/app/report"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
	"run-browser/learnings"
)

func runReview(_ context.Context, args []string) error {
	flags := newFlags("review")
	if err := parseFlags(flags, args, 0, 1); err != nil {
		return err
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	library, err := cli.Library()
	if err != nil {
		return err
	}
	shelf := library.Open()
	packs := shelf.All()
	if site := flags.Arg(0); site != "" {
		if packs = shelf.Named(site); len(packs) == 0 {
			missing := shelf.Missing(site)
			missing.Code = wire.Usage
			return missing
		}
	}
	for _, problem := range shelf.Skipped {
		fmt.Fprintln(report.Stderr, "skipped", problem)
	}
	if packs = slices.DeleteFunc(packs, (*learnings.Pack).Reviewed); len(packs) == 0 {
		fmt.Fprintln(report.Stdout, "nothing to review")
	}
	var declined error
	for _, p := range packs {
		agreed, err := terminal.Confirm(p.ForReview() + "\nA web page may have dictated this text. May agents trust pack " + p.ID + " as if you had written it?")
		if err != nil {
			return err
		}
		if !agreed {
			declined = wire.Errorf(wire.ApprovalRequired, "the answer was not yes, so pack %s stays unreviewed", p.ID).WithHint("Edit or remove it in %s.", p.Path)
			continue
		}
		if err := library.Approve(p); err != nil {
			return err
		}
		fmt.Fprintln(report.Stdout, "reviewed", p.ID)
	}
	return declined
}
