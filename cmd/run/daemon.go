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

// runDaemon runs the daemon. A client starts it when it finds none.
func runDaemon(ctx context.Context) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	// The daemon has a small heap and makes a lot of garbage, so the default setting would collect all the time.
	debug.SetGCPercent(300)
	syscall.CloseOnExec(endpoint.ReadyFD)
	starter := os.NewFile(endpoint.ReadyFD, "starter")
	return daemon.Serve(ctx, daemon.Options{
		Home: home, Executable: executable, Idle: daemon.DefaultIdle,
		Ready: func(err error) {
			// The write fails only if the client that started the daemon has gone.
			_ = wire.NewConn(starter, starter).Send(wire.Result{Error: wire.AsError(err, wire.BrowserUnavailable)})
			_ = starter.Close()
		},
	})
}
