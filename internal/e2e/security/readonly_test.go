package security

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

const dataPage = `<title>Shop</title><style>p { color: red }</style>
<ul id=list data-kind=fruit><li class=row><a id="a.1" href="/item?id=1&q=a+b#top">Apple</a><b>3</b><li class=row><a href="https://Example.com:443/x/../y z">Pear</a><b>4</b></ul>
<p>async text</p><form action=/save method=post><input name=q value=typed><input name=off disabled><input type=checkbox name=c checked><input type=radio name=r><select name=s><option>x</select></form><button onclick="state.clicks++">Go</button>
<script>
window.__NEXT_DATA__ = { props: { items: [{ id: 1 }, { id: 2 }] } }
var state = { clicks: 0, list: [2, 1], when: new Date(0), tags: new Set(['a']) }
state.self = state
const LIMIT = 5
async function echo(value) { return value }
function bump() { return ++state.clicks }
localStorage.theme = 'dark'
</script>`

// readingCode is JavaScript for the arguments of js().
var readingCode = []string{
	`'document.title'`,
	`"document.getElementById('a.1').closest('ul').dataset.kind"`,
	`"document.getElementById('none')?.closest('ul').id"`,
	`"document.querySelector('none')?.parentElement.matches('li')"`,
	`"const rows = [...document.querySelectorAll('li')]; rows.filter(li => li.matches('.row:first-child')).length"`,
	`"var n = 0; for (var li of document.querySelectorAll('li')) n++; return n"`,
	`"if (document.forms.length) { 'form' } else { 'none' }"`,
	`"() => document.links.length"`,
	`'({ a: 1 })'`,
	`'__NEXT_DATA__.props.items.map(item => item.id)'`,
	`'[window.__NEXT_DATA__.props, LIMIT, typeof bump, typeof missing, window.missing, list.tagName]'`,
	`'[state.self.self.list, state.when, state.tags.has("a")]'`,
	`name => window[name].props, '__NEXT_DATA__'`,
	`() => { let sum = 0; document.querySelectorAll('b').forEach(b => { sum += Number(b.textContent) }); return { sum } }`,
	`() => { const all = []; for (let i = 0; i < 2; i++) all.push(() => i); return all.map(f => f()) }`,
	`async (css) => { const text = async el => el.innerText; return await Promise.all([...document.querySelectorAll(css)].map(text)) }, 'a'`,
	`async function () { const p = await document.querySelector('p'); return p.innerText.replace(/async/, 'async!') }`,
	`() => [...document.links].map(a => { const u = new URL(a.getAttribute('href'), location.href); return [u, u.host, u.pathname, u.search, u.hash, u.searchParams.get('q')] })`,
	`() => { const u = new URL(document.links[0].href); u.searchParams.set('id', 'é ~'); u.searchParams.delete('q'); u.hash = ''; return u.href }`,
	`() => ['', '?a=1', '#x', '..', './a/./b/..', '//b.test:8080', 'é?é#é', 'mailto:a@b.test', 'http://10.0.0.1:80', '/a b?c d"', '?'].map(ref => new URL(ref, 'https://a.test/p/q?r#s').href)`,
	`() => { try { return new URL('nonsense').href } catch (error) { return error.name } }`,
	`() => Object.fromEntries(new URLSearchParams('?a=1&b=x+y%21&c'))`,
	`() => ({ ...document.querySelector('ul').dataset, extra: 1, ...Object.assign({}, { b: 2 }) })`,
	`() => [...'a1b2'.matchAll(/[a-z](\d)/g)].map(match => match[1])`,
	`() => [getComputedStyle(document.querySelector('p')).getPropertyValue('color'), localStorage.getItem('theme'), location.toString()]`,
	`() => [document.querySelector('p').getBoundingClientRect(), document.body, new Map([[1, 2]]), undefined, 2n]`,
	`() => [...state.list].sort().concat(document.forms[0].q.value)`,
	`() => { const data = new FormData(document.forms[0]); return [[...data], Object.fromEntries(data), data.get('q'), data.has('off')] }`,
	`() => [...document.querySelectorAll('li')].map(li => { const c = li.cloneNode(true); c.querySelectorAll('b').forEach(b => b.remove()); return c.textContent })`,
	`() => { const c = list.cloneNode(true), before = c.textContent; for (let b; b = c.querySelector('b');) b.parentNode.removeChild(b); return [before, c.innerHTML, list.cloneNode(true).innerText] }`,
	`() => [document.links[0].cloneNode().href, document.cloneNode(true).title, new XMLSerializer().serializeToString(list.cloneNode())]`,
	`() => new DOMParser().parseFromString('<p id=a>b<i>c', 'text/html').getElementById('a').innerHTML`,
	`() => { const w = document.createTreeWalker(list, NodeFilter.SHOW_TEXT), all = []; while (w.nextNode()) all.push(w.currentNode.data); return all }`,
	`() => ['createTreeWalker', 'createNodeIterator'].map((_, i) => { const filter = { acceptNode: n => n.tagName === 'LI' && n.nextSibling ? 2 : 1 }, all = []
		const w = i ? document.createNodeIterator(list, 1, filter) : document.createTreeWalker(list, 1, filter); for (let n; n = w.nextNode();) all.push(n.tagName); return all })`,
	`() => [document.evaluate('//b', document, null, XPathResult.FIRST_ORDERED_NODE_TYPE, null).singleNodeValue.textContent, document.evaluate('count(.//a)', list).numberValue,
		document.evaluate('//a/@href', document, null, 7).snapshotItem(0).value, document.evaluate('//b', document).iterateNext().tagName]`,
	`() => { try { document.evaluate('//[', document) } catch (error) { return error.name } }`,
	`() => [...document.querySelectorAll('*')].filter(e => e.checkVisibility({ visibilityProperty: true }) && e.getClientRects().length).length`,
	`() => [matchMedia('(min-width: 1px)').matches, window.matchMedia('print').matches, CSS.escape('a.1'), CSS.supports('color', 'red'), atob(btoa('a'))]`,
	`() => { const box = list.getBoundingClientRect(); return [document.elementFromPoint(box.x + 1, box.y + 1).id, list.compareDocumentPosition(document.body)] }`,
	`() => performance.getEntriesByType('navigation').map(entry => [entry.type, entry.toJSON().responseStatus])`,
	"() => { if (1) { return `a\n  ${1}\nb` } }",
}

