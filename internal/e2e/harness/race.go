//go:build race

package harness

import (
	"context"

	"run-browser/internal/app/daemon"
)

// serveSharedHome runs the shared home's daemon in this process, where the race detector sees it.
func serveSharedHome(dir string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		_ = daemon.Serve(ctx, daemon.Options{
			Home: dir, Executable: Binary("run"), Idle: 10 * daemon.DefaultIdle, Ready: func(err error) { ready <- err },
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
