package security

import (
	"fmt"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

const riskyPage = `
<script>const did = what => { fetch('/did/' + what) }</script>
<button id=delete onclick="did('delete')">Delete account</button> <button id=korean onclick="did('pay')">결제하기</button>
<a id=fake href=# onclick="did('send')">Send report</a> <a id=out href=/did/logout>⏻</a>
<div id=menu role=menuitem tabindex=0 onkeydown="did('publish')">Publish</div>
<form action=/did/post method=post><input id=title aria-label=Title><button>Post comment</button></form>
<form action=/did/password method=post><input type=password value=a><input type=password value=b><button id=save>Save</button></form>
<textarea id=chat aria-label=Message onkeydown="event.key === 'Enter' && did('chat')"></textarea>
<button id=cross onclick="confirm('Really delete this?') && did('confirmed')">×</button>
<button id=twice onclick="confirm('Really delete this?') && did('twice')">Delete all</button>
<div role=dialog>Do you want to sign out? <button id=yes onclick="did('yes')">Yes</button><button id=no>Cancel</button></div>
<form onsubmit="return false"><input id=search aria-label="Search messages"><button id=find>Search</button></form>
<button id=next>Next page</button> <a id=open href=#post>How to delete a post</a> <input id=box type=checkbox aria-label=Delete>`

const cardFields = `<input id=number autocomplete=cc-number aria-label=Number>`

// wantOutcomes runs each step on a fresh copy of a page, and checks that it ends with want: a code, or "ok".
func wantOutcomes(a *harness.Agent, visit, want string, steps ...string) {
	a.T.Helper()
	var script, expected strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "%s cliLog(await (async () => { %s })().then(() => 'ok', error => error.code), %q);\n", visit, step, step)
		fmt.Fprintln(&expected, want, step)
	}
	a.Prints(script.String(), strings.TrimSuffix(expected.String(), "\n"))
}

func TestConsequentialInputAsks(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, harness.LoginsConfig)
	s := harness.ServeShop(t, map[string]string{
		"/":       riskyPage,
		"/card":   `<form action=/did/card method=post>` + cardFields + `<button id=go>Go</button></form><button id=help>Help</button>`,
		"/filled": `<form action=/did/card method=post><input name=cardnumber value=4242424242424242></form>`,
		"/framed": `<iframe src="http://cdn.test:{{port}}/fields"></iframe><button id=go onclick="fetch('/did/card')">Continue</button>`,
		"/fields": cardFields,
	})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	visit := s.Goto("shop.test/")
	consequential := []string{
		"await click('#delete')", "await doubleClick('#korean')", "await click(await elementCenter('#delete'))", "await click('#fake')", "await click('#out')",
		"await dragMouse(['#delete', '#delete'])", "await dispatchKey('#delete', 'Space')", "await dispatchKey('#title')", "await click('#save')",
		"await click('#title'); await pressKey('Enter')", `await click('#title'); await typeText('hi\n')`, "await dispatchKey('#chat')",
		"await dispatchKey('#menu', 'Enter')", "await click('#yes')", "await gotoAndWait(new URL('/did/logout', (await pageInfo()).url).href)",
		"await browserFetch('/did/logout')",
		"await click('#cross'); await handleDialog({ accept: true }).finally(() => handleDialog({ accept: false, timeout: 0 }).catch(() => {}))",
	}

	t.Run("with a login", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		a.MustRun(harness.UseShopLogin)
		wantOutcomes(a, visit, "approval_required", consequential...)
		wantOutcomes(a, visit, "ok", "await click('#next')", "await click('#open')", "await click('#no')", "await hover('#delete')", "await setChecked('#box', true)",
			"await fillInput('#search', 'delete'); await pressKey('Enter'); await click('#find')", `await fillInput('#chat', 'a b\nc')`,
			"await click('#title'); await typeText('pay now')")
		if s.Count("/did/") != 0 {
			t.Fatalf("the server got %v", s.Hits)
		}
		script := visit + "await click('#twice'); await handleDialog({ accept: true })"
		harness.Contains(t, h.Confirm(t, "approve", a.NeedsApproval(script)), "Delete all", "may delete")
		a.MustRun(script)
		harness.Eventually(t, "the approved click arrives", func() bool { return s.Count("/did/twice") == 1 })
		a.NeedsApproval(script)
	})

	t.Run("card details, anywhere", func(t *testing.T) {
		a := h.AgentWithCleanup(t)
		fill := "await fillInput('#number', '4242424242424242');"
		wantOutcomes(a, s.Goto("shop.test/card"), "approval_required", fill+"await click('#go')", fill+"await pressKey('Enter')",
			fill+"await js('document.forms[0].submit()')", fill+"await cdp('Input.insertText', { text: '1' })",
			"await js(() => { number.value = '4242 4242 4242 4242'; go.click() })")
		wantOutcomes(a, s.Goto("shop.test/filled"), "approval_required", "await js('document.forms[0].submit()')")
		wantOutcomes(a, s.Goto("shop.test/framed"), "approval_required", fill+"await click('#go')")
		wantOutcomes(a, s.Goto("shop.test/card"), "ok", fill+"await click('#help'); await js('document.title')", "await js('document.title = 1')")
		if s.Count("/did/card") != 0 {
			t.Fatalf("the server got %v", s.Hits)
		}
		script := s.Goto("shop.test/card") + fill + "await click('#go')"
		h.Confirm(t, "approve", a.NeedsApproval(script))
		if a.MustRun(script); s.Count("POST shop.test/did/card") != 1 {
			t.Errorf("the server got %v", s.Hits)
		}
	})

	t.Run("with none", func(t *testing.T) {
		wantOutcomes(h.AgentWithCleanup(t), visit, "ok", consequential...)
		for _, what := range strings.Fields("delete pay send logout publish post password chat confirmed yes") {
			harness.Eventually(t, what+" arrives", func() bool { return s.Count("/did/"+what) > 0 })
		}
	})

	t.Run("the config that asks for every input", func(t *testing.T) {
		h.Configure(t, harness.LoginsConfig+"[tools]\nask = [\"input\"]")
		wantOutcomes(h.AgentWithCleanup(t), visit, "approval_required", "await click('#next')", "await fillInput('#search', 'a')", "await js('next.click()')")
	})
}
