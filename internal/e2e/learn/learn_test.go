package learn

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// writePack writes the pack id into root/learnings. A tool's name is its file's, and it takes an optional url and n.
func writePack(t *testing.T, root, id, domain string, files map[string]string) {
	t.Helper()
	notes, tools := []string{}, map[string]map[string]any{"tools": {}, "browser-tools": {}}
	for file, content := range files {
		harness.WriteFile(t, filepath.Join(root, "learnings", id, file), content)
		if folder := filepath.Dir(file); folder == "notes" {
			notes = append(notes, file)
		} else {
			tools[folder][strings.TrimSuffix(filepath.Base(file), ".js")] = map[string]any{
				"description": "Does its job.", "path": file, "callable": map[string]string{"tools": "main"}[folder],
				"args": map[string]any{"url": map[string]any{"type": "string"}, "n": map[string]any{"type": "integer"}},
			}
		}
	}
	manifest, _ := json.Marshal(map[string]any{
		"id": id, "name": "Shop", "domains": []string{domain}, "notes": notes, "nodeTools": tools["tools"], "browserTools": tools["browser-tools"],
	})
	harness.WriteFile(t, filepath.Join(root, "learnings", id, "manifest.json"), string(manifest))
}

func nodeTool(body string) string { return "export async function main(ctx, args) {\n" + body + "\n}" }

func TestSiteTools(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	s := harness.Serve(t, map[string]string{"shop.html": `<!doctype html><h1>Shop</h1><button onclick="this.textContent='Bought'">Buy</button>`})
	writePack(t, a.Dir, "shop", "127.0.0.1", map[string]string{
		"notes/tips.md":         "Buy with one click.",
		"tools/title.js":        nodeTool(`await ctx.openOrReuseTab(args.url); ctx.cliLog('inside'); return { title: await ctx.getText('h1'), args }`),
		"tools/buy.js":          nodeTool("await ctx.click('button')\nawait ctx.click('#receipt', { timeout: 0.1 })"),
		"tools/again.js":        nodeTool(`return ctx.runSiteTool('shop', 'again')`),
		"tools/later.js":        nodeTool(`await ctx.page.goto(args.url)`),
		"tools/wander.js":       nodeTool(`return [(await ctx.useOrCreateTaskSpace('elsewhere')).name, await ctx.completeTaskSpace('TestSiteTools', { keep: false })]`),
		"browser-tools/read.js": "// Reads.\nasync function(args) { return document.querySelector('h1').textContent.repeat(args.n) };\n",
		"browser-tools/fail.js": "async function(args) {\n  await 0\n  throw new Error('sold out')\n}",
	})
	harness.WriteFile(t, filepath.Join(a.Dir, "learnings", "torn", "manifest.json"), "{\n\"id\": ")
	open := fmt.Sprintf("await openOrReuseTab('%sshop.html')\n", s.Base)

	first := a.Run(open + "await reload()")
	harness.Contains(t, first.Stderr, "127.0.0.1 has pack shop (1 note; tools again, buy", "unreviewed", "torn: manifest.json: line 2")
	if count := strings.Count(first.Stderr, "has pack"); count != 1 {
		t.Errorf("%d notices: %s", count, first)
	}
	harness.NotContains(t, a.Run(open+"await reload()").Stderr, "learnings")

	a.Prints(fmt.Sprintf("return runSiteTool('shop', 'title', { url: '%sshop.html', n: null })", s.Base),
		fmt.Sprintf("inside\n"+`{"title":"Shop","args":{"url":"%sshop.html"}}`, s.Base))
	a.Prints("return runSiteBrowserTool('127.0.0.1', 'read', { n: 2 })", `"ShopShop"`)
	a.Prints("return runSiteTool('shop', 'wander')", `["TestSiteTools",{"done":false}]`)
	a.Prints("const [{ id, domains, nodeTools }] = await siteSkills(); cliLog(id, domains, nodeTools.buy.path)", `shop ["127.0.0.1"] tools/buy.js`)
	a.Prints("return learnContext('example.com')", `{"exists":false,"siteId":null,"siteName":null,"domain":"example.com","knowledge":[],"tools":[]}`)

	failure := a.Fails("\n\nawait runSiteTool('shop', 'buy')", wire.NotFound)
	harness.Contains(t, failure.Message, "shop.buy (tools/buy.js:3): nothing matches #receipt")
	if failure.Line != 3 || failure.Effect != wire.Committed {
		t.Errorf("want the script's line and the tool's effect, got %+v", failure)
	}
	for _, bad := range []struct {
		call string
		code wire.Code
		want string
	}{
		{"runSiteBrowserTool('shop', 'fail')", wire.PageError, "shop.fail (browser-tools/fail.js:3): Error: sold out"},
		{"runSiteTool('shop', 'title', { ulr: 'x' })", wire.BadArgument, "Did you mean url?"},
		{"runSiteTool('shop', 'title', { n: 1.5 })", wire.BadArgument, "n must be of type integer"},
		{"runSiteTool('shop', 'read')", wire.BadArgument, "runSiteBrowserTool('shop', 'read'"},
		{"runSiteTool('shop', 'sell')", wire.NotFound, "Its tools: again, buy"},
		{"runSiteTool('torn', 'any')", wire.BadArgument, "pack torn is broken"},
		{"runSiteTool('wikipedia', 'article')", wire.BadArgument, "title is missing"},
		{"runSiteTool('shop', 'again')", wire.Limit, "nested more than 4 deep"},
		{"runSiteTool('shop', 'later')", wire.ScriptError, "ctx.openOrReuseTab(url)"},
	} {
		failure := a.Fails("await "+bad.call, bad.code)
		harness.Contains(t, failure.Message+failure.Hint, bad.want)
	}
	a.Fails("await runSiteTool('shop', 'buy')", wire.Denied, "--read-only")
	harness.Contains(t, a.MustRun("cliLog(help('shop.title'))"), "await runSiteTool('shop', 'title', { n?, url? })", "n: integer", "unreviewed")
}

