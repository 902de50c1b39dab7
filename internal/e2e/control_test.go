package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

// listed returns the agent's space as `run spaces` has it, or a zero one.
func (a *agent) listed() wire.Space {
	a.t.Helper()
	var spaces []wire.Space
	if got := a.cli("spaces", "--json"); json.Unmarshal([]byte(got.stdout), &spaces) != nil {
		a.t.Fatal(got)
	}
	for _, space := range spaces {
		if space.Name == a.space {
			return space
		}
	}
	return wire.Space{}
}

func (a *agent) ownerIs(want string) {
	a.t.Helper()
	if got := a.listed().Ownership; got != want {
		a.t.Fatalf("the space's ownership is %q, want %q", got, want)
	}
}

func (a *agent) isTaken() {
	a.t.Helper()
	if got := a.home.withoutTerminal(a.t, "take", a.space); got.exit != 0 {
		a.t.Fatal(got)
	}
}

func TestNothingThatTheAgentDoesEndsAPersonsHold(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	s := a.open("<button>Go</button>")
	shot := a.ok("cliLog(await captureScreenshot())")
	a.prints("await js('document.title = 1'); return handOffTaskSpace()", `{"done":true}`)
	contains(t, a.listed().Caution, "could see what you type")

	for _, call := range []string{
		"snapshotText()", "click('button')", "js('1')", "cdp('Page.getFrameTree')", "listTabs()", "consoleLogs()", "wait(0)",
		fmt.Sprintf("fetch(%q)", s.base), fmt.Sprintf("readFile(%q)", shot), "requestHelp('Please')",
		"takeOverTaskSpace()", "claimTaskSpace(1)", "useOrCreateTaskSpace(1)", "handOffTaskSpace()",
		"completeTaskSpace(1, { keep: false })", "completeTaskSpace(1, { keep: true })",
	} {
		got := a.run("try { await " + call + " } catch { cliLog('caught') } finally { cliLog('went on') }")
		if got.exit != 4 || got.stdout != "" {
			t.Errorf("%s: %s", call, got)
		}
		contains(t, got.stderr, "user_in_control", "Stop and ask the user")
	}
	a.fails(fmt.Sprintf("await newTaskSpace(%q)", a.space), wire.BadArgument)
	a.fails("await waitForAgentControl({ timeout: 0.1 })", wire.Timeout)
	a.prints("return (await listTaskSpaces())[0].ownership", `"agentDelegatedToUser"`)
	a.fails(fmt.Sprintf("await useOrCreateTaskSpace('other'); await readFile(%q)", shot), wire.Denied)
	if tabs := a.listed().Tabs; tabs != nil {
		t.Errorf("`run spaces` shows where the person is: %v", tabs)
	}
	if got := a.cli("stop"); got.exit != 4 {
		t.Fatal(got)
	}
	if got := h.withoutTerminal(t, "resume", a.space); got.exit != 4 {
		t.Fatal(got)
	}
	a.ownerIs(wire.Delegated)

	waiting := a.begin("await waitForAgentControl(); return getText('button')")
	h.agrees(t, "resume", a.space, "--note", "all yours")
	got := waiting()
	contains(t, got.String(), "exit 0", `"Go"`, "all yours")
}

func TestTakingASpaceEndsPendingAndQueuedCalls(t *testing.T) {
	a := newHome(t, "").agent(t)
	s := a.open(`<button onclick="const r = new XMLHttpRequest(); r.open('GET', '/stall', false); r.send()">Stall</button>`)
	stalled, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	s.mux.HandleFunc("/stall", func(http.ResponseWriter, *http.Request) {
		close(stalled)
		<-release
	})
	clicking := a.begin("await Promise.allSettled([wait(90), click('button', { timeout: 80 })])", "--json")
	<-stalled
	started := s.counter("/started")
	queued := a.begin(fmt.Sprintf("fetch(%q); await listTabs()", s.base+"started"), "--json")
	eventually(t, "the second run began", func() bool { return started.Load() > 0 })
	a.isTaken()

	got := clicking()
	contains(t, got.String(), "exit 4", `"user_in_control"`)
	lacks(t, got.stdout, `"effect":"none"`)
	contains(t, queued().String(), "exit 4", `"user_in_control"`, `"effect":"none"`)
}

