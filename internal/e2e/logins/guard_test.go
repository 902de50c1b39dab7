package logins

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gobwas/ws"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// No control here has a risky name, so only its request can cause an approval request.
var guardPages = map[string]string{
	"/": `<title>Team</title><script>const post = (to, more) => fetch('/w/' + to, { method: 'POST', body: 'action=delete', ...more }).then(reply => reply.text())</script>
		<form action=/w/form method=post><input type=hidden name=ticket value=hidden-words><input type=hidden name=csrf_token value=t0ken>
			<input id=role name=role value=editor><button id=form>Apply</button>
			<button id=popup formaction=/w/popup formtarget=_blank>Apply</button><button id=framed formaction=/w/framed formtarget=inner>Apply</button>
			<button id=repeat formaction=/again>Apply</button></form>
		<iframe name=inner src=/inner></iframe><iframe id=far src="http://sso.test:{{port}}/far"></iframe>
		<form action=/w/upload method=post enctype=multipart/form-data><input id=file type=file name=f><button id=upload>Apply</button></form>
		<form action=/w/order method=post><input id=quantity name=quantity value=1><button id=pay>Pay now</button></form>
		<button id=send onclick="confirm('Pay now?') && post('send')">Send</button>
		<a id=link href="/w/link?action=rotate&token=t0ken">Go</a>
		<button id=fetch onclick="post('fetch').then(() => document.title = 'done')">Go</button>
		<button id=xhr onclick="const x = new XMLHttpRequest; x.open('DELETE', '/w/xhr'); x.send()">Go</button>
		<button id=blob onclick="post('blob', { body: new Blob(['{&quot;op&quot;:&quot;remove&quot;}']) })">Go</button>
		<button id=beacon onclick="navigator.sendBeacon('/w/beacon', 'action=delete')">Go</button>
		<button id=keepalive onclick="post('keepalive', { keepalive: true })">Go</button>
		<button id=worker onclick="new Worker('/worker.js?worker')">Go</button>
		<button id=shared onclick="new SharedWorker('/worker.js?shared')">Go</button>
		<button id=service onclick="navigator.serviceWorker.register('/worker.js?service', { scope: '/none/' })">Go</button>
		<button id=unload onclick="onpagehide = () => { navigator.sendBeacon('/w/unload', 'action=delete'); post('unload', { keepalive: true }) }">Go</button>
		<button id=closing onclick="open('/closing')">Go</button>
		<button id=unframe onclick="far.remove()">Go</button>
		<button id=note onclick="post('note', { body: 'text=a' })">Go</button>
		<button id=beat onclick="post('beat', { body: 'action=heartbeat' })">Go</button>`,
	"/rows": `<script>const post = (to, body) => fetch('/w/' + to, { method: 'POST', body })</script>
		<div><p>Scratch <time id=age></time> <button id=a onclick="post('a')">Delete</button></p><p>Taxes <button id=b onclick="post('b')">Delete</button></p></div>
		<input id=outside value=1><form onsubmit="post('order', outside.value); return false"><p id=memo contenteditable>hello</p><button id=pay>Pay now</button></form>
		<form action=/w/bulk method=post><select name=action><option value=2>Delete permanently</select><input type=password name=auth value=hunter2><button id=apply>Apply</button></form>
		<script>age.append(Math.random())</script>`,
	"/far":     `<button id=inside onclick="navigator.sendBeacon('/w/inside', 'action=delete')">Go</button>`,
	"/closing": `<script>navigator.sendBeacon('/w/closing', 'action=delete'); fetch('/w/closing', { method: 'DELETE', keepalive: true }); close()</script>`,
	"/served": `<form action=/w/served method=post><input name=role value=a><button id=form>Apply</button></form>
		<script>navigator.serviceWorker.register('/forward.js'); navigator.serviceWorker.oncontrollerchange = () => document.body.append('controlled')</script>`,
	"/socket": `<button>Go</button><script>fetch('/w/load', { method: 'POST' }); const socket = new WebSocket('ws://' + location.host + '/ws')
		socket.onopen = () => document.body.append('opened'); socket.onclose = () => document.body.append('closed')</script>`,
}

// guardedSite records the writes that reach it.
type guardedSite struct {
	*harness.Shop
	mu     sync.Mutex
	writes []string
}

