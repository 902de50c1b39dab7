package operator

import (
	"fmt"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestPanelAsks(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, harness.ShopHosts+"[tools]\nask = [\"js\"]")
	a := h.Agent(t)
	a.Space = "<img src=x>"
	s := a.Open(`<title>&lt;script>x&lt;/script></title><body style="background: #00f">
		<form onsubmit="event.preventDefault(); document.title = 'Paid'"><input autocomplete=cc-number value=4242424242424242>
		<button id=pay aria-label="Pay &#x202e;&lt;img src=x> 10"
		style="position: absolute; left: 540px; top: 500px; width: 200px; height: 80px; border: 0; background: #0f0"></button></form>`)
	const pay = "await click('#pay')"
	a.NeedsApproval(pay)
	v := openPanel(t, h.PanelLink(t))
	stillOpen := func(count int) {
		t.Helper()
		// The panel's commands are handled in order, so an approval would have come before these.
		v.run(take + giveBack)
		if open := a.PendingApprovals(); len(open) != count {
			t.Fatalf("want %d open approval requests, got %+v", count, open)
		}
	}

	// What, where and the target are shown, as text.
	card := v.run("await until(colourOf('.ask canvas', 300, 215) + ' === `0f0`'); return getText('.ask')")
	harness.Contains(t, card, "card", strings.TrimSuffix(s.Base, "/"), "Pay <img src=x> 10")
	harness.NotContains(t, card, "\u202e")
	v.run("await click('.picture'); await until(colourOf('#enlarged canvas', 640, 494) + ' === `ff0`'); await pressKey('Escape')")
	v.run("await sees('<script>x</script>')")
	v.Prints("return js(`document.querySelectorAll('#app img, #app script').length`)", "0")

	// A press that lands as the list moves approves nothing, nor does one that began then.
	const press = `const press = (type, [x, y], clickCount = 1) => cdp('Input.dispatchMouseEvent', { type, x, y, button: 'left', clickCount });
		const { x, y } = await elementCenter('.ask:first-child .approve');`
	v.run(`await armed(); await js(() => new MutationObserver((_, observer) => {
		observer.disconnect(); document.querySelector('.approve').click() }).observe(asks, { childList: true }))`)
	a.NeedsApproval("await js('1')")
	v.run("await until('asks.children.length === 2')")
	stillOpen(2)
	v.run(press + `await js(() => addEventListener('pointerdown', () => dispatchEvent(new Event('focus')), { capture: true, once: true }))
		await press('mousePressed', [x, y]); await armed(); await press('mouseReleased', [x, y])`)
	stillOpen(2)

	// Nor does the second half of a double click, or a key that repeats.
	v.run(press + `await armed(); await press('mousePressed', [x, y], 2); await press('mouseReleased', [x, y], 2)
		await tabTo('Approve')
		await cdp('Input.dispatchKeyEvent', { type: 'keyDown', key: 'Enter', text: '\r', windowsVirtualKeyCode: 13, autoRepeat: true })`)
	stillOpen(2)

	// A second Enter doesn't reach the next approval request.
	v.run(`await click('#asks-title'); await armed(); await tabTo('Approve'); await pressKey('Enter')
		await until('asks.children.length === 1'); await armed(); await pressKey('Enter')`)
	stillOpen(1)
	a.Prints(pay+"; return (await pageInfo()).title", `"Paid"`)

	v.run("await steadyClick('.deny'); await sees('Nothing needs your approval')")
	a.Fails("await js('1')", wire.Denied)

	a.NeedsApproval(pay)
	v.run("await click('.lasting input'); await armed(); await click('.approve'); await sees('Nothing needs your approval')")
	a.MustRun(pay + ";" + pay)
	v.run("await sees('Withdraw'); await steadyClick('#grants button'); await until('standing.hidden')")

	// The picture shows the page of the request, although the script leaves it at once.
	a.MustRun(pay + ".catch(() => {}); await gotoAndWait('about:blank')")
	v.run("await until(colourOf('.ask canvas', 300, 215) + ' === `0f0`'); await steadyClick('.deny'); await sees('Nothing needs your approval')")

	// A comment ends with its line, and long code is shown to its end.
	a.NeedsApproval(`await js('// only a comment\n  document.title = "<i>"\n' + 'void 0;\n'.repeat(200) + 'last()')`)
	lines := v.run("await sees('last()'); return js(() => [...document.querySelectorAll('.code li')].map(line => line.innerText).join('|'))")
	harness.Contains(t, lines, `// only a comment|  document.title = \"<i>\"|void 0;|`)

	trail := v.run(`await click('#show-trail'); await sees('approved for the space'); await fillInput('#trail-filter', 'you denied'); return getText('#trail')`)
	harness.Contains(t, trail, "denied")
	harness.NotContains(t, trail, "approved")
	v.Prints("return (await consoleLogs()).filter(entry => entry.level === 'error')", "[]")

	t.Run("a loan's limit, and a paused request", func(t *testing.T) { approveWrites(t, h, v) })

	h.Stop()
	v.run("await sees('The connection is lost')")
}

