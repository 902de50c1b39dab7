package operator

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestNothingThatTheAgentDoesEndsAPersonsHold(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	s := a.Open("<button>Go</button>")
	shot := a.MustRun("cliLog(await captureScreenshot())")
	a.Prints("await js('document.title = 1'); return handOffTaskSpace()", `{"done":true}`)
	harness.Contains(t, a.SpaceInfo().Caution, "could see what you type")

	for _, call := range []string{
		"snapshotText()", "click('button')", "js('1')", "cdp('Page.getFrameTree')", "listTabs()", "consoleLogs()", "wait(0)",
		fmt.Sprintf("fetch(%q)", s.Base), fmt.Sprintf("readFile(%q)", shot), "requestHelp('Please')",
		"takeOverTaskSpace()", "claimTaskSpace(1)", "useOrCreateTaskSpace(1)", "handOffTaskSpace()",
		"completeTaskSpace(1, { keep: false })", "completeTaskSpace(1, { keep: true })",
	} {
		got := a.Run("try { await " + call + " } catch { cliLog('caught') } finally { cliLog('went on') }")
		if got.Exit != 4 || got.Stdout != "" {
			t.Errorf("%s: %s", call, got)
		}
		harness.Contains(t, got.Stderr, "user_in_control", "Stop and ask the user")
	}
	a.Fails(fmt.Sprintf("await newTaskSpace(%q)", a.Space), wire.BadArgument)
	a.Fails("await waitForAgentControl({ timeout: 0.1 })", wire.Timeout)
	a.Prints("return (await listTaskSpaces())[0].ownership", `"agentDelegatedToUser"`)
	a.Fails(fmt.Sprintf("await useOrCreateTaskSpace('other'); await readFile(%q)", shot), wire.Denied)
	if tabs := a.SpaceInfo().Tabs; tabs != nil {
		t.Errorf("`run spaces` shows where the user is: %v", tabs)
	}
	if got := a.CLI("stop"); got.Exit != 4 {
		t.Fatal(got)
	}
	if got := h.BrowserctlWithoutTerminal(t, "resume", a.Space); got.Exit != 4 {
		t.Fatal(got)
	}
	a.WantOwner(wire.Delegated)

	waiting := a.Start("await waitForAgentControl(); return getText('button')")
	h.Confirm(t, "resume", a.Space, "--note", "all yours")
	got := waiting()
	harness.Contains(t, got.String(), "exit 0", `"Go"`, "all yours")
}

func TestTakingASpaceEndsPendingAndQueuedCalls(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	s := a.Open(`<button onclick="const r = new XMLHttpRequest(); r.open('GET', '/stall', false); r.send()">Stall</button>`)
	stalled, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	s.Mux.HandleFunc("/stall", func(http.ResponseWriter, *http.Request) {
		close(stalled)
		<-release
	})
	clicking := a.Start("await Promise.allSettled([wait(90), click('button', { timeout: 80 })])", "--json")
	<-stalled
	started := s.Counter("/started")
	queued := a.Start(fmt.Sprintf("fetch(%q); await listTabs()", s.Base+"started"), "--json")
	harness.Eventually(t, "the second run began", func() bool { return started.Load() > 0 })
	a.TakeOver()

	got := clicking()
	harness.Contains(t, got.String(), "exit 4", `"user_in_control"`)
	harness.NotContains(t, got.Stdout, `"effect":"none"`)
	harness.Contains(t, queued().String(), "exit 4", `"user_in_control"`, `"effect":"none"`)
}

func TestAKeptSpaceIsThePersons(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	a.Space = "default"
	a.Open("<p>Result")
	got := a.Run("await completeTaskSpace('default', { keep: true }); await writeFile('after.txt', 'x')")
	harness.Contains(t, got.String(), "exit 0", "browserctl panel", "browserctl resume 1")
	a.WantOwner(wire.UserOwned)
	harness.Contains(t, a.Fails("await claimTaskSpace('default')", wire.UserInControl).Hint, "browserctl resume 1", "useOrCreateTaskSpace")
	a.Prints("await useOrCreateTaskSpace('next'); return listTabs()", "[]")
	h.Confirm(t, "resume", "1")
	a.Prints("cliLog((await claimTaskSpace('default')).ownership, await getText('p'))", "agent Result")
}

