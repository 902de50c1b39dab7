package learn

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

const (
	orderScript = `<script>function order(what) { out.textContent += what + ':' + document.querySelector('input').value + ';' }</script><p id=out></p>`
	orderForm   = `<label>Amount <input></label><input type=password aria-label=PIN>
		<table><tr><td>Tofu<td><button onclick="order('tofu')">Add</button><tr><td>Kim's kimchi<td><button onclick="order('kimchi')">Add</button></table>
		<p><button>Twin</button><button>Twin</button></p><button onclick="order('sent')">Send</button>`
	shiftedForm = `<nav><a href=#>New</a><button>Menu</button></nav><div><div><button onclick="order('sent')">Send</button></div>
		<table><tr><td>New<td>Kim's kimchi<td><span><button onclick="order('kimchi')">Add</button></span><tr><td>Rice<td><button onclick="order('rice')">Add</button>
		<tr><td>Tofu<td><button onclick="order('tofu')">Add</button></table><label>Amount <input></label></div>`
)

func TestLearnSave(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a, s := h.Agent(t), harness.Serve(t, nil)
	var shifted atomic.Bool
	s.Mux.HandleFunc("/order", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html>", map[bool]string{false: orderForm, true: shiftedForm}[shifted.Load()], orderScript)
	})
	refuses := func(exit int, want string, args ...string) {
		t.Helper()
		harness.Contains(t, a.CLI(append([]string{"learn", "save"}, args...)...).String(), fmt.Sprint("exit ", exit), want)
	}
	refuses(2, "no successful script has", "shop", "order")

	a.MustRun(fmt.Sprintf("await useOrCreateTaskSpace('errand'); await openOrReuseTab('%sorder')", s.Base))
	a.Space = "errand"
	refs := regexp.MustCompile(`@\d+`).FindAllString(a.MustRun("cliLog(await snapshotText())"), -1)
	amount, pin, addKimchi, twin, send := refs[0], refs[1], refs[3], refs[5], refs[6]
	tab := a.MustRun("cliLog((await currentTab()).targetId)")

	for script, want := range map[string]string{
		"await click('" + twin + "')":                              "has no stable locator",
		"await click('@' + " + send[1:] + ")":                      "neither a string literal",
		"if (!await getText('table')) await click('" + send + "')": "didn't use it",

		"await switchTab('" + tab + "'); await getText('table')":                                                  "names a tab by its id",
		"await useOrCreateTaskSpace('aside'); await js('1'); await useOrCreateTaskSpace('errand'); await js('1')": "more than one space",
	} {
		a.MustRun(script)
		refuses(2, want, "shop", "order")
	}
	a.MustRun("await fillInput('" + pin + "', 'open sesame')")
	refuses(3, "contains a password", "shop", "order")
	refuses(2, "didn't use example.com", "example.com", "order", "--space", "errand")

	a.Space = "another"
	a.MustRun(fmt.Sprintf(`await useOrCreateTaskSpace('errand')
		await fillForm({ '%s': args.amount })
		await click("%s")
		await click('ref=%s')
		const ctx = await getText('#out')
		await completeTaskSpace('errand', { keep: false })
		return ctx + (args.note ?? '')`, amount, addKimchi, send[1:]), "--arg", "amount=271828")
	// Neither a failure nor a script that uses no page takes its place.
	a.Fails("await useOrCreateTaskSpace('errand'); await getText('h1')", wire.NotFound)
	a.MustRun("await useOrCreateTaskSpace('errand'); return 1")
	saved := a.CLI("learn", "save", "127.0.0.1", "order")
	harness.Contains(t, saved.String(), "exit 0", `space "errand"`, `click('loc=role:button[name="Send"]')`, "runSiteTool('127.0.0.1', 'order', { amount, note? })")
	pack := filepath.Join(h.Dir, "learnings", "127.0.0.1")
	stored := harness.ReadFile(t, filepath.Join(pack, "tools", "order.js")) + harness.ReadFile(t, filepath.Join(pack, "manifest.json"))
	harness.NotContains(t, stored, "271828", "'@", ":nth", "nth:", "nth=", `nth"`)
	refuses(2, "--replace", "127.0.0.1", "order")
	refuses(2, "can't be added to", "wikipedia", "order")
	refuses(2, "can't be a pack's id", "a/../../b", "order")
	harness.Contains(t, a.CLI("learn", "list").Stdout, "127.0.0.1 (tools order; unreviewed)")
	h.Confirm(t, "review")
	refuses(2, "only the user may replace it", "127.0.0.1", "order", "--replace")

	h.Stop()
	shifted.Store(true)
	a.Prints("cliLog(await runSiteTool('127.0.0.1', 'order', { amount: '3', note: '!' }), (await listTabs()).length)", "kimchi:3;sent:3;! 1")
	harness.Contains(t, a.Fails("await runSiteTool('127.0.0.1', 'order')", wire.BadArgument).Message, "amount is missing")
}