func TestSiteToolKeepsToItsDomains(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	s := harness.Serve(t, map[string]string{
		"page.html": `<!doctype html><a id=link href="{{other}}far">link</a> <a id=popup target=_blank href="{{other}}far">popup</a>`,
		"cdn.html":  `<!doctype html><h1></h1><script src="{{other}}cdn.js"></script>`,
		"cdn.js":    `document.querySelector('h1').textContent = 'from the CDN'`,
	})
	hits, far := s.Counter("/far"), s.Other+"far"
	s.Mux.Handle("/hop", http.RedirectHandler(far, http.StatusFound))
	harness.WriteFile(t, filepath.Join(a.Dir, "local.html"), fmt.Sprintf(`<img src=%q>`, far))
	refused := map[string]string{
		"open":     `await ctx.openOrReuseTab(args.url)`,
		"goto":     `await ctx.gotoAndWait(args.url)`,
		"server":   `await ctx.serverFetch(args.url)`,
		"standard": `await fetch(args.url)`,
		"browser":  `await ctx.browserFetch(args.url)`,
		"raw":      `await ctx.cdp('Page.navigate', { url: args.url })`,
		"hop":      fmt.Sprintf(`await ctx.gotoAndWait('%shop')`, s.Base),
		"fetchHop": fmt.Sprintf(`await fetch('%shop')`, s.Base),
		"link":     `await ctx.click('#link')`,
		"popup":    `await ctx.click('#popup')`,
		"file":     `await ctx.openOrReuseTab('./local.html')`,
		"ahead":    `await ctx.cdp('Page.addScriptToEvaluateOnNewDocument', { source: '1' })`,
		"nested":   `await ctx.runSiteTool('far', 'get', args)`,
	}
	blocked := map[string]string{
		"browserHop": `await ctx.browserFetch('/hop').catch(() => {})`,
		"pageFetch":  `await ctx.js(url => { fetch(url) }, args.url)`,
		"image":      `await ctx.js(url => { new Image().src = url }, args.url)`,
		"frame":      `await ctx.js(url => { document.body.append(Object.assign(document.createElement('iframe'), { src: url })) }, args.url)`,
		"location":   `await ctx.js(url => { location.href = url }, args.url)`,
		"window":     `await ctx.js(url => { open(url) }, args.url)`,
		"socket":     `await ctx.js(url => new Promise(done => { new WebSocket(url.replace('http', 'ws')).onclose = () => done() }), args.url)`,
	}
	files := map[string]string{
		"browser-tools/beacon.js": `({ url }) => { navigator.sendBeacon(url) }`,
		"tools/heading.js":        nodeTool(`await ctx.js('window.touched = true'); await ctx.gotoAndWait(args.url); return ctx.getText('h1')`),
		"tools/peek.js":           nodeTool(`return ctx.getText('body')`),
	}
	for _, tools := range []map[string]string{refused, blocked} {
		for name, body := range tools {
			files["tools/"+name+".js"] = nodeTool(body)
		}
	}
	writePack(t, a.Dir, "shop", "127.0.0.1", files)
	writePack(t, a.Dir, "far", "localhost", map[string]string{"tools/get.js": nodeTool(`return ctx.serverFetch(args.url)`)})
	call := func(helper, tool string) string {
		return fmt.Sprintf("await gotoAndWait('%spage.html'); await %s('shop', %q, { url: %q })", s.Base, helper, tool, far)
	}
	none := func(name string) {
		t.Helper()
		if hits.Swap(0) != 0 {
			t.Errorf("%s reached the other site", name)
		}
	}
	for name := range refused {
		harness.Contains(t, a.Fails(call("runSiteTool", name), wire.Denied).Message, "the domains of pack shop")
		none(name)
	}
	for name := range blocked {
		harness.Contains(t, a.Run(call("runSiteTool", name)).Stderr, "blocked: localhost", "the domains of pack shop")
		none(name)
	}
	harness.Contains(t, a.Run(call("runSiteBrowserTool", "beacon")).Stderr, "blocked: localhost")
	none("beacon")

	a.Prints(fmt.Sprintf("return runSiteTool('shop', 'heading', { url: '%scdn.html' })", s.Base), `"from the CDN"`)
	// The limit applies only to the tool, not to calls beside it or after it.
	a.Prints(fmt.Sprintf(`
		const far = %q
		cliLog(await Promise.all([serverFetch(far), runSiteTool('shop', 'peek'), runSiteTool('far', 'get', { url: far }), serverFetch(far)]))
		cliLog(await js(url => fetch(url).then(r => r.text()), far))
		await openOrReuseTab(far)`, far), `["far","from the CDN","far","far"]`+"\nfar")
	for _, onOtherSite := range []string{"runSiteTool('shop', 'peek')", "runSiteBrowserTool('shop', 'beacon')", fmt.Sprintf("runSiteTool('shop', 'open', { url: %q })", far)} {
		harness.Contains(t, a.Fails("await "+onOtherSite, wire.Denied).Message, "the tab shows another site")
	}
}

