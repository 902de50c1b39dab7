//go:build apps

package apps

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"run-browser/internal/e2e/harness"
)

// serveWidgets bundles a script of testdata/widgets, and serves a page that runs it.
func serveWidgets(t *testing.T, script string) *harness.Site {
	out := t.TempDir()
	bundle := exec.Command("node_modules/.bin/esbuild", "widgets="+script+".js", "--bundle", "--minify", "--loader:.png=dataurl", "--outdir="+out)
	bundle.Dir = filepath.Join(harness.Repo, "testdata", "widgets")
	if log, err := bundle.CombinedOutput(); err != nil {
		t.Fatalf("%v (`make test-apps` installs the packages)\n%s", err, log)
	}
	return harness.Serve(t, map[string]string{
		"index.html":  `<!doctype html><meta charset=utf-8><link rel=stylesheet href=widgets.css><div id=root></div><script src=widgets.js></script>`,
		"widgets.js":  harness.ReadFile(t, filepath.Join(out, "widgets.js")),
		"widgets.css": harness.ReadFile(t, filepath.Join(out, "widgets.css")),
	})
}

// TestAppWidgets checks each action against the widget library's own state.
func TestAppWidgets(t *testing.T) {
	pages := serveWidgets(t, "widgets")
	const editing = `
		cliLog(JSON.stringify((await fillInput('[contenteditable=true]', '안녕 👩‍💻\nsecond')).value))
		await typeText(' line')`
	const edited = `"안녕 👩‍💻\nsecond"` + "\n"
	for _, c := range []struct{ widget, script, want string }{
		{"react", `
			await fillForm({ 'label=name': '김 new', 'label=code': 'ab1', 'label=day': '2027-03-09', 'label=level': 70, 'label=size': 'Large', 'label=wrap': true })
			cliLog(await fillInput('label=fixed', 'other').catch(e => e.code))`,
			"rejected\n" + `{"name":"김 new","code":"AB1","day":"2027-03-09","level":"70","size":"l","wrap":true,"fixed":"fixed"}`},
		{"radix", `
			await click('text=Settings')
			await fillInput('label=Width', '40')
			await click('text=Done')
			await click('label=Fruit')
			await click('loc=role:option[name="Pear"]')
			cliLog(await js('state().fruit'), (await selectOption('label=Fruit', 'Plum')).value)`,
			"pear Plum\n" + `{"fruit":"plum","width":"40"}`},
		{"quill", editing, edited + `"안녕 👩‍💻\nsecond line\n"`},
		{"prosemirror", editing, edited + `"안녕 👩‍💻\nsecond line"`},
		{"codemirror", `
			await fillInput('.cm-editor', 'if (a) {\n  b("c")\n}')
			await typeText(' // end')`,
			`"if (a) {\n  b(\"c\")\n} // end"`},
		{"mask", `
			cliLog((await fillForm({ 'label=Phone': '5550101999', 'label=Price': '1234.5' })).value['label=Phone'])
			cliLog(await fillInput('label=Phone', 'call me').catch(e => e.code))
			await fillInput('label=Phone', '(555) 010-2000')`,
			"+1 (555) 010-1999\nrejected\n" + `["15550102000",1234.5]`},
		{"shoelace", `
			await fillForm({ 'label=Name': 'new', 'text=Gift wrap': true, 'label=Dark': true, 'label=Size': 'Large' })
			cliLog(await click('text=Locked', { timeout: 0.2 }).catch(e => e.code))
			await click('text=Order')
			await click('loc=role:button[name="Yes"]')
			cliLog((await snapshot()).refs.some(r => r.name === 'Order'))`,
			"disabled\nfalse\n" + `["new",true,true,"l",true]`},
		{"sortable", `await dragMouse(['text=Tea', 'text=Salt'])`, `["Rice","Salt","Tea","Oil"]`},
		{"sortableByMouse", `await dragMouse(['text=Oil', 'text=Rice'])`, `["Tea","Oil","Rice","Salt"]`},
		{"virtual", `
			await waitForText('Row 0')
			const { ref } = (await snapshot()).refs.find(r => r.name === 'Row 0')
			await scrollToBottomUntil(async () => (await getText('#list')).includes('Row 55'), { step: 250 })
			await click('text="Row 55"')
			cliLog(await click(ref).catch(e => e.code))`,
			"stale_ref\n55"},
	} {
		t.Run(c.widget, func(t *testing.T) {
			t.Parallel()
			harness.NewAgent(t).Prints(fmt.Sprintf("await openOrReuseTab(%q); %s\nreturn await js('state()')", pages.Base+"index.html#"+c.widget, c.script), c.want)
		})
	}
}
