package pages

import (
	"fmt"
	"net/http"
	"testing"

	"run-browser/internal/e2e/harness"
)

// serveUnfinished starts a response with those headers, and never ends it.
func serveUnfinished(site *harness.Site, path string, headers map[string]string) {
	site.Mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		fmt.Fprintf(w, "%4096s\n", "")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
}

func TestActionReportsWhatTheServerAnswered(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := a.Open(`<button id=moved onclick="fetch('/moved', { method: 'POST' })">a</button><button id=cut onclick="fetch('/cut').catch(() => {})">b</button>
		<form method=post action=/form><button id=form>c</button></form>`)
	site.Mux.Handle("/moved", http.RedirectHandler("/gone", http.StatusTemporaryRedirect))
	site.Mux.HandleFunc("/cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	site.Mux.HandleFunc("/form", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprint(w, `<!doctype html><div class="ui flash-error">That name is taken</div>`)
	})
	a.Prints(`cliLog((await click('#moved')).failed)`, `[{"method":"POST","url":"`+site.Base+`gone","status":404}]`)
	a.Prints(`cliLog((await click('#cut')).failed.map(r => r.error.startsWith('net::')))`, `[true]`)
	a.Prints(`const r = await click('#form'); cliLog(r.failed[0].status, r.messages)`, `422 ["That name is taken"]`)
}

func TestFetchesCanRefuseRedirects(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := a.Open(`<p>home`)
	site.Counter("/here")
	site.Mux.Handle("/moved", http.RedirectHandler("/here", http.StatusFound))
	for _, helper := range []string{"browserFetch", "serverFetch"} {
		a.Prints(fmt.Sprintf(`cliLog(await %[1]s(%[2]q), await %[1]s(%[2]q, { redirect: 'error' }).catch(e => e.code))`, helper, site.Base+"moved"), "here http_error")
	}
}

func TestStreamsAndUnreadBodiesAreNotPending(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := a.Open(`<button id=unread onclick="fetch('/unread').then(r => window.kept = r)">a</button>
		<button id=stream onclick="fetch('/stream').then(r => r.text())">b</button><a href=/file>file</a>`)
	serveUnfinished(site, "/unread", map[string]string{"Cache-Control": "no-store", "Content-Type": "application/json"})
	serveUnfinished(site, "/stream", map[string]string{"Content-Type": "application/x-ndjson"})
	serveUnfinished(site, "/file", map[string]string{"Content-Disposition": "attachment; filename=big.bin", "Content-Type": "application/octet-stream"})
	// Each wait is longer than the run may take.
	a.Prints(`cliLog(await click('#unread', { settle: 90 }), await waitForNetworkIdle({ idleMs: 100 }), await click('#stream', { settle: 90 }))`,
		`{"effect":"committed"} true {"effect":"committed"}`, "--timeout", "60")
	a.Prints(`cliLog((await click('text=file', { timeout: 2 })).download)`, `{"name":"big.bin"}`)
}

func TestABodyThatIsStillArrivingIsPending(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := a.Open(`<button onclick="fetch('/body', { method: 'POST' }).then(r => r.json())">Save</button>`)
	serveUnfinished(site, "/body", map[string]string{"Content-Type": "application/json"})
	a.Prints(`cliLog((await click('text=Save')).pending)`, `[{"method":"POST","url":"`+site.Base+`body"}]`)
}

func TestColumnsHideWhatAnActionReports(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<button onclick="fetch('/private-path'); note.textContent = 'private words'">Go</button><p id=note role=alert></p>`)
	result := a.Run(`const r = await click('text=Go'); cliLog(r); return { ...r, count: r.failed.length + r.messages.length }`, "--columns", "count")
	harness.Contains(t, result.Stdout, "2")
	harness.NotContains(t, result.Stdout+result.Stderr, "private")
}

func TestSaveUrlKeepsBytesAndSendsCookies(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := a.Open(`<p>home`)
	site.Mux.HandleFunc("/set", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "at", Value: r.Host[:1], HttpOnly: true})
		fmt.Fprint(w, "<!doctype html>set")
	})
	site.Mux.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "image/x-test")
		fmt.Fprint(w, "\x00\xff"+r.Header.Get("Cookie"))
	})
	site.Mux.Handle("/away", http.RedirectHandler(site.Other+"file", http.StatusFound))
	a.Prints(fmt.Sprintf(`await gotoAndWait('%[1]sset'); await gotoAndWait('%[2]sset')
		const blob = await js(() => URL.createObjectURL(new Blob([new Uint8Array([0, 255]), 'blob'], { type: 'a/b' })))
		const saved = []
		for (const url of ['/file', '%[1]sfile', '/away', blob]) {
			const { path, size, type } = await saveUrl(url, 'out.bin'), bytes = await readFile(path, 'buffer')
			saved.push([size, type, bytes[1], String.fromCharCode(...bytes.slice(2))].join(' '))
		}
		for (const [url, path] of [['/missing', 'none.bin'], ['/file', '.env']]) saved.push(await saveUrl(url, path).catch(e => e.code))
		cliLog(saved.join(), await readFile('none.bin').catch(e => e.code))`, site.Other, site.Base),
		"6 image/x-test 255 at=1,6 image/x-test 255 at=l,6 image/x-test 255 at=l,6 a/b 255 blob,http_error,denied not_found")
	harness.Contains(t, a.Run(`await browserFetch('/file')`).Stderr, "is binary", "saveUrl")
}
