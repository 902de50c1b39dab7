package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"run-browser/internal/wire"
)

func TestACrashLeavesAnActionUnknown(t *testing.T) {
	a := newHome(t, "").agent(t)
	pages := a.open(`<button onclick="const request = new XMLHttpRequest(); request.open('GET', '/busy', false); request.send()">Go</button>`)
	for _, victim := range []string{"renderer", "browser"} {
		daemonPID := a.pidOf("daemon")
		arrived, killed := make(chan struct{}), make(chan struct{})
		a.ok(fmt.Sprintf("await gotoAndWait(%q); await js(path => document.body.innerHTML = document.body.innerHTML.replace('/busy', path), %q)", pages.base+"page.html", "/"+victim))
		pages.mux.HandleFunc("/"+victim, func(http.ResponseWriter, *http.Request) {
			close(arrived)
			<-killed
		})
		go func() {
			defer close(killed)
			<-arrived
			killPart(t, daemonPID, victim)
		}()
		if failure := a.fails("await click('button', { timeout: 60 })", wire.EffectUnknown); failure.Effect != wire.Unknown {
			t.Errorf("%s: %+v", victim, failure)
		}
	}
}

// The browser tells that loading has stopped just before it tells of the crash, so this takes several tries to go wrong.
func TestACrashWhileAFormIsSentLeavesTheClickUnknown(t *testing.T) {
	a := newHome(t, "").agent(t)
	pages := a.open(`<form method=post action=/held><button id=held>Go</button><button id=empty formaction=/empty>Stay</button></form>`)
	daemonPID := a.pidOf("daemon")
	pages.mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	pages.mux.HandleFunc("/held", func(_ http.ResponseWriter, r *http.Request) {
		killPart(t, daemonPID, "renderer")
		<-r.Context().Done()
	})
	for range 12 {
		a.prints("cliLog((await click('#empty')).effect)", "committed")
		a.fails("await click('#held')", wire.EffectUnknown)
		a.ok(fmt.Sprintf("await gotoAndWait(%q); await snapshotText()", pages.base+"page.html"))
	}
}

func TestASlowClientGetsTheResultOfARunThatActed(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	at := h.client(t, a.dir)
	a.open("<p>Here")
	result := at.Run(t.Context(), wire.Script{Source: "return js('window.n = 7')", Space: a.space}, func(event wire.Event) {
		if event.Acting {
			// This run queues behind the first, and the daemon has then hung up before the client reads on.
			a.ok("await listTabs()")
			h.stop()
		}
	})
	if result.Error != nil || string(result.Value) != "7" {
		t.Errorf("got %s, %v", result.Value, result.Error)
	}
}
