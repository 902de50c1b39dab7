package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"run-browser/internal/app/client"
	"run-browser/internal/app/report"
	"run-browser/internal/terminal"
	"run-browser/internal/wire"
)

func runApprove(ctx context.Context, args []string) error {
	flags := newFlags("approve")
	forSpace := flags.Bool("for-space", false, "approve until the space ends, instead of for one use")
	limit := flags.String("confirm", "", "for a loan: read-only, every-write or risky")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	if err := terminal.Require(); err != nil {
		return err
	}
	daemon, ask, err := openAsk(ctx, flags.Arg(0))
	if err != nil {
		return err
	}
	extent := "for one use"
	if ask.Shared {
		extent = "for every row of the batch"
	} else if *forSpace {
		extent = "for the life of the space"
	}
	review, advice := cmp.Or(ask.Review, &wire.Review{}), ""
	switch loan := review.Loan; {
	case *limit != "" && (loan == nil || !slices.Contains(loan.Choices, *limit)):
		return wire.Errorf(wire.Usage, "approval request %s doesn't offer --confirm %.40s", ask.ID, *limit).
			WithHint("Only a loan has that choice, and it can't allow more than the config does.")
	case loan != nil:
		extent = fmt.Sprintf("for %s, as %s", report.LoanLength(*loan), cmp.Or(*limit, loan.Choices[len(loan.Choices)-1])) +
			strings.TrimSuffix(", "+extent, ", for one use")
		if *limit == "" && len(loan.Choices) > 1 {
			advice = "To allow less, answer no and add --confirm " + strings.Join(loan.Choices[:len(loan.Choices)-1], " or --confirm ") + ".\n"
		}
	case review.Kind != "" && *forSpace:
		extent = "and every " + review.Kind + ", " + extent
	case review.Kind != "":
		advice = "Approval sends this request now. --for-space would also allow every " + review.Kind + ".\n"
	}
	if err := confirm(report.Ask(ask) + advice + "Approve this " + extent + "?"); err != nil {
		return err
	}
	if err := daemon.Query(ctx, wire.OpAnswer, wire.Answer{ID: ask.ID, Approve: true, ForSpace: *forSpace, Confirm: *limit}, nil); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "approved", ask.ID, extent)
	return nil
}

// runDeny needs no terminal, because it only takes access away.
func runDeny(ctx context.Context, args []string) error {
	flags := newFlags("deny")
	if err := parseFlags(flags, args, 1, 1); err != nil {
		return err
	}
	daemon, ask, err := openAsk(ctx, flags.Arg(0))
	if err != nil {
		return err
	}
	if err := daemon.Query(ctx, wire.OpAnswer, wire.Answer{ID: ask.ID}, nil); err != nil {
		return err
	}
	fmt.Fprintln(report.Stdout, "denied", ask.ID)
	return nil
}

func openAsk(ctx context.Context, id string) (*client.Client, wire.Ask, error) {
	daemon, err := connect()
	if err != nil {
		return nil, wire.Ask{}, err
	}
	var asks []wire.Ask
	if err := daemon.Query(ctx, wire.OpReviews, nil, &asks); err != nil && !errors.Is(err, client.ErrNoDaemon) {
		return nil, wire.Ask{}, err
	}
	i := slices.IndexFunc(asks, func(ask wire.Ask) bool { return ask.ID == id })
	if i < 0 {
		unknown := wire.NoSuchAsk(id)
		unknown.Code = wire.Usage
		return nil, wire.Ask{}, unknown
	}
	return daemon, asks[i], nil
}