// article has MediaWiki's markup. HEADING stands for a skin's way to write one.
const article = `<!doctype html><meta charset=utf-8><body class=mediawiki><h1 id=firstHeading><span>Kimchi stew</span></h1>
<div id=mw-content-text><div class=mw-parser-output><div class=hatnote>For the side dish, see Kimchi.</div>
<table class=infobox><tbody><tr><th colspan=2>Kimchi stew<tr><th>Origin<td>Korea<sup class=reference>[1]</sup>
<tr><th>Ingredients<td><style>.plainlist{}</style><ul><li>Kimchi<li>Tofu</ul><tr><th colspan=2>Energy<tr><th>•&nbsp;Total<td>120 kcal</table>
<p class=mw-empty-elt></p><p><b>Kimchi stew</b> is a <a href=/wiki/Stew>stew</a>.<sup class=reference><a>[2]</a></sup></p>
<div id=toc class=toc><h2>Contents</h2><ul><li>1 History</ul></div>
HEADING(2,History)<p>It is old.</p><figure><figcaption>A pot</figcaption></figure>HEADING(3,Today)<ul><li>At home<li>In diners</ul>
HEADING(2,Recipe)<p>Boil it.</p><div class=navbox><ul><li>Soups</ul></div></div></div>`

func TestWikipediaPack(t *testing.T) {
	t.Parallel()
	const edit = `<span class=mw-editsection>[<a>edit</a>]</span>`
	headings := regexp.MustCompile(`HEADING\((\d),(\w+)\)`)
	s := harness.Serve(t, nil)
	for path, heading := range map[string]string{
		"/wiki/Kimchi_stew": `<div class=mw-heading><h$1 id=$2>$2</h$1>` + edit + `</div>`,
		"/wiki/Older":       `<h$1><span class=mw-headline id=$2>$2</span>` + edit + `</h$1>`,
	} {
		s.Mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, headings.ReplaceAllString(article, heading))
		})
	}
	a := harness.NewHome(t, "[network]\nhosts = { \"wiki.test\" = \"127.0.0.1\" }").Agent(t)
	wiki := strings.Replace(s.Base, "127.0.0.1", "wiki.test", 1) + "wiki/"
	a.Prints("cliLog((await learnContext('https://ko.wikipedia.org/wiki/Kimchi')).siteId)", "wikipedia")
	harness.Contains(t, a.Run(fmt.Sprintf("await openOrReuseTab('%sOlder')", wiki)).Stderr, "wiki.test has pack wikipedia (1 note; tools article, read)")

	const outline = `"summary":"Kimchi stew is a stew.","infobox":{"Origin":"Korea","Ingredients":"Kimchi; Tofu","Energy: Total":"120 kcal"},"sections":["History","Today","Recipe"]}`
	a.Prints("return runSiteBrowserTool('wikipedia', 'read')", `{"title":"Kimchi stew","url":"`+wiki+`Older",`+outline)
	a.Prints("return runSiteTool('wikipedia', 'article', { title: 'Kimchi stew' })", `{"title":"Kimchi stew","url":"`+wiki+`Kimchi_stew",`+outline, "--read-only")
	a.Prints("cliLog((await runSiteTool('wikipedia', 'article', { title: 'Kimchi stew', section: 'history' })).text)", "It is old.\n### Today\n- At home\n- In diners")
	harness.Contains(t, a.Fails("await runSiteBrowserTool('wikipedia', 'read', { section: 'Myths' })", wire.PageError).Message, "only: History, Today, Recipe")
	harness.Contains(t, a.Fails("await runSiteTool('wikipedia', 'article', { title: 'Nothing' })", wire.ScriptError).Message, "there is no article")
}
