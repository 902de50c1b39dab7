package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"run-browser/internal/app/report"
	"run-browser/internal/app/setup"
	"run-browser/internal/app/setup/hook"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
)

func runSetup(_ context.Context, args []string) error {
	flags := newFlags("setup")
	undo := flags.Bool("undo", false, "take the changes back")
	if err := parseFlags(flags, args, 0, len(args)); err != nil {
		return err
	}
	agents, err := chooseAgents(flags.Args(), *undo)
	if err != nil {
		return err
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	if *undo {
		plan, err := setup.Undo(agents...)
		if err != nil {
			return err
		}
		return applyPlan(plan, "Take these changes back?", "The set-up is undone.", "There is nothing to undo.")
	}
	plan, err := setup.Install(agents...)
	if err != nil {
		return err
	}
	plan.Notes = append(plan.Notes, setup.PathNotes()...)
	names := agentNames(agents)
	return applyPlan(plan, "Let "+names+" call `run` without a prompt, and outside the agent's sandbox?",
		"Set up "+names+". Restart any agent that is running.", "Already set up: "+names+".")
}

func applyPlan(plan *setup.Plan, question, done, unchanged string) error {
	if plan.Empty() {
		done = unchanged
	} else if err := confirm(plan.String() + "\n" + question); err != nil {
		return err
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, strings.Join(append([]string{done}, plan.Notes...), "\n"))
	return nil
}

// chooseAgents returns the named agents. With no name, it returns the installed ones, or all for an undo.
func chooseAgents(names []string, undo bool) ([]setup.Agent, error) {
	agents, err := setup.Agents()
	if err != nil {
		return nil, err
	}
	known := agentNames(agents)
	for _, name := range names {
		if !slices.ContainsFunc(agents, func(a setup.Agent) bool { return a.Name == name }) {
			return nil, wire.Errorf(wire.Usage, "there is no set-up for %q", name).WithHint("Choose from %s.", known)
		}
	}
	agents = slices.DeleteFunc(agents, func(a setup.Agent) bool {
		if len(names) > 0 {
			return !slices.Contains(names, a.Name)
		}
		return !undo && !a.Installed()
	})
	if len(agents) == 0 {
		return nil, wire.Errorf(wire.Usage, "no coding agent was found").WithHint("Name the ones to set up, from %s.", known)
	}
	return agents, nil
}

func agentNames(agents []setup.Agent) string {
	var names []string
	for _, a := range agents {
		names = append(names, a.Name)
	}
	return strings.Join(names, ", ")
}

func runHook(_ context.Context, args []string) error {
	if err := parseFlags(newFlags("hook"), args, 0, 0); err != nil {
		return err
	}
	if err := hook.Answer(os.Stdin, report.Stdout); err != nil {
		fmt.Fprintln(report.Stderr, err)
		// Exit status 2 would make Claude Code block the call, whatever it is.
		return report.Status(1)
	}
	return nil
}
