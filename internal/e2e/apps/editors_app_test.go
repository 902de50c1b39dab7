//go:build apps

package apps

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"run-browser/internal/e2e/harness"
)

func serveEditors(t *testing.T) *harness.Site {
	folder := filepath.Join(harness.Repo, "testdata", "editors")
	bundle := api.Build(api.BuildOptions{EntryPoints: []string{filepath.Join(folder, "editors.js")}, Bundle: true})
	if len(bundle.Errors) > 0 {
		t.Fatalf("%s (`make test-apps` installs the packages)", bundle.Errors[0].Text)
	}
	site := harness.Serve(t, map[string]string{
		"index.html": `<!doctype html><meta charset=utf-8><div id=root style="width: 700px; height: 300px"></div><script src=editors.js></script>`,
		"editors.js": string(bundle.OutputFiles[0].Contents),
	})
	site.Mux.Handle("/node_modules/", http.FileServer(http.Dir(folder)))
	return site
}

// randomTexts returns a JavaScript array of texts that are made of up to most pieces. The seed is fixed.
func randomTexts(count, most int, pieces ...string) string {
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, count)
	for i := range texts {
		for range 1 + random.IntN(most) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	array, _ := json.Marshal(texts)
	return string(array)
}

// TestAppEditors checks editors, a terminal and input masks against each library's own model.
func TestAppEditors(t *testing.T) {
	site := serveEditors(t)
	// exactOrError fills each text. An error is a correct outcome too, but the test must not consist of errors.
	const prelude = `
		await waitForText('Ready', { timeout: 60 })
		const model = () => js('model()')
		const exactOrError = async (target, texts, leastFilled, same = (a, b) => a === b) => {
			let filled = 0
			for (const text of texts) {
				const result = await fillInput(target, text).catch(e => { if (e.code !== 'rejected') throw e })
				if (!result) continue
				filled++
				if (!same(await model(), text)) cliLog('wrong:', JSON.stringify([text, await model()]))
			}
			if (filled < leastFilled) cliLog('only', filled, 'filled')
		}`
	code := randomTexts(8, 25, "\n", "\n", "\n\n", "  ", "    ", "\t", " ", "{", "}", "(", ")", "[", `"`, "'", "`", "if", "x", "12", "//", "<b>", "é", "한", "👩‍💻")
	codeEditor := `
		const start = await model(), { content, refs } = await snapshot()
		expectSame(refs.map(r => r.role), ['textbox'])
		expectSame(JSON.parse(content.match(/value=("(?:\\.|[^"])*")/)[1]), start)
		expectSame([await getText('#root'), await getText('body')], [start, start + '\nReady'])
		expectSame((await pageText()).includes(start), true)

		const nested = 'function f(a) {\n  if (a) {\n\t\treturn ["(", 1\n      }\n\n}\n'
		expectSame([(await fillInput(refs[0].ref, nested)).value, await model()], [nested, nested])
		await typeText('x\ny')
		await pasteText(' {\n   z')
		await fillInput('#root', '(\n', { clearFirst: false })
		expectSame(await model(), nested + 'x\ny {\n   z(\n')

		const wide = 'word '.repeat(40) + 'end\n  next'
		await fillInput('#root', wide)
		expectSame(await getText('#root'), wide)
		await click({ selector: 'text=next', within: '#root' })

		const long = Array.from({ length: 600 }, (_, i) => ' '.repeat(i % 7) + 'line(' + i + ') {').join('\n')
		expectSame([(await fillInput('#root', long)).value === long, await model() === long], [true, true])
		const drawn = (await getText('#root')).split('\n')
		expectSame([/only the lines in view/.test(drawn.pop()), drawn.length > 5, long.includes(drawn.join('\n'))], [true, true, true])
		for (let count = drawn.length - 1; count <= drawn.length + 2; count++) {
			await fillInput('#root', long.split('\n').slice(0, count).join('\n'))
			for (const key of ['Control+End', 'Control+Home']) {
				await pressKey(key)
				await js('new Promise(requestAnimationFrame)')
				const read = await getText('#root')
				if (!/only the lines in view/.test(read)) expectSame(read, await model())
			}
		}
		await fillInput('#root', '')
		expectSame(await model(), '')

		await exactOrError('#root', ` + code + `, 8)
		await js('lock()')
		expectSame(await fillInput('#root', 'refused', { timeout: 1 }).then(() => 'filled', e => /rejected|not_editable/.test(e.code)), true)`
	digits := strings.Split("0123456789", "")
	phone := `await exactOrError('label=Masked', [...` + randomTexts(8, 12, append(digits, "-", " ", "x")...) +
		`, '5550101999', '(555) 010-2000'], 2, (got, text) => got === text.replace(/[-() ]/g, ''))
		expectSame(await model(), '5550102000')`
	amount := `await exactOrError('label=Masked', [...` + randomTexts(10, 6, append(digits, ".", ".")...) +
		`, '25', '1250', '12.5', '1234.50'], 1, (got, text) => Number(got) === Number(text))
		await fillForm({ 'label=Masked': '25.00', 'label=Next': 'x' })
		expectSame(Number(await model()), 25)`

	for name, script := range map[string]string{
		"monaco": codeEditor, "monacoTextarea": codeEditor, "codemirror5": codeEditor, "codemirror6": codeEditor, "ace": codeEditor,
		"imask": phone, "inputmask": phone, "inputmaskTill": amount, "cleave": amount, "autonumeric": amount,
		"codemirror5Textareas": `
			await fillInput('label=Config', 'a:\n  b')
			await fillForm({ 'label=Notes': 'two' })
			expectSame(await model(), ['a:\n  b', 'two'])`,
		"prosemirror": `
			await exactOrError('.ProseMirror', ` + randomTexts(8, 15, "\n", "\n\n", " ", "  ", "word", "A", "12", "(", "*", "é", "한", "👩‍💻") + `, 6)
			await fillInput('.ProseMirror', 'one\n\n  two')
			expectSame([await getText('#root'), await getText('.ProseMirror'), await model()], Array(3).fill('one\n\n  two'))
			await fillInput('.ProseMirror', '')
			await typeText('a\nb\n')
			await pasteText('bold', { html: '<b onclick="alert(1)">bold</b>' })
			expectSame(await js('blocks()'), ['paragraph("a")', 'paragraph("b")', 'paragraph(strong("bold"))'])`,
		"xterm": `
			await click('.xterm')
			await typeText('echo A é한👩\n  ls\t\n')
			await pasteText('one\ntwo')
			expectSame(await model(), 'echo A é한👩\r  ls\t\rone\rtwo')
			await waitForText('two')
			expectSame(await getText('#root'), 'echo A é한👩\n  ls\none\ntwo')
			expectSame((await snapshot()).refs.map(r => r.role), ['textbox'])
			expectSame(await fillInput('#root', 'x').catch(e => [e.code, e.effect]), ['not_editable', 'none'])`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := harness.NewAgent(t).Run(fmt.Sprintf(`await openOrReuseTab(%q)
				const expectSame = (got, want) => JSON.stringify(got) === JSON.stringify(want) || cliLog('got', JSON.stringify(got), 'want', JSON.stringify(want))
				%s
				%s
				cliLog('done')`, site.Base+"index.html#"+name, prelude, script), "--timeout", "120")
			if result.Stdout != "done\n" || result.Stderr != "" {
				t.Errorf("%s%s", result.Stdout, result.Stderr)
			}
		})
	}
}