func serveGuarded(t *testing.T) *guardedSite {
	s := &guardedSite{Shop: harness.ServeShop(t, guardPages)}
	s.Mux.HandleFunc("/w/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.writes = append(s.writes, strings.TrimPrefix(r.URL.Path, "/w/")+" "+string(body))
		fmt.Fprint(w, "<p>saved")
	})
	s.Mux.Handle("/again", http.RedirectHandler("/w/repeat", http.StatusTemporaryRedirect))
	for path, code := range map[string]string{
		"/worker.js":  `const sent = fetch('/w/' + location.search.slice(1), { method: 'DELETE' }); self.oninstall = event => event.waitUntil(sent)`,
		"/forward.js": `onactivate = event => event.waitUntil(clients.claim()); onfetch = event => event.respondWith(fetch(event.request))`,
	} {
		s.Mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprint(w, code)
		})
	}
	s.Mux.HandleFunc("/ws", func(w http.ResponseWriter, r *http.Request) {
		if conn, _, _, err := ws.UpgradeHTTP(r, w); err == nil {
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	})
	return s
}

// take returns the writes since the last call.
func (s *guardedSite) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { s.writes = nil }()
	return strings.Join(s.writes, "\n")
}

// guardedAgent works on the guarded site, whose host is localhost so that it may have service workers.
type guardedAgent struct {
	*harness.Agent
	site  *guardedSite
	visit string
}

func (a guardedAgent) waiting() []wire.Ask {
	return slices.DeleteFunc(a.PendingApprovals(), func(ask wire.Ask) bool { return ask.Space != a.Space })
}

// pause runs a step whose request must be paused, perhaps only after the step has returned, and returns the approval request.
func (a guardedAgent) pause(step string) (id string) {
	a.T.Helper()
	a.Run(step)
	harness.Eventually(a.T, "an approval request for "+step, func() bool { return len(a.waiting()) > 0 })
	return a.waiting()[0].ID
}

// wantWrites checks the writes so far. A page is loaded first, so that a released request would have had time to arrive.
func (a guardedAgent) wantWrites(want string) {
	a.T.Helper()
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q); await reload()", a.site.URL("localhost/inner")))
	if got := a.site.take(); got != want {
		a.T.Errorf("the server got %q, want %q", got, want)
	}
}

const (
	guardConfig     = harness.ShopHosts + "[logins]\nallow = [\"localhost\"]\n[sites.localhost]\ncompanions = [\"sso.test\"]\n"
	borrowLocalhost = "await useLogin('localhost');"
)

func guardedHome(t *testing.T) (*harness.Home, *guardedSite) {
	h, s := harness.NewHome(t, guardConfig), serveGuarded(t)
	h.StoreLogin(t, s.Shop, "localhost", harness.ShopSession)
	return h, s
}

