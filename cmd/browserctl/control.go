package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

func runTake(ctx context.Context, args []string) error {
	flags := newFlags("take")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	daemon, space, err := findSpace(ctx, flags.Arg(0))
	if err != nil {
		return err
	}
	if err := daemon.Do(ctx, wire.OpControl, wire.Control{Space: space.ID, Take: true}, nil); err != nil {
		return err
	}
	fmt.Fprintf(report.Stdout, "You have space %q: use its window, or `browserctl panel`. Give it back with `browserctl resume %d`.\n", plain.Line(space.Name, plain.NoLimit), space.ID)
	if _, space, err = findSpace(ctx, flags.Arg(0)); err == nil && space.Caution != "" {
		fmt.Fprintln(report.Stdout, space.Caution)
	}
	return nil
}

func runResume(ctx context.Context, args []string) error {
	flags := newFlags("resume")
	note := flags.String("note", "", "send this note to the agent")
	cancel := flags.Bool("cancel", false, "decline the agent's request for help")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	daemon, space, err := findSpace(ctx, flags.Arg(0))
	if err != nil {
		return err
	}
	name := plain.Line(space.Name, plain.NoLimit)
	if space.Ownership == wire.AgentOwned {
		fmt.Fprintf(report.Stdout, "The agent has space %q already.\n", name)
		return nil
	}
	text := fmt.Sprintf("Give space %q back to the agent, with its pages and any site that you have signed in to there?", name)
	if space.Help != nil {
		text = "The agent asked: " + plain.Line(space.Help.Prompt, plain.NoLimit) + "\n" + text
	}
	if err := confirm(text); err != nil {
		return err
	}
	if err := daemon.Do(ctx, wire.OpControl, wire.Control{Space: space.ID, Cancel: *cancel, Note: *note}, nil); err != nil {
		return err
	}
	fmt.Fprintf(report.Stdout, "The agent has space %q again.\n", name)
	return nil
}

// findSpace starts the daemon if necessary, because a saved space outlives it.
func findSpace(ctx context.Context, nameOrID string) (*client.Client, wire.Space, error) {
	daemon, err := connect()
	if err != nil {
		return nil, wire.Space{}, err
	}
	var spaces []wire.Space
	if err := daemon.Do(ctx, wire.OpSpaces, nil, &spaces); err != nil {
		return nil, wire.Space{}, err
	}
	i := slices.IndexFunc(spaces, func(space wire.Space) bool { return space.Name == nameOrID })
	if i < 0 {
		i = slices.IndexFunc(spaces, func(space wire.Space) bool { return strconv.Itoa(space.ID) == nameOrID })
	}
	if i < 0 {
		return nil, wire.Space{}, wire.Errorf(wire.NotFound, "there is no space %q", nameOrID).WithHint("`run spaces` lists them.")
	}
	return daemon, spaces[i], nil
}
