package main

import (
	"context"
	"os"
	"runtime/debug"
	"syscall"

	"run-browser/internal/app/daemon"
	"run-browser/internal/config"
	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
)

// runDaemon is what a client starts when it finds no daemon.
func runDaemon(ctx context.Context) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	// The heap is small and its garbage is much, so collecting at each doubling would be all the time.
	debug.SetGCPercent(300)
	syscall.CloseOnExec(endpoint.ReadyFD)
	starter := os.NewFile(endpoint.ReadyFD, "starter")
	return daemon.Serve(ctx, daemon.Options{
		Home: home, Executable: executable, Idle: daemon.DefaultIdle,
		Ready: func(err error) {
			// A starter that has gone needs no answer.
			_ = wire.NewConn(starter, starter).Send(wire.Result{Error: wire.AsError(err, wire.BrowserUnavailable)})
			_ = starter.Close()
		},
	})
}