// approveWrites lends a login with every-write, and approves an ordinary form for the space.
func approveWrites(t *testing.T, h *harness.Home, v viewer) {
	v = viewer{new(*v.Agent)}
	v.T = t
	shop := harness.ServeShop(t, map[string]string{"/form": `<title>Notes &lt;b></title><body style="background: #00f">
		<form method=post action=/keep><textarea name=text>one&#10;&lt;img src=x></textarea><input type=hidden name=folder value=inbox><button>Keep</button></form>`})
	h.StoreLogin(t, shop, "shop.test", harness.ShopSession)
	a := h.AgentWithCleanup(t)
	a.NeedsApproval(harness.UseShopLogin)
	v.run(`await sees('shop.test for '); await click('.choices [value=every-write]')
		await steadyClick('.ask:last-child .approve'); await until('!document.querySelector(".choices input")')`)

	keep := shop.Goto("shop.test/form") + "await click('button')"
	a.NeedsApproval(harness.UseShopLogin + keep)
	card := v.run("await until(colourOf('.ask:last-child canvas', 300, 250) + ' === `00f`'); cliLog(await js('asks.lastChild.innerText'))")
	harness.Contains(t, card, "Notes <b>", "Keep", "POST "+shop.URL("shop.test/keep"), "one\n<img src=x>", "inbox", "Allow every POST")
	if shop.Count("POST") != 0 {
		t.Fatal("the form was sent before its approval")
	}
	v.run("await click('.ask:last-child .lasting input'); await steadyClick('.ask:last-child .approve'); await until('grants.innerText.includes(`/keep`)')")
	harness.Eventually(t, "the form is sent", func() bool { return shop.Count("POST") == 1 })
	a.MustRun(keep)
	v.run("await steadyClick('#grants li:last-child button'); await until('standing.hidden')")
	a.NeedsApproval(keep)
	if posts := shop.Count("POST"); posts != 2 {
		t.Errorf("the form was sent %d times", posts)
	}
}

func TestTheControlTabsButtonsKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Prints(fmt.Sprintf(`await gotoAndWait('about:blank'); await js('globalThis.report = () => {};' + %q)
		const show = (ownership, prompt) => js((view) => {
			render(view);
			return [take, giveBack].map(({ offsetLeft, offsetTop }) => [offsetLeft, offsetTop]).join();
		}, { name: 'a', ownership, prompt, caution: '' });
		const places = [await show('agent', ''), await show('agentDelegatedToUser', 'Sign in. '.repeat(30))];
		cliLog(await waitFor('take.disabled && !giveBack.disabled'));
		cliLog(await js(() => (render({ name: 'a', ownership: 'agentDelegatedToUser', prompt: 'Another' }), giveBack.disabled)));
		cliLog(new Set([...places, await show('user', '')]).size)`, harness.ReadFile(t, "../../../sandbox/page/controltab.js")), "true\ntrue\n1")
}
