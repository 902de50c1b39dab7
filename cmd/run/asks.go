package main

import (
	"context"
	"fmt"

	"run-browser/internal/app/report"
	"run-browser/internal/wire"
)

func runAsks(ctx context.Context, args []string) error {
	return list(ctx, args, "asks", wire.OpAsks, func(ask wire.Ask) { fmt.Fprint(report.Stdout, report.Ask(ask)) })
}
