//go:build apps

package apps

import (
	"net/http"
	"testing"

	"run-browser/internal/e2e/harness"
)

// The page must stay busy past the notice at 15 seconds, which is too long for make test.
func TestAppCodeWaitsForAPageThatIsOnlySlow(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := a.Open("<p>Hello")
	blocked, release := make(chan struct{}), make(chan struct{})
	site.Mux.HandleFunc("/block", func(http.ResponseWriter, *http.Request) { close(blocked); <-release })
	site.Mux.HandleFunc("/blocked", func(http.ResponseWriter, *http.Request) { <-blocked })
	site.Mux.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { close(release) })
	got := a.Run(`
		const slow = js(() => { const x = new XMLHttpRequest(); x.open('GET', '/block', false); x.send(); return 1 })
		await serverFetch(args.base + 'blocked')
		const next = js('2')
		await wait(16)
		await serverFetch(args.base + 'release')
		return [await slow, await next]`, "--arg", "base="+site.Base)
	harness.Contains(t, got.Stdout+got.Stderr, "[1,2]", "has not responded for 15s")
}