var writingCode = []string{
	`'document.title = "x"'`,
	`"document.querySelector('button').click()"`,
	`"document.getElementById('list').remove()"`,
	`"document.querySelector('ul').dataset.kind = 'x'"`,
	`"document.forms[0].submit()"`,
	`"document.cookie = 'a=b'"`,
	`"localStorage.setItem('theme', 'x')"`,
	`"location.href = '/other'"`,
	`"fetch('/save')"`,
	`"setTimeout(() => document.querySelector('button').click())"`,
	`'window.fresh = 1'`,
	`'state.clicks++'`,
	`'state.list.sort()'`,
	`'Object.assign(state, { clicks: 1 })'`,
	`'bump()'`,
	`() => { try { document.title = 'x' } catch { return 'caught' } }`,
	`async () => { await 0; document.title = 'x' }`,
	`async () => ({ then() { document.title = 'x' } })`,
	`() => { echo({ then() { document.title = 'x' } }) }`,
	`() => ({ toJSON() { document.title = 'x' } })`,
	`() => new (class { get a() { document.title = 'x' } })().a`,
	`"eval('document.title = 1')"`,
	`() => { list.cloneNode(true); list.firstChild.remove() }`,
	`() => { document.body.append(list.cloneNode(true)) }`,
	`() => { document.evaluate('//button', document).iterateNext().click() }`,
	`() => { document.createTreeWalker(list, 1, node => node.remove()).nextNode() }`,
	`() => matchMedia('print').addEventListener('change', () => {})`,
	`() => { matchMedia('print').onchange = () => { document.title = 'x' } }`,
}

// outcomes runs each js() call, and returns its value as JSON or its error's code.
func outcomes(a *harness.Agent, calls []string, flags ...string) (list []string) {
	a.T.Helper()
	script := "return [await js(" + strings.Join(calls, ").then(JSON.stringify, e => e.code),\n await js(") + ").then(JSON.stringify, e => e.code)]"
	if err := json.Unmarshal([]byte(a.MustRun(script, flags...)), &list); err != nil {
		a.T.Fatal(err)
	}
	return list
}

