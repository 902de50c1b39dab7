package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"run-browser/helpers"
	"run-browser/internal/app/cli"
	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/wire"
	"run-browser/internal/worker"
	"run-browser/learnings"
)

func learnProgram() cli.Program {
	return cli.Program{Name: "run learn", Commands: []cli.Command{
		cli.New("list [--json]", "lists the site packs", runLearnList),
		cli.New("check [PACK] [--json]", "checks packs for problems without running them", runLearnCheck),
		cli.New("save SITE TOOL [--space NAME]", "saves the space's last successful script as a site tool", runLearnSave),
	}}
}

func runLearn(ctx context.Context, args []string) error {
	return learnProgram().Dispatch(ctx, args, func(_ context.Context, args []string) error {
		if len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
			fmt.Fprint(report.Stdout, learnProgram().Listing())
			return nil
		}
		return wire.Errorf(wire.Usage, "run learn needs one of: %s", strings.Join(learnProgram().Names(), ", ")).WithHint("See `run learn --help`.")
	})
}

// openShelf parses the flags that list and check share, and returns the site packs and the remaining argument.
func openShelf(verb string, args []string, maxArgs int) (shelf *learnings.Shelf, rest string, asJSON bool, err error) {
	flags := learnProgram().Flags(verb)
	flags.BoolVar(&asJSON, "json", false, "print a JSON array")
	if err := learnProgram().Parse(flags, args, 0, maxArgs); err != nil {
		return nil, "", false, err
	}
	library, err := cli.Library()
	if err != nil {
		return nil, "", false, err
	}
	return library.Open(), flags.Arg(0), asJSON, nil
}

func runLearnList(_ context.Context, args []string) error {
	shelf, _, asJSON, err := openShelf("list", args, 0)
	if err != nil {
		return err
	}
	packs := shelf.All()
	for _, problem := range shelf.Skipped {
		fmt.Fprintln(report.Stderr, "skipped", problem)
	}
	if asJSON {
		return report.JSON(report.Stdout, learnings.Skills(packs))
	}
	for _, p := range packs {
		fmt.Fprintf(report.Stdout, "%s\n  for %s, at %s\n", p.Summary(), cmp.Or(strings.Join(p.Domains, " "), "the pages that it recognizes"), p.Path)
	}
	return nil
}

func runLearnCheck(ctx context.Context, args []string) error {
	shelf, only, asJSON, err := openShelf("check", args, 1)
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	// The argument may be a pack's id or the path of its folder.
	meant := func(id string) bool { return only == "" || id == filepath.Base(only) }
	packs := shelf.Select(func(p *learnings.Pack) bool { return meant(p.ID) })
	problems := slices.DeleteFunc(append([]learnings.Problem{}, shelf.Skipped...), func(p learnings.Problem) bool { return !meant(p.ID) })
	if len(packs)+len(problems) == 0 {
		missing := shelf.Missing(only)
		missing.Code = wire.Usage
		return missing
	}
	workers := worker.NewPool(executable, helpers.Setup())
	for _, p := range packs {
		found := p.Check(func(start wire.Start) *wire.Error { return workers.Once(ctx, start, nil).Error })
		if problems = append(problems, found...); found == nil && !asJSON {
			fmt.Fprintln(report.Stdout, "ok", p.ID)
		}
	}
	if asJSON {
		err = report.JSON(report.Stdout, problems)
	} else {
		for _, problem := range problems {
			fmt.Fprintln(report.Stdout, "fault", problem)
		}
	}
	if err == nil && len(problems) > 0 {
		return report.Status(wire.Usage.Exit())
	}
	return err
}

func runLearnSave(ctx context.Context, args []string) error {
	var request wire.SaveTool
	flags := learnProgram().Flags("save")
	flags.StringVar(&request.Space, "space", os.Getenv("RUN_SPACE"), "save the script of the space `NAME`")
	flags.StringVar(&request.Description, "description", "", "describe the tool with `TEXT`")
	flags.BoolVar(&request.Replace, "replace", false, "replace an unreviewed tool of that name")
	if err := learnProgram().Parse(flags, args, 2, 2); err != nil {
		return err
	}
	request.Site, request.Tool = flags.Arg(0), flags.Arg(1)
	daemon, err := connect()
	if err != nil {
		return err
	}
	var saved helpers.SavedTool
	if err := daemon.Query(ctx, wire.OpSaveTool, request, &saved); errors.Is(err, client.ErrNoDaemon) {
		return helpers.NothingToSave(request.Space)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(report.Stdout, "Saved the last successful script of space %q, unreviewed, as %s:\n\n%s\nIt may reach %s. Call it as %s\n",
		saved.Space, saved.Path, learnings.Visible(saved.Code), strings.Join(saved.Domains, ", "), saved.Call)
	if saved.Later != "" {
		fmt.Fprintf(report.Stderr, "Space %q has a later script. To save that one instead, add --replace and --space.\n", saved.Later)
	}
	return nil
}

// helpWithPacks returns help on helpers and site tools. It needs no daemon, and covers the helpers even without a state
// folder.
func helpWithPacks(names ...string) (text string, known bool) {
	library, err := cli.Library()
	if err != nil {
		return helpers.Help(names...)
	}
	return helpers.HelpIn(library, names...)
}
