//go:build !race

package e2e

// serveSharedHome leaves the shared home's daemon to be started on demand.
func serveSharedHome() (stop func()) { return func() {} }