func TestAHandedOffThrowawaySpaceStaysWithItsLimit(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	s := harness.Serve(t, map[string]string{"a.html": "a"})
	got := a.CLI("--allow", "127.0.0.1", "-e", fmt.Sprintf("await openOrReuseTab(%q); await handOffTaskSpace(); cliLog((await listTaskSpaces())[0].name)", s.Base+"a.html"))
	a.Space = strings.TrimSpace(got.Stdout)
	a.WantOwner(wire.Delegated)
	h.Confirm(t, "resume", a.Space)
	a.Fails(fmt.Sprintf("await gotoAndWait(%q)", s.Other+"a.html"), wire.Denied)
}

// evalPage runs the code that its server sends. It stands for what a page does while the user is in control.
const evalPage = `<script>(async () => { for (;;) {
	const source = await (await fetch('/next')).text()
	await fetch('/result?is=' + encodeURIComponent(await (async () => eval(source))().catch(() => 'failed')))
} })()</script>`

// remoteEval returns a function that runs code in the site's evalPage, and returns the result.
func remoteEval(s *harness.Site) func(code string) string {
	codes, results := make(chan string), make(chan string, 1)
	s.Mux.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case code := <-codes:
			fmt.Fprint(w, code)
		case <-r.Context().Done():
		}
	})
	s.Mux.HandleFunc("/result", func(_ http.ResponseWriter, r *http.Request) { results <- r.URL.Query().Get("is") })
	return func(code string) string {
		codes <- code
		return <-results
	}
}

func TestLimitsYieldOnlyToAPersonWhoIsThere(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, `[network]
hosts = { "sso.test" = "127.0.0.1", "denied.test" = "127.0.0.1" }
ask = ["sso.test"]
deny = ["denied.test"]`)
	a := h.Agent(t)
	s := harness.Serve(t, map[string]string{"page.html": evalPage})
	inPage := remoteEval(s)
	posts, sso, denied := s.Counter("POST /post"), s.Counter("/sso"), s.Counter("/denied")
	try := func(when string, want [3]int32) {
		t.Helper()
		for _, request := range []string{
			"'/post', { method: 'POST' }",
			"`http://sso.test:${location.port}/sso`, { mode: 'no-cors' }", "`http://denied.test:${location.port}/denied`, { mode: 'no-cors' }",
		} {
			inPage("fetch(" + request + ")")
		}
		if got := [3]int32{posts.Load(), sso.Load(), denied.Load()}; got != want {
			t.Errorf("%s, the POST, the asked host and the denied one have been reached %v times, want %v", when, got, want)
		}
	}
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q); await handOffTaskSpace()", s.Base+"page.html"), "--read-only")
	inPage("for (const type of ['pointerdown', 'keydown']) dispatchEvent(new Event(type))")
	try("handed off to nobody", [3]int32{0, 0, 0})
	a.TakeOver()
	try("with the user there", [3]int32{1, 1, 0})
	h.Confirm(t, "resume", a.Space)
	try("given back", [3]int32{1, 1, 0})
}

func TestWhatAPersonDidIsNotLoggedAndTheirSignInBinds(t *testing.T) {
	t.Parallel()
	h := harness.SharedHome()
	a := h.Agent(t)
	s := harness.Serve(t, map[string]string{"page.html": "<script>console.log('before')</script>" + evalPage, "echo": "hunter2"})
	inPage := remoteEval(s)
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q)", s.Base+"page.html"))
	a.TakeOver()
	h.Confirm(t, "resume", a.Space)
	if logins := a.SpaceInfo().Logins; logins != nil {
		t.Errorf("a look counts as a sign-in: %v", logins)
	}

	a.TakeOver()
	inPage("console.log('hunter2'); document.cookie = 'session=1'; fetch('/echo?hunter2', { method: 'POST', body: 'hunter2' }).then((r) => r.text())")
	inPage("void open('/echo?hunter2')")
	h.Confirm(t, "resume", a.Space)
	got := a.Run("await cdp('Runtime.enable'); await cdp('Log.enable'); cliLog(await consoleLogs(), await networkLog(), await drainEvents())")
	harness.Contains(t, got.String(), "exit 0", "before")
	harness.NotContains(t, got.String(), "hunter2")
	if logins := a.SpaceInfo().Logins; len(logins) != 1 || logins[0].Site != "127.0.0.1" {
		t.Errorf("the space's logins are %v", logins)
	}
	a.NeedsApproval(fmt.Sprintf("await gotoAndWait(%q)", s.Other+"echo"))
}