func TestAppEditorIndentsTypedText(t *testing.T) {
	t.Parallel()
	got := harness.NewAgent(t).Run(fmt.Sprintf(`
		await openOrReuseTab(%q)
		await waitForText('Ready', { timeout: 60 })
		await fillInput('#root', '')
		const { value } = await typeText('  x\ny')
		cliLog(JSON.stringify([value, await js('model()')]))`, serveEditors(t).Base+"index.html#ace"), "--timeout", "120")
	harness.Contains(t, got.Stdout, `["  x\n  y","  x\n  y"]`)
	harness.Contains(t, got.Stderr, "doesn't show the text as it was typed")
}

// TestAppEditorsLeaveTheClipboard has its own browser, because all spaces share one clipboard.
func TestAppEditorsLeaveTheClipboard(t *testing.T) {
	t.Parallel()
	harness.NewHome(t, "").Agent(t).Prints(fmt.Sprintf(`
		await openOrReuseTab(%q)
		await waitForText('Ready', { timeout: 60 })
		await js(() => document.body.insertAdjacentHTML('beforeend', '<input id=mine value=copied>'))
		await dispatchKey('#mine', 'Control+a')
		await pressKey('Control+x')
		await fillInput('#root', 'filled')
		await pasteText(' and pasted')
		await dispatchKey('#mine', 'Control+v')
		return await js('[model(), mine.value]')`, serveEditors(t).Base+"index.html#monaco"), `["filled and pasted","copied"]`, "--timeout", "120")
}
