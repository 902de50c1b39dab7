package runtime_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

// The answers under testdata/node are Node's, written by record.mjs.
func TestGlobalsAnswerAsNodeDoes(t *testing.T) {
	files, _ := filepath.Glob("testdata/node/*.txt")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			w := startWorker(t)
			text, err := os.ReadFile(file)
			w.check(err)
			for pair := range slices.Chunk(strings.Split(strings.TrimSpace(string(text)), "\n"), 2) {
				got := w.run(wire.Start{Interactive: true, Source: "cliLog(await (async () => (" + pair[0] +
					"))().then(JSON.stringify, error => 'throws ' + error.name))"})
				if want := strings.TrimPrefix(pair[1], "  => ") + "\n"; got.output != want {
					t.Errorf("%s\n got %swant %serror %v", pair[0], got.output, want, got.Error)
				}
			}
		})
	}
}

func TestRecentBuiltins(t *testing.T) {
	runScript(t, `return [
		await Array.fromAsync([echo(1), 2], async (n, i) => n + i),
		await Array.fromAsync({length: 1, 0: 'a'}),
		Object.groupBy([1, 2], n => n % 2),
		new Set([1]).union(new Set([2])),
		Object.keys(Promise.withResolvers()).length,
		[1, 2].values().drop(1).toArray(),
		new (class extends Error { constructor() { super('m'); Error.captureStackTrace(this) } })().message,
	]`).wantValue(t, `[[1,3],["a"],{"0":[2],"1":[1]},[1,2],3,[2],"m"]`)
}

func TestWhatIsAbsentThrowsWithTheWay(t *testing.T) {
	w := startWorker(t)
	for source, way := range map[string]string{
		`new Intl.DateTimeFormat()`:                                "js()",
		`new Date().toLocaleDateString('en-US', {month: 'long'})`:  "toISOString",
		`new Date().toLocaleString('de')`:                          "toISOString",
		`(1).toLocaleString('ar-EG')`:                              "js()",
		`(1).toLocaleString('en', {style: 'unit', unit: 'meter'})`: "style: unit",
		`(1).toLocaleString('de', {notation: 'compact'})`:          "js()",
		`new Intl.NumberFormat().formatToParts(1)`:                 "js()",
		`'a'.localeCompare('b', 'en', {caseFirst: 'upper'})`:       "caseFirst",
		`Buffer.alloc(2).swap16()`:                                 "DataView",
		`crypto.createHash('sha256')`:                              "subtle.digest",
		`new Response('a').body.getReader()`:                       "text()",
		`await fetch('http://a.test', {method: 'PUT', body: {}})`:  "JSON.stringify",
		`await fetch('/a')`:                                        "browserFetch",
		`new WebSocket('ws://a.test')`:                             "js()",
		`await setTimeout(5)`:                                      "wait(seconds)",
	} {
		w.run(wire.Start{Source: source, Interactive: true}).wantError(t, wire.ScriptError, 1, way)
	}
}

func TestFetch(t *testing.T) {
	got := runScript(t, `
		const r = await fetch(new URL('http://a.test/é'), {method: 'post', headers: {A: 1}, body: '{"a":"é"}', redirect: 'manual'})
		const missing = await fetch('http://a.test/missing')
		return [r.ok, r.url, r.headers, await r.json(), missing.ok, missing.status, missing.statusText, missing.redirected, await missing.text()]`)
	got.wantValue(t, `[true,"http://a.test/%C3%A9",{"a":"1","content-type":"text/plain;charset=UTF-8","x-method":"POST"},{"a":"é"},false,404,"Not Found",true,""]`)
	if len(got.calls) != 2 || got.calls[0].Line != 2 || !strings.Contains(string(got.calls[0].Args[0]), `"redirect":"manual"`) {
		t.Errorf("calls %+v", got.calls)
	}
}

func TestFetchFailureKeepsItsCode(t *testing.T) {
	runScript(t, "\nawait fetch('http://a.test/denied')").wantError(t, wire.Denied, 2, "no")
}

func TestFetchAborts(t *testing.T) {
	got := runScript(t, "\nawait fetch('http://a.test/never', {signal: AbortSignal.timeout(1)})")
	got.wantError(t, wire.ScriptError, 2, "TimeoutError")
	if !slices.Equal(got.aborted, []int{1}) {
		t.Errorf("aborted %v", got.aborted)
	}
	runScript(t, `return (await fetch('http://a.test', {signal: AbortSignal.timeout(1e8)})).status`).wantValue(t, "200")
}