func TestAKeptSpaceIsThePersons(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	a.space = "default"
	a.open("<p>Result")
	got := a.run("await completeTaskSpace('default', { keep: true }); await writeFile('after.txt', 'x')")
	contains(t, got.String(), "exit 0", "browserctl panel", "browserctl resume 1")
	a.ownerIs(wire.UserOwned)
	contains(t, a.fails("await claimTaskSpace('default')", wire.UserInControl).Hint, "browserctl resume 1", "useOrCreateTaskSpace")
	a.prints("await useOrCreateTaskSpace('next'); return listTabs()", "[]")
	h.agrees(t, "resume", "1")
	a.prints("cliLog((await claimTaskSpace('default')).ownership, await getText('p'))", "agent Result")
}

func TestAHandedOffThrowawaySpaceStaysWithItsLimit(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	s := serve(t, map[string]string{"a.html": "a"})
	got := a.cli("--allow", "127.0.0.1", "-e", fmt.Sprintf("await openOrReuseTab(%q); await handOffTaskSpace(); cliLog((await listTaskSpaces())[0].name)", s.base+"a.html"))
	a.space = strings.TrimSpace(got.stdout)
	a.ownerIs(wire.Delegated)
	h.agrees(t, "resume", a.space)
	a.fails(fmt.Sprintf("await gotoAndWait(%q)", s.other+"a.html"), wire.Denied)
}

// puppet is a page that runs the code it is sent, and so stands for what a page does while a person uses it.
const puppet = `<script>(async () => { for (;;) {
	const source = await (await fetch('/next')).text()
	await fetch('/result?is=' + encodeURIComponent(await (async () => eval(source))().catch(() => 'failed')))
} })()</script>`

// puppeteer returns what runs code in the site's puppet page, and gives its result.
func (s *site) puppeteer() func(code string) string {
	codes, results := make(chan string), make(chan string, 1)
	s.mux.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case code := <-codes:
			fmt.Fprint(w, code)
		case <-r.Context().Done():
		}
	})
	s.mux.HandleFunc("/result", func(_ http.ResponseWriter, r *http.Request) { results <- r.URL.Query().Get("is") })
	return func(code string) string {
		codes <- code
		return <-results
	}
}

func TestLimitsYieldOnlyToAPersonWhoIsThere(t *testing.T) {
	h := newHome(t, `[network]
hosts = { "sso.test" = "127.0.0.1", "denied.test" = "127.0.0.1" }
ask = ["sso.test"]
deny = ["denied.test"]`)
	a := h.agent(t)
	s := serve(t, map[string]string{"page.html": puppet})
	inPage := s.puppeteer()
	posts, sso, denied := s.counter("POST /post"), s.counter("/sso"), s.counter("/denied")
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
	a.ok(fmt.Sprintf("await openOrReuseTab(%q); await handOffTaskSpace()", s.base+"page.html"), "--read-only")
	inPage("for (const type of ['pointerdown', 'keydown']) dispatchEvent(new Event(type))")
	try("handed off to nobody", [3]int32{0, 0, 0})
	a.isTaken()
	try("with a person", [3]int32{1, 1, 0})
	h.agrees(t, "resume", a.space)
	try("given back", [3]int32{1, 1, 0})
}