func TestTheGuardPausesRequests(t *testing.T) {
	t.Parallel()
	h, s := guardedHome(t)
	agent := func(t *testing.T) guardedAgent {
		a := guardedAgent{h.AgentWithCleanup(t), s, s.Goto("localhost/")}
		a.MustRun(borrowLocalhost + a.visit)
		return a
	}
	const form = "ticket=hidden-words&csrf_token=t0ken&role=editor"

	t.Run("by every route", func(t *testing.T) {
		a := agent(t)
		for _, route := range strings.Fields("form framed link fetch xhr blob beacon keepalive inside worker shared service popup") {
			id := a.pause(a.visit + "await click('#" + route + "')")
			if got := s.take(); got != "" {
				t.Fatalf("%s was sent without approval: %s", route, got)
			}
			h.Confirm(t, "approve", id)
			harness.Eventually(t, route+" arrives", func() bool { return strings.HasPrefix(s.take(), route+" ") })
			if count := s.Count("/w/" + route); count != 1 {
				t.Errorf("%s arrived %d times", route, count)
			}
		}
	})

	t.Run("in Playwright's dialect", func(t *testing.T) {
		a := agent(t)
		for _, script := range []string{
			"page.getByRole('button', { name: 'Pay now' }).click()",
			"page.locator('#pay').click({ force: true })",
			"page.locator('#quantity').press('Enter')",
			"page.locator('#pay').dispatchEvent('click')",
			"page.locator('#fetch').click()",
			"page.evaluate(() => post('fetch'))",
			"page.$$eval('button', buttons => buttons[0].click())",
			"page.route('**/w/*', route => route.continue())",
			"page.addInitScript(() => post('fetch'))",
			"page.goto('" + s.URL("other.test/") + "')",
		} {
			a.NeedsApproval(a.visit + "await " + script)
		}
		a.Prints(a.visit+"cliLog(await page.title(), await page.inputValue('#role'), await page.$$eval('iframe', all => all.length))", "Team editor 2")
		a.wantWrites("")
	})

	t.Run("approval sends that very request", func(t *testing.T) {
		a := agent(t)
		failure := a.Fails("await click('#form')", wire.ApprovalRequired)
		if failure.Effect != wire.Committed {
			t.Errorf("the effect is %q", failure.Effect)
		}
		harness.Contains(t, failure.Hint, "Don't repeat")
		for _, call := range []string{"fillInput('#role', 'owner')", "click('#form')", "snapshotText()", "js('1')", "waitForLoad()", "waitForElement('p')", "captureScreenshot()"} {
			if again := a.Fails("await "+call, wire.ApprovalRequired); again.Ask != failure.Ask || again.Effect != wire.None {
				t.Errorf("%s: %+v", call, again)
			}
		}
		seen := fmt.Sprint(failure, a.CLI("asks"), a.CLI("asks", "--json"), a.CLI("audit"))
		harness.NotContains(t, seen, "hidden-words", "t0ken", "editor")
		shown := h.Confirm(t, "approve", failure.Ask)
		harness.Contains(t, shown, "Team", `button "Apply"`, "POST "+s.URL("localhost/w/form"), "role = editor", "ticket = hidden-words", "csrf_token = •")
		a.Prints(fmt.Sprintf("cliLog(await waitForApproval(%q), await getText('p'))", failure.Ask), "true saved")
		a.wantWrites("form " + form)

		first := a.NeedsApproval(a.visit + "await click('#fetch')")
		if second := a.NeedsApproval("await click('#fetch')"); second != first {
			t.Errorf("the repeated request has its own approval request")
		}
		h.Confirm(t, "approve", first)
		a.MustRun(fmt.Sprintf("await waitForApproval(%q)", first))
		a.wantWrites("fetch action=delete")

		h.Confirm(t, "approve", a.NeedsApproval(a.visit+"await click('#repeat')"))
		h.Confirm(t, "approve", a.pause(""))
		a.MustRun("await waitForText('saved')")
		a.wantWrites("repeat " + form)

		harness.WriteFile(t, filepath.Join(a.Dir, "a.php"), "as seen")
		id := a.NeedsApproval(a.visit + "await uploadFile('#file', 'a.php'); await click('#upload')")
		harness.WriteFile(t, filepath.Join(a.Dir, "a.php"), "altered")
		harness.Contains(t, h.Confirm(t, "approve", id), "the file a.php")
		a.MustRun(fmt.Sprintf("await waitForApproval(%q)", id))
		harness.Contains(t, s.take(), "as seen")

		code := "await js(`// comment\npost('script')`)"
		harness.Contains(t, h.Confirm(t, "approve", a.NeedsApproval(a.visit+code)), "| post('script')")
		harness.Contains(t, a.Fails(code, wire.ApprovalRequired).Hint, "paused")
		a.wantWrites("")

		a.MustRun(s.Goto("localhost/served") + "await waitForText('controlled')")
		id = a.NeedsApproval("await click('#form')")
		a.NeedsApproval("await snapshotText()")
		h.Confirm(t, "approve", id)
		a.Prints(fmt.Sprintf("await waitForApproval(%q); cliLog(await getText('p'))", id), "saved")
		a.wantWrites("served role=a")
	})

	t.Run("one approval for a control, bound to its form", func(t *testing.T) {
		a := agent(t)
		failure := a.Fails("await click('#pay')", wire.ApprovalRequired)
		if failure.Effect != wire.None {
			t.Errorf("the effect is %q", failure.Effect)
		}
		harness.Contains(t, h.Confirm(t, "approve", failure.Ask), "quantity = 1")
		a.NeedsApproval("await fillInput('#quantity', '50'); await click('#pay')")
		a.MustRun(a.visit + "await click('#pay')")
		a.NeedsApproval(a.visit + "await click('#fetch')")
		h.Confirm(t, "approve", a.NeedsApproval(a.visit+"await click('#send')"))
		a.MustRun("await click('#send')")
		harness.Contains(t, a.Fails("await handleDialog({ accept: true })", wire.ApprovalRequired).Message, "may pay")
		a.MustRun("await handleDialog({ accept: false })")
		a.wantWrites("order quantity=1")
	})

	t.Run("an approval is bound to what the user saw", func(t *testing.T) {
		a, visit := agent(t), s.Goto("localhost/rows")
		harness.Contains(t, h.Confirm(t, "approve", a.NeedsApproval(visit+"await click('#a')")), "row      Scratch Delete")
		a.NeedsApproval("await click('#b')")
		a.NeedsApproval(s.Goto("localhost/rows?folder=2") + "await click('#a')")
		a.MustRun(visit + "await click('#a')")
		shown := h.Confirm(t, "approve", a.NeedsApproval("await click('#pay')"))
		harness.Contains(t, shown, "memo = hello")
		harness.NotContains(t, shown, "GET ")
		a.NeedsApproval("await fillInput('#outside', '50'); await click('#pay')")
		a.NeedsApproval(visit + "await fillInput('#memo', 'changed'); await click('#pay')")
		a.MustRun(visit + "await click('#pay')")
		a.wantWrites("a \norder 1")

		harness.Contains(t, h.Confirm(t, "approve", a.NeedsApproval(visit+"await click('#apply')")), "action = 2 (Delete permanently)", "auth = •")
		a.MustRun("await waitForText('saved')")
		h.Confirm(t, "approve", a.NeedsApproval(s.Goto("localhost/w/posts/7/delete?who=roberta")))
		harness.NotContains(t, a.CLI("audit", "--json").Stdout, "posts/7", "roberta")
		a.wantWrites("bulk action=2&auth=hunter2")
	})

	t.Run("every write", func(t *testing.T) {
		agent(t).MustRun("await click('#note')")
		if got := s.take(); got != "note text=a" {
			t.Errorf("under risky, the server got %q", got)
		}
		h.Configure(t, guardConfig+"confirm = \"every-write\"\nread_posts = [\"/w/xhr\", \"/w/fetch\"]")
		a := guardedAgent{h.Agent(t), s, s.Goto("localhost/")}
		a.Space = "strict"
		a.MustRun(borrowLocalhost + s.Goto("localhost/socket") + "await waitForText('opened'); await waitForNetworkIdle()")
		a.Prints("await click('button'); cliLog(await waitForText('closed'))", "true")
		harness.Contains(t, a.Fails(a.visit+"await click('#note')", wire.ApprovalRequired).Message, "every-write")
		a.MustRun(a.visit + "await click('#fetch')")
		id := a.NeedsApproval("await click('#beat')")
		h.Confirm(t, "approve", id, "--for-space")
		a.MustRun(fmt.Sprintf("await waitForApproval(%q); await click('#beat')", id))
		harness.Contains(t, h.Confirm(t, "grants"), id, "POST "+s.URL("localhost/w/beat")+" action=heartbeat")
		h.Confirm(t, "withdraw", id)
		a.NeedsApproval("await click('#beat')")
		a.wantWrites("load \nfetch action=delete\nbeat action=heartbeat\nbeat action=heartbeat")
	})

	t.Run("the user's choice for a loan", func(t *testing.T) {
		h.Configure(t, harness.ShopHosts)
		a := guardedAgent{h.AgentWithCleanup(t), s, s.Goto("localhost/")}
		a.Fails("await useLogin('other.test')", wire.NotFound)
		for choice, want := range map[string]wire.Code{"read-only": wire.Denied, "every-write": wire.ApprovalRequired} {
			harness.Contains(t, h.Confirm(t, "approve", a.NeedsApproval(borrowLocalhost), "--confirm", choice), "for 60 minutes, as "+choice)
			harness.Contains(t, a.Fails(borrowLocalhost+a.visit+"await click('#note')", want).Message, "chosen by the user")
			a.MustRun("await returnLogin('localhost')")
		}
		a.wantWrites("")
	})
}
