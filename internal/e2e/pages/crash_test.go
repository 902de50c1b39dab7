package pages

import (
	"fmt"
	"net/http"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestACrashLeavesAnActionUnknown(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	pages := a.Open(`<button onclick="const request = new XMLHttpRequest(); request.open('GET', '/busy', false); request.send()">Go</button>`)
	for _, victim := range []string{"renderer", "browser"} {
		daemonPID := a.PID("daemon")
		arrived, killed := make(chan struct{}), make(chan struct{})
		a.MustRun(fmt.Sprintf("await gotoAndWait(%q); await js(path => document.body.innerHTML = document.body.innerHTML.replace('/busy', path), %q)", pages.Base+"page.html", "/"+victim))
		pages.Mux.HandleFunc("/"+victim, func(http.ResponseWriter, *http.Request) {
			close(arrived)
			<-killed
		})
		go func() {
			defer close(killed)
			<-arrived
			harness.KillProcesses(t, daemonPID, victim)
		}()
		if failure := a.Fails("await click('button', { timeout: 60 })", wire.EffectUnknown); failure.Effect != wire.Unknown {
			t.Errorf("%s: %+v", victim, failure)
		}
	}
}

// The browser reports that loading has stopped just before it reports the crash. That is a race, so the test repeats
// it.
func TestACrashWhileAFormIsSentLeavesTheClickUnknown(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	pages := a.Open(`<form method=post action=/held><button id=held>Go</button><button id=empty formaction=/empty>Stay</button></form>`)
	daemonPID := a.PID("daemon")
	pages.Mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	pages.Mux.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		harness.KillProcesses(t, daemonPID, "renderer")
		<-r.Context().Done()
	})
	for range 12 {
		a.Prints("cliLog((await click('#empty')).effect)", "committed")
		a.Fails("await click('#held')", wire.EffectUnknown)
		a.MustRun(fmt.Sprintf("await gotoAndWait(%q); await snapshotText()", pages.Base+"page.html"))
	}
}

func TestASlowClientGetsTheResultOfARunThatActed(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	at := h.Client(t, a.Dir)
	a.Open("<p>Here")
	result := at.Run(t.Context(), wire.Script{Source: "return js('window.n = 7')", Space: a.Space}, func(event wire.Event) {
		if event.Acting {
			// This run queues behind the first, and the daemon has then hung up before the client reads on.
			a.MustRun("await listTabs()")
			h.Stop()
		}
	})
	if result.Error != nil || string(result.Value) != "7" {
		t.Errorf("got %s, %v", result.Value, result.Error)
	}
}
