package cli

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

const evidencePage = `<!doctype html><h1>Quince &lt;img id=planted&gt;</h1>
<button onclick="console.error(document.querySelector('h1').textContent); fetch('missing', { headers: { 'X-Api-Key': 'k-' + 42 } })">Load</button>`

func TestTrace(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(evidencePage)
	path := filepath.Join(a.Dir, "out", "trace.html")
	const script = "await click('button')\ncliLog(await getText('h1'))\nexpect(await getText('h1')).toBe('Pear')"

	a.Fails(script, wire.AssertionFailed, "--trace", "out/trace.html", "--columns", "n")
	harness.Contains(t, harness.ReadFile(t, path), "assertion_failed", "effect: committed")
	harness.NotContains(t, harness.ReadFile(t, path), "Quince", "/missing", "data:image")
	a.Fails("await saveHar('a.har')", wire.Denied, "--columns", "n")

	harness.Contains(t, a.Run(script, "--trace", "out/trace.html").Stderr, "trace: ", "assertion_failed")
	a.Prints(`await saveHar('a.har')
		const { log } = JSON.parse(await readFile('a.har'))
		const { request, response } = log.entries.findLast(entry => entry.request.url.endsWith('/missing'))
		cliLog(log.version, response.status, request.headers.filter(({ name }) => /key|agent/.test(name)).map(({ name }) => name))`, `1.2 404 ["user-agent"]`)
	a.Prints(fmt.Sprintf(`await gotoAndWait(%q)
		cliLog(await js(() => [document.title, document.querySelectorAll('.steps > li').length, document.querySelectorAll('#planted, script').length,
			document.querySelector('.steps img').naturalWidth > 0]))
		const first = await getText('.steps > li:first-child')
		for (const part of ['click("button")', 'line 1', 'effect: committed']) expect(first).toContain(part)
		for (const part of ['404', '/missing', 'Quince <img id=planted>']) expect(await getText('.steps')).toContain(part)`, "file://"+path),
		`["Failed: Script",3,0,true]`)
}

func TestATraceShowsALocatorAsWrittenAndItsRetriesOnce(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<link rel=icon href=data:,><h1>Quince</h1>`)
	a.MustRun("for (let i = 0; i < 5; i++) await page.getByRole('heading').innerText()", "--trace", "trace.html")
	a.Prints(`await gotoAndWait('trace.html')
		const steps = page.locator('.steps > li')
		cliLog(await steps.count(), await steps.filter({ hasText: "(getByRole('heading'), " }).filter({ hasText: 'called 5 times' }).count())`, "1 1")
}

func TestEvidenceObeysTheFileRules(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	harness.WriteFile(t, filepath.Join(a.Dir, "index.html"), "mine")
	harness.WriteFile(t, filepath.Join(a.Dir, "a.test.js"), "cliLog('ran')")
	for args, code := range map[string]wire.Code{
		"a.test.js --trace trace.zip":                 wire.Usage,
		"a.test.js --trace .git/trace.html":           wire.Denied,
		"a.test.js --trace /var/tmp/run-a/trace.html": wire.Denied,
		"a.test.js --trace index.html":                wire.ApprovalRequired,
		"a.test.js --video run.txt":                   wire.Usage,
		"test --junit /var/tmp/run-a/results.xml":     wire.Denied,
		"test --junit pom.xml":                        wire.ApprovalRequired,
		"test --traces .git":                          wire.Denied,
		"test absent":                                 wire.Usage,
	} {
		if got := a.CLI(strings.Fields(args)...); got.Exit != code.Exit() || got.Stdout != "" {
			t.Errorf("%s: want %s before anything runs, got %s", args, code, got)
		}
	}
	if got := harness.ReadFile(t, filepath.Join(a.Dir, "index.html")); got != "mine" {
		t.Errorf("the user's file now contains %.40q", got)
	}
	a.Home.Confirm(t, "approve", a.NeedsApproval("1", "--trace", "index.html"))
	a.MustRun("1", "--trace", "index.html")

	withoutFFmpeg := a.Command("a.test.js", "--video", "run.mp4")
	withoutFFmpeg.Env = append(withoutFFmpeg.Env, "PATH="+a.Dir)
	harness.Contains(t, harness.RunCommand(t, withoutFFmpeg).Stderr, "needs ffmpeg", "apt install ffmpeg")
}

func TestCompareScreenshot(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open("<h1>Pear</h1><p>Plum")
	harness.Contains(t, a.Fails("await compareScreenshot('a.png')", wire.NotFound).Hint, "update: true")
	a.Prints(`await captureScreenshot('a.png')
		await compareScreenshot('p.png', { target: 'p', update: true })
		cliLog(await compareScreenshot('a.png'))
		await js("document.querySelector('h1').style.background = 'green'")
		const { same, ratio, diff } = await compareScreenshot('a.png')
		cliLog(same, ratio > 0.01 && ratio < 0.1, diff.endsWith('/a.diff.png'))
		cliLog((await compareScreenshot('a.png', { maxRatio: 0.1 })).same, (await compareScreenshot('p.png', { target: 'p' })).same)`,
		`{"same":true,"ratio":0,"diff":null}`+"\nfalse true true\ntrue true")
	harness.Contains(t, harness.ReadFile(t, filepath.Join(a.Dir, "a.diff.png")), "PNG")
}

func TestRunTest(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	site := harness.Serve(t, map[string]string{"page.html": evidencePage})
	const fresh = "await openOrReuseTab(args.page)\nexpect(await js('localStorage.seen = (localStorage.seen ?? 0) + 1')).toBe(1)\n"
	for name, source := range map[string]string{
		"a.test.js": fresh, "cart/b.test.js": fresh + "cliLog(await getText('h1'), '\\0\\uffff]]>')\nexpect(await getText('h1')).toBe('Pear')",
		"node_modules/c.test.js": "throw 1", "helper.js": "throw 1",
	} {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(a.Dir, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		harness.WriteFile(t, filepath.Join(a.Dir, name), source)
	}
	page := "--arg=page=" + site.Base + "page.html"
	got := a.CLI("test", page, "--jobs", "2", "--junit", "out/junit.xml")
	harness.Contains(t, got.String(), "exit 1", "ok    a.test.js", "FAIL  cart/b.test.js", "(line 4", "1 passed, 1 failed")
	var report struct {
		Cases []struct {
			Name    string `xml:"name,attr"`
			Failure struct {
				Type string `xml:"type,attr"`
			} `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	err := xml.Unmarshal([]byte(harness.ReadFile(t, filepath.Join(a.Dir, "out/junit.xml"))), &report)
	if got := fmt.Sprint(report.Cases); err != nil || got != "[{a.test.js {}} {cart/b.test.js {assertion_failed}}]" {
		t.Errorf("the JUnit file has %s, error %v", got, err)
	}
	if traces, _ := filepath.Glob(filepath.Join(a.Dir, "test-results", "*")); len(traces) != 1 || filepath.Base(traces[0]) != "cart-b.trace.html" {
		t.Errorf("the traces are %v", traces)
	}
	harness.Contains(t, a.CLI("test", page, "a.test.js").String(), "exit 0", "1 passed, 0 failed")

	got = a.CLI("test", page, "cart", "--junit", "out/junit.xml", "--columns", "n")
	harness.Contains(t, got.String(), "exit 1", "assertion_failed")
	harness.NotContains(t, got.String()+harness.ReadFile(t, filepath.Join(a.Dir, "out/junit.xml")), "Quince")
}