func TestWhatAPersonDidIsNotLoggedAndTheirSignInBinds(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	s := serve(t, map[string]string{"page.html": "<script>console.log('before')</script>" + puppet, "echo": "hunter2"})
	inPage := s.puppeteer()
	a.ok(fmt.Sprintf("await openOrReuseTab(%q)", s.base+"page.html"))
	a.isTaken()
	h.agrees(t, "resume", a.space)
	if logins := a.listed().Logins; logins != nil {
		t.Errorf("a look counts as a sign-in: %v", logins)
	}

	a.isTaken()
	inPage("console.log('hunter2'); document.cookie = 'session=1'; fetch('/echo?hunter2', { method: 'POST', body: 'hunter2' }).then((r) => r.text())")
	inPage("void open('/echo?hunter2')")
	h.agrees(t, "resume", a.space)
	got := a.run("await cdp('Runtime.enable'); await cdp('Log.enable'); cliLog(await consoleLogs(), await networkLog(), await drainEvents())")
	contains(t, got.String(), "exit 0", "before")
	lacks(t, got.String(), "hunter2")
	if logins := a.listed().Logins; len(logins) != 1 || logins[0].Site != "127.0.0.1" {
		t.Errorf("the space's logins are %v", logins)
	}
	a.asks(fmt.Sprintf("await gotoAndWait(%q)", s.other+"echo"))
}

func TestRequestHelpOutcomes(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	s := serve(t, map[string]string{"page.html": "<input id=code><input type=password><p>Waiting</p>" + puppet})
	inPage := s.puppeteer()
	a.ok(fmt.Sprintf("await openOrReuseTab(%q)", s.base+"page.html"))
	ask := func(options string) func() result {
		t.Helper()
		wait := a.begin("cliLog(await requestHelp('Type the code', " + options + ")); await listTabs()")
		eventually(t, "help was asked for", func() bool { help := a.listed().Help; return help != nil && help.Prompt == "Type the code" })
		return wait
	}
	const outline = "getComputedStyle(code).outlineStyle"

	wait := ask("{ targets: ['#code'] }")
	contains(t, inPage(outline), "solid")
	h.agrees(t, "resume", a.space, "--note", "typed it")
	contains(t, wait().String(), "exit 0", `{"outcome":"continued","note":"typed it"}`)
	contains(t, inPage(outline), "none")

	wait = ask("{}")
	h.agrees(t, "resume", a.space, "--cancel")
	contains(t, wait().String(), "exit 0", `"cancelled"`)

	for i, until := range []string{"'#done%d'", "{ text: 'Done %d' }", "{ url: '#%d' }", "() => location.hash === '#%d'", `"location.hash === '#%d'"`} {
		wait = ask("{ until: " + fmt.Sprintf(until, i) + " }")
		inPage(fmt.Sprintf("Object.assign(document.querySelector('p'), { id: 'done%d', textContent: 'Done %[1]d' }); location.hash = '%[1]d'", i))
		contains(t, wait().String(), "exit 0", `"completed"`)
	}

	inPage("document.querySelector('[type=password]').value = 'half typed'")
	wait = ask("{ until: { gone: '#code' }, timeout: 4 }")
	inPage("code.remove()")
	contains(t, wait().String(), "exit 0", `"timed_out"`)

	wait = ask("{ timeout: 4 }")
	a.isTaken()
	contains(t, wait().String(), "exit 4", `"timed_out"`, "user_in_control")
	h.agrees(t, "resume", a.space)

	contains(t, a.run("return requestHelp('Hello', { timeout: 500 })", "--timeout", "4").String(), "exit 0", `"timed_out"`, "--timeout raises")
	a.fails("await requestHelp('Hello', { until: () => (document.title = 'changed') })", wire.Denied)
	a.fails("await requestHelp('Hello', { until: { url: (url) => cliLog(url) } })", wire.BadArgument)
	a.fails("await requestHelp(' ')", wire.BadArgument)

	h.configure(t, "[person]\nhelp = false")
	a.prints("return requestHelp('Anyone?')", `{"outcome":"disabled","note":""}`)
	a.ownerIs(wire.AgentOwned)
}