func TestRememberAndReview(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	writePack(t, a.Dir, "shop", "shop.test", map[string]string{"notes/tips.md": "From the project.", "tools/get.js": nodeTool("await ctx.serverFetch('http://shop.test/')")})
	writePack(t, h.Dir, "mine", "mine.test", map[string]string{"notes/tips.md": "From the person."})
	notes := func(site string) string {
		return a.MustRun(fmt.Sprintf("for (const { content } of (await learnContext(%q)).knowledge) cliLog(content)", site))
	}
	review := func(answers ...string) harness.Result {
		return h.BrowserctlIn(t, a.Dir, []string{"review"}, answers...)
	}
	harness.Contains(t, a.CLI("help", "shop.get").Stdout, "await runSiteTool('shop', 'get'")
	if got := notes("mine.test"); got != "From the person." {
		t.Errorf("a person's own note came as %q", got)
	}

	a.Open(`<label>Password <input type=password></label>`)
	a.MustRun("await fillInput('label=Password', 'correct horse'); await remember('Search is at /find.'); await remember('Search is at /find.')")
	path := filepath.Join(h.Dir, "learnings", "127.0.0.1", "notes", "remembered.md")
	if got := harness.ReadFile(t, path); got != "# Notes on 127.0.0.1\n\n- Search is at /find.\n" {
		t.Errorf("the note is %q", got)
	}
	a.Fails("await remember('Sign in with correct horse.')", wire.Denied)
	a.Fails("await remember('Use ghp_' + 'aB3'.repeat(12))", wire.Denied)
	a.Fails("await remember('Click @12 to buy.')", wire.BadArgument)
	a.MustRun("await remember('By the agent.', { site: 'https://www.mine.test/x' })")
	harness.Contains(t, notes("127.0.0.1"), "unreviewed", "<<<untrusted", "Search is at /find.")
	harness.Contains(t, notes("shop.test"), "unreviewed", "From the project.")
	if got := notes("mine.test"); !strings.HasPrefix(got, "From the person.\n(unreviewed") {
		t.Errorf("only the agent's note should be fenced:\n%s", got)
	}

	if got := h.BrowserctlWithoutTerminal(t, "review"); got.Exit != 4 {
		t.Errorf("without a terminal: %s", got)
	}
	if got := review("no", "no", "no"); got.Exit != 4 {
		t.Errorf("declined: %s", got)
	}
	harness.Contains(t, notes("127.0.0.1"), "unreviewed")
	harness.Contains(t, review("yes", "yes", "yes").Stdout, "| - Search is at /find.", "| From the project.", "| export async function main", "reviewed shop")
	harness.WriteFile(t, path, "Edited by the person.\n")
	harness.NotContains(t, notes("127.0.0.1")+notes("shop.test")+notes("mine.test")+a.CLI("learn", "list").Stdout, "unreviewed", "<<<")

	a.MustRun("await remember('More.')")
	harness.Contains(t, notes("127.0.0.1"), "unreviewed", "Edited by the person.\n- More.")
	harness.WriteFile(t, filepath.Join(a.Dir, "learnings", "shop", "notes", "tips.md"), "Changed since.")
	harness.Contains(t, notes("shop.test"), "unreviewed")

	h.Configure(t, "[tools]\ndeny = [\"fetch\"]")
	harness.Contains(t, a.Fails("await runSiteTool('shop', 'get')", wire.Denied).Message, "shop.get", `tools.deny "fetch"`)
}

