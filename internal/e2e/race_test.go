//go:build race

package e2e

import (
	"context"

	"run-browser/internal/app/daemon"
)

// serveSharedHome runs the shared home's daemon in this process, where the race detector sees it.
func serveSharedHome() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		_ = daemon.Serve(ctx, daemon.Options{
			Home: sharedHome().dir, Executable: binary("run"), Idle: 10 * daemon.DefaultIdle, Ready: func(err error) { ready <- err },
		})
	}()
	if err := <-ready; err != nil {
		panic(err)
	}
	return func() {
		cancel()
		<-done
	}
}
