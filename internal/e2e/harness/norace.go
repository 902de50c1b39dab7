//go:build !race

package harness

// serveSharedHome leaves the shared home's daemon to be started on demand.
func serveSharedHome(string) (stop func()) { return func() {} }