func TestLearnCheck(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	if got := a.CLI("learn", "check"); got.Exit != 0 || got.Stdout != "ok django-admin\nok wikipedia\n" {
		t.Errorf("the built-in packs: %s", got)
	}
	outside := filepath.Join(t.TempDir(), "private.md")
	harness.WriteFile(t, outside, "private words")
	writePack(t, a.Dir, "wikipedia", "wikipedia.org", map[string]string{"notes/a.md": "An impostor."})
	writePack(t, a.Dir, "linked", "wikipedia.org", map[string]string{"notes/a.md": ""})
	link := filepath.Join(a.Dir, "learnings", "linked", "notes", "a.md")
	if err := errors.Join(os.Remove(link), os.Symlink(outside, link)); err != nil {
		t.Fatal(err)
	}
	writePack(t, a.Dir, "faulty", "shop.test", map[string]string{
		"notes/a.md":           "Fine.\nThen click @7.",
		"tools/syntax.js":      nodeTool("if ("),
		"tools/private.js":     "function main() {}",
		"tools/later.js":       nodeTool("await ctx.page.goto('x')"),
		"browser-tools/two.js": "const a = 1; () => a",
	})
	got := a.CLI("learn", "check")
	harness.Contains(t, got.String(), "exit 2", "built-in/wikipedia has the same id", "notes/a.md: it is a symbolic link", "notes/a.md:2 contains a snapshot ref",
		"faulty.syntax (tools/syntax.js:3): SyntaxError", "doesn't export main", "tools/later.js:2 uses ctx.page", "faulty.two (browser-tools/two.js:1): SyntaxError")
	got = a.Run("return learnContext('en.wikipedia.org')")
	harness.Contains(t, got.String(), `"siteId":"wikipedia"`, "learnings: skipped", "same id")
	harness.NotContains(t, got.String(), "impostor", "private words")
}

func TestLearningsBesideALogin(t *testing.T) {
	t.Parallel()
	h, s := harness.NewHome(t, harness.LoginsConfig), harness.ServeShop(t, nil)
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	a := h.Agent(t)
	writePack(t, a.Dir, "shop", "shop.test", map[string]string{
		"tools/who.js":          nodeTool("await ctx.useLogin('shop.test'); await ctx.openOrReuseTab(args.url); return ctx.getText('p')"),
		"browser-tools/look.js": "() => document.querySelector('p').innerText",
		"browser-tools/edit.js": "() => { document.title = 'edited' }",
	})
	a.Prints(fmt.Sprintf("cliLog(await runSiteTool('shop', 'who', { url: %q }), await runSiteBrowserTool('shop', 'look'))", s.URL("shop.test/who")), "session+storage session+storage")
	a.NeedsApproval("await runSiteBrowserTool('shop', 'edit')")
	harness.Contains(t, a.Fails(fmt.Sprintf("await remember('Send %s.', { site: 'shop.test' })", harness.ShopSession), wire.Denied).Message, "a value of a login")
}
