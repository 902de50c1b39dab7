package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const stakesPage = `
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

// outcomes runs each step on a fresh copy of a page, and checks that it ends with want: a code, or "ok".
func (a *agent) outcomes(visit, want string, steps ...string) {
	a.t.Helper()
	var script, expected strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "%s cliLog(await (async () => { %s })().then(() => 'ok', error => error.code), %q);\n", visit, step, step)
		fmt.Fprintln(&expected, want, step)
	}
	a.prints(script.String(), strings.TrimSuffix(expected.String(), "\n"))
}

func TestConsequentialInputAsks(t *testing.T) {
	h := newHome(t, lendingConfig)
	s := serveShop(t, map[string]string{
		"/":       stakesPage,
		"/card":   `<form action=/did/card method=post>` + cardFields + `<button id=go>Go</button></form><button id=help>Help</button>`,
		"/filled": `<form action=/did/card method=post><input name=cardnumber value=4242424242424242></form>`,
		"/framed": `<iframe src="http://cdn.test:{{port}}/fields"></iframe><button id=go onclick="fetch('/did/card')">Continue</button>`,
		"/fields": cardFields,
	})
	h.storeLogin(t, s, "shop.test", shopSession)
	visit := s.visit("shop.test/")
	consequential := []string{
		"await click('#delete')", "await doubleClick('#korean')", "await click(await elementCenter('#delete'))", "await click('#fake')", "await click('#out')",
		"await dragMouse(['#delete', '#delete'])", "await dispatchKey('#delete', 'Space')", "await dispatchKey('#title')", "await click('#save')",
		"await click('#title'); await pressKey('Enter')", `await click('#title'); await typeText('hi\n')`, "await dispatchKey('#chat')",
		"await dispatchKey('#menu', 'Enter')", "await click('#yes')", "await gotoAndWait(new URL('/did/logout', (await pageInfo()).url).href)",
		"await browserFetch('/did/logout')",
		"await click('#cross'); await handleDialog({ accept: true }).finally(() => handleDialog({ accept: false, timeout: 0 }).catch(() => {}))",
	}

	t.Run("with a login", func(t *testing.T) {
		a := h.visitor(t)
		a.ok(borrow)
		a.outcomes(visit, "approval_required", consequential...)
		a.outcomes(visit, "ok", "await click('#next')", "await click('#open')", "await click('#no')", "await hover('#delete')", "await setChecked('#box', true)",
			"await fillInput('#search', 'delete'); await pressKey('Enter'); await click('#find')", `await fillInput('#chat', 'a b\nc')`,
			"await click('#title'); await typeText('pay now')")
		if s.got("/did/") != 0 {
			t.Fatalf("the server got %v", s.hits)
		}
		script := visit + "await click('#twice'); await handleDialog({ accept: true })"
		contains(t, h.agrees(t, "approve", a.asks(script)), "Delete all", "may delete")
		a.ok(script)
		eventually(t, "the approved click arrives", func() bool { return s.got("/did/twice") == 1 })
		a.asks(script)
	})

	t.Run("card details, anywhere", func(t *testing.T) {
		a := h.visitor(t)
		fill := "await fillInput('#number', '4242424242424242');"
		a.outcomes(s.visit("shop.test/card"), "approval_required", fill+"await click('#go')", fill+"await pressKey('Enter')",
			fill+"await js('document.forms[0].submit()')", fill+"await cdp('Input.insertText', { text: '1' })",
			"await js(() => { number.value = '4242 4242 4242 4242'; go.click() })")
		a.outcomes(s.visit("shop.test/filled"), "approval_required", "await js('document.forms[0].submit()')")
		a.outcomes(s.visit("shop.test/framed"), "approval_required", fill+"await click('#go')")
		a.outcomes(s.visit("shop.test/card"), "ok", fill+"await click('#help'); await js('document.title')", "await js('document.title = 1')")
		if s.got("/did/card") != 0 {
			t.Fatalf("the server got %v", s.hits)
		}
		script := s.visit("shop.test/card") + fill + "await click('#go')"
		h.agrees(t, "approve", a.asks(script))
		if a.ok(script); s.got("POST shop.test/did/card") != 1 {
			t.Errorf("the server got %v", s.hits)
		}
	})

	t.Run("with none", func(t *testing.T) {
		h.visitor(t).outcomes(visit, "ok", consequential...)
		for _, what := range strings.Fields("delete pay send logout publish post password chat confirmed yes") {
			eventually(t, what+" arrives", func() bool { return s.got("/did/"+what) > 0 })
		}
	})

	t.Run("the config that asks for every input", func(t *testing.T) {
		h.configure(t, lendingConfig+"[tools]\nask = [\"input\"]")
		h.visitor(t).outcomes(visit, "approval_required", "await click('#next')", "await fillInput('#search', 'a')", "await js('next.click()')")
	})
}