func TestRequestHelpOutcomes(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	s := harness.Serve(t, map[string]string{"page.html": "<input id=code><input type=password><p>Waiting</p>" + evalPage})
	inPage := remoteEval(s)
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q)", s.Base+"page.html"))
	ask := func(options string) func() harness.Result {
		t.Helper()
		wait := a.Start("cliLog(await requestHelp('Type the code', " + options + ")); await listTabs()")
		harness.Eventually(t, "help was asked for", func() bool { help := a.SpaceInfo().Help; return help != nil && help.Prompt == "Type the code" })
		return wait
	}
	const outline = "getComputedStyle(code).outlineStyle"

	wait := ask("{ targets: ['#code'] }")
	harness.Contains(t, inPage(outline), "solid")
	h.Confirm(t, "resume", a.Space, "--note", "typed it")
	harness.Contains(t, wait().String(), "exit 0", `{"outcome":"continued","note":"typed it"}`)
	harness.Contains(t, inPage(outline), "none")

	wait = ask("{}")
	h.Confirm(t, "resume", a.Space, "--cancel")
	harness.Contains(t, wait().String(), "exit 0", `"cancelled"`)

	for i, until := range []string{"'#done%d'", "{ text: 'Done %d' }", "{ url: '#%d' }", "() => location.hash === '#%d'", `"location.hash === '#%d'"`} {
		wait = ask("{ until: " + fmt.Sprintf(until, i) + " }")
		inPage(fmt.Sprintf("Object.assign(document.querySelector('p'), { id: 'done%d', textContent: 'Done %[1]d' }); location.hash = '%[1]d'", i))
		harness.Contains(t, wait().String(), "exit 0", `"completed"`)
	}

	inPage("document.querySelector('[type=password]').value = 'half typed'")
	wait = ask("{ until: { gone: '#code' }, timeout: 4 }")
	inPage("code.remove()")
	harness.Contains(t, wait().String(), "exit 0", `"timed_out"`)

	wait = ask("{ timeout: 4 }")
	a.TakeOver()
	harness.Contains(t, wait().String(), "exit 4", `"timed_out"`, "user_in_control")
	h.Confirm(t, "resume", a.Space)

	harness.Contains(t, a.Run("return requestHelp('Hello', { timeout: 500 })", "--timeout", "4").String(), "exit 0", `"timed_out"`, "raise that with --timeout")
	a.Fails("await requestHelp('Hello', { until: () => (document.title = 'changed') })", wire.Denied)
	a.Fails("await requestHelp('Hello', { until: { url: (url) => cliLog(url) } })", wire.BadArgument)
	a.Fails("await requestHelp(' ')", wire.BadArgument)

	h.Configure(t, "[person]\nhelp = false")
	a.Prints("return requestHelp('Anyone?')", `{"outcome":"disabled","note":""}`)
	a.WantOwner(wire.AgentOwned)
}

func TestASiteKeepsItsOwnHostsAfterAPersonsSignIn(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, harness.ShopHosts)
	s := harness.ServeShop(t, map[string]string{
		"/enter": `<script>fetch('/typed').then(() => { document.cookie = 'session=1'; location = '/home?first' })</script>`,
		"/home":  `<script>for (const host of ['cdn', ...location.search === '?first' ? [] : ['other']]) document.write('<img src=//' + host + '.test:{{port}}/' + location.search + '>')</script>`,
	})
	typed := make(chan struct{})
	s.Mux.HandleFunc("/typed", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-typed:
		case <-r.Context().Done():
		}
	})
	a := h.Agent(t)
	a.MustRun(s.Goto("shop.test/enter") + fmt.Sprintf("await js(url => { setInterval(() => fetch(url, { mode: 'no-cors' }), 5) }, %q)", s.URL("other.test/planted")))
	a.TakeOver()
	close(typed)
	harness.Eventually(t, "the page after the sign-in loads its picture", func() bool { return s.Count("cdn.test/?first") > 0 })
	h.Confirm(t, "resume", a.Space)
	a.MustRun(s.Goto("shop.test/home?second"))
	if s.Count("cdn.test/?second") != 1 || s.Count("other.test/?second") != 0 {
		t.Errorf("the server got %v", s.Hits)
	}
}