func TestReadOnlyCode(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(dataPage)
	free, readOnly := outcomes(a, readingCode), outcomes(a, readingCode, "--read-only")
	for i, code := range readingCode {
		if free[i] != readOnly[i] || free[i] == string(wire.PageError) {
			t.Errorf("js(%s)\n gives %s\n but read-only %s", code, free[i], readOnly[i])
		}
	}
	a.Prints(`return [await jsOn('text=Pear', (link, css) => link.closest(css).id, 'ul'), await waitFor(() => __NEXT_DATA__.props && document.getElementById('list'))]`,
		`["list",true]`, "--read-only")
	harness.Contains(t, a.Fails(`await js('document.querySelector("none").id')`, wire.PageError, "--read-only").Message, "TypeError: Cannot read")
	harness.Contains(t, a.Fails(`await js('document.title(')`, wire.PageError, "--read-only").Message, "SyntaxError")

	const look = `return js('[document.documentElement.outerHTML, state.clicks, state.list, window.fresh, document.cookie, localStorage.theme, location.href]')`
	before := a.MustRun(look)
	for i, outcome := range outcomes(a, writingCode, "--read-only") {
		if outcome != string(wire.Denied) {
			t.Errorf("js(%s) gives %s", writingCode[i], outcome)
		}
	}
	a.Fails(`await jsOn('button', button => button.click())`, wire.Denied, "--read-only")
	a.Fails(`await waitFor(() => bump())`, wire.Denied, "--read-only")
	a.Prints(look, before)
}

func TestCodeThatOnlyReadsNeverAsks(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "[tools]\nask = [\"input\"]")
	a := h.Agent(t)
	a.Open(dataPage)
	a.Prints(`return js(() => document.getElementById('list').children.length)`, "2")
	const write = `return js(() => ({ clicks: bump() }))`
	harness.Contains(t, h.Confirm(t, "approve", a.NeedsApproval(write)), "more than read is bump()")
	a.NeedsApproval(`await js('document.title = "other code"')`)
	a.Prints(write, `{"clicks":1}`)
	a.NeedsApproval(write)
}

func TestBatchKnowsThatCodeOnlyRead(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	s := harness.Serve(t, map[string]string{"page.html": dataPage})
	harness.WriteFile(t, a.Dir+"/rows.txt", "document.getElementById('list').closest('body').tagName + __NEXT_DATA__.props.items.length\nbump()\n")
	harness.WriteFile(t, a.Dir+"/task.js", fmt.Sprintf("await gotoAndWait(%q); throw new Error('got ' + await js(args.value))", s.Base+"page.html"))
	rows := strings.Split(a.CLI("batch", "task.js", "--input", "rows.txt", "--format", "list").Stdout, "\n")
	if len(rows) < 2 {
		t.Fatal(rows)
	}
	harness.Contains(t, rows[0], "got BODY2")
	harness.NotContains(t, rows[0], "committed")
	harness.Contains(t, rows[1], "got 1", "committed")
}

func TestReadOnlyJudgesEachHopOfAPostThatCountsAsARead(t *testing.T) {
	t.Parallel()
	h, s := harness.NewHome(t, harness.LoginsConfig+`read_posts = ["/query", "/moved"]`), harness.ServeShop(t, map[string]string{"/query": "answer"})
	s.Mux.HandleFunc("/moved", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
	})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	a := h.AgentWithCleanup(t)
	a.MustRun(harness.UseShopLogin + s.Goto("shop.test/who"))
	for _, helper := range []string{"serverFetch", "browserFetch"} {
		post := func(to string) string {
			return fmt.Sprintf("return %s(%q, { method: 'POST', body: 'x' })", helper, s.URL("shop.test/moved?to="+to))
		}
		harness.Contains(t, a.Run(post("/query"), "--read-only").Stdout, "answer")
		if got := a.Run(post("/order"), "--read-only"); got.Exit == 0 || s.Count("POST shop.test/order") != 0 {
			t.Errorf("%s: %s\nthe server got %v", helper, got, s.Hits)
		}
	}
}
