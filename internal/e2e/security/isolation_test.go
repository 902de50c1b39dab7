package security

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestHugePageDataHarmsNoOtherSpace(t *testing.T) {
	t.Parallel()
	a, other := harness.NewAgent(t), harness.SharedHome().Agent(t)
	other.Space += " other"
	t.Cleanup(func() { other.MustRun(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", other.Space)) })
	other.Open("<input>")
	other.MustRun("await fillInput('input', 'kept')")
	a.Open("<p>Hello")
	// The page lets this through, because it has few characters, but each takes six bytes in the reply.
	failure := a.Fails("await js(() => 'é'.repeat(17e6))", wire.Limit)
	harness.Contains(t, failure.Message+failure.Hint, "over 96 MB", "Ask for less")
	a.Prints(`
		await js(() => {
			const huge = 'x'.repeat(7e6)
			console.log(huge)
			document.title = huge
			alert(huge)
			fetch('/' + huge).catch(() => {})
			return new Promise(done => { setTimeout(() => { throw huge }); setTimeout(done) })
		})
		const texts = (await consoleLogs()).map(entry => entry.text)
		cliLog(texts.some(text => text.startsWith('xxx')), texts.some(text => text.startsWith('Uncaught xxx')), await getText('p'))`,
		"true true Hello")
	other.Prints("cliLog(await getText('input'))", "kept")
}

func TestAHugeResultIsRefusedInThePage(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open("<p>Hello")
	// The effect of a reply that is dropped on its way is unknown, so committed shows that the page refused it.
	for _, call := range []string{
		"js(() => 'x'.repeat(3e8))", "js(async () => 'x'.repeat(3e8))", `js("'x'.repeat(3e8)")`, `js("return 'x'.repeat(3e8)")`,
		"js(() => ({ rows: Array(300).fill('x'.repeat(1e6)) }))", "jsOn('p', p => p.textContent.repeat(6e7))",
	} {
		if failure := a.Fails("await "+call, wire.Limit); failure.Effect != wire.Committed {
			t.Errorf("%s: %v, with the effect %q", call, failure, failure.Effect)
		}
	}
	harness.Contains(t, a.Fails("await js(() => 'x'.repeat(3e8))", wire.Limit, "--read-only").Message, "over 96 MB")
	a.Prints(`const long = 'x'.repeat(2e6); cliLog(await js(() => 'x'.repeat(2e6)) === long, await js("'x'.repeat(2e6)") === long)`, "true true")
}

func TestAPagesOwnDownloadHasABudget(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := harness.Serve(t, map[string]string{"page.html": `<a href=endless download>Get</a><script>document.links[0].click()</script>`})
	ended := make(chan struct{}, 10)
	site.Mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		defer func() { ended <- struct{}{} }()
		w.Header().Set("Content-Type", "application/octet-stream")
		// One gigabyte is below the limit of a download that an action asked for.
		for range 1000 {
			if _, err := w.Write(make([]byte, 1<<20)); err != nil {
				return
			}
		}
	})
	a.MustRun(fmt.Sprintf("await gotoAndWait(%q)", site.Base+"page.html"), "--read-only")
	<-ended
	failure := a.Fails("await waitForDownload({ timeout: 1 })", wire.Limit)
	harness.Contains(t, failure.Message, "no action asked for", "64 MB")
	folder := filepath.Dir(a.MustRun("cliLog(await captureScreenshot())"))
	harness.Eventually(t, "the partial file is gone", func() bool {
		left, _ := filepath.Glob(filepath.Join(folder, "*", "*"))
		return left == nil
	})
}

func TestCodeFailsClearlyOnASpinningPage(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := a.Open("<p>Hello")
	spinning := make(chan struct{})
	site.Mux.HandleFunc("/spinning", func(http.ResponseWriter, *http.Request) { close(spinning) })
	release := make(chan struct{})
	site.Mux.HandleFunc("/release", func(http.ResponseWriter, *http.Request) { <-release })
	a.MustRun(`await js(() => { fetch('/release').then(() => { const x = new XMLHttpRequest(); x.open('GET', '/spinning', false); x.send(); for (;;); }) })`)
	close(release)
	<-spinning
	failure := a.Fails("await js('1')", wire.Timeout, "--timeout", "6")
	if harness.Contains(t, failure.Message, "the code was not run"); failure.Effect != wire.None {
		t.Errorf("the effect is %q", failure.Effect)
	}
	a.Prints(fmt.Sprintf("await closeTab(); await openOrReuseTab(%q); return js('1 + 1')", site.Base+"page.html"), "2")
}
