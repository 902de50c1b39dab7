package operator

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// viewer stands for the user at the panel. It uses a different browser from the one that the panel shows.
type viewer struct{ *harness.Agent }

// viewerPrelude defines functions for a viewer's scripts. Points are in the coordinates of the page in the live view.
const viewerPrelude = `
const until = async (condition) => {
  if (!await waitFor(condition, { timeout: 30 })) throw new Error('never: ' + condition + '\n' + await js('document.body.innerText'));
};
const sees = (text) => until('document.body.innerText.includes(' + JSON.stringify(text) + ')');
const pointAt = (x, y, pageWidth) => js((x, y, pageWidth) => {
  const screen = document.getElementById('screen');
  screen.scrollIntoView({ block: 'nearest' });
  const box = screen.getBoundingClientRect(), scale = box.width / (pageWidth ?? screen.width);
  return [box.left + x * scale, box.top + y * scale];
}, x, y, pageWidth ?? null);
const colourOf = (canvas, x, y) => '(c => c?.checkVisibility() && [...c.getContext("2d").getImageData(' + [x, y] +
  ', 1, 1).data.slice(0, 3)].map(v => v > 127 ? "f" : "0").join(""))(document.querySelector("' + canvas + '"))';
const shows = (colour) => until(colourOf('#screen', 'c.width - 30', 'c.height / 2') + ' === "' + colour + '"');
const focused = () => js('document.activeElement.id || document.activeElement.innerText');
const tabTo = async (name, key = 'Tab') => {
  for (let presses = 0; await focused() !== name; presses++) {
    if (presses > 40) throw new Error(name + ' is out of reach of the keyboard');
    await pressKey(key);
  }
};
const armed = (selector = '.approve') => until('document.querySelector("' + selector + '")?.ariaDisabled === "false"');
const steadyClick = async (selector) => { await armed(selector); await click(selector) };
const go = async (address) => { await fillInput('#address', address); await pressKey('Enter') };
`

const (
	take     = "await steadyClick('#take'); await sees('You control it');"
	giveBack = "await steadyClick('#give-back'); await sees('Agent, ');"
)

func openPanel(t *testing.T, link string) viewer {
	t.Helper()
	v := viewer{harness.NewAgent(t)}
	v.run("await gotoAndWait(%q); await sees('Connected')", link)
	return v
}

func (v viewer) run(format string, args ...any) string {
	v.T.Helper()
	return v.MustRun(viewerPrelude + fmt.Sprintf(format, args...))
}

const codePrompt = `<title>Verify</title><body style="background: #00f">
<form onsubmit="event.preventDefault(); document.title = code.value === '491 Ab7' ? 'Signed in' : 'Wrong: ' + code.value">
<input id=code style="position: absolute; left: 600px; top: 300px; width: 100px; height: 20px"></form>`

const sixBoxes = `<script>
const boxes = Array.from({ length: 6 }, () => Object.assign(document.createElement('input'), { maxLength: 1, style: 'width: 30px; height: 40px' }));
onload = () => document.body.append(...boxes);
document.onpaste = (event) => {
  event.preventDefault();
  boxes.forEach((box, i) => { box.value = event.clipboardData.getData('text')[i] });
  parent.postMessage(boxes.map((box) => box.value).join('-'), '*');
}</script>`

const livePage = `<title>Start</title><body style="background: #00f; height: 4000px; margin: 0">
<style>body > * { position: fixed; left: 100px; width: 100px; height: 40px }</style>
<textarea id=field style="top: 0" oninput="document.title = 'Typed ' + value"></textarea>
<button style="top: 100px" onclick="document.title = 'Answer ' + prompt('Your <b>name</b>?', 'nobody')">ask</button>
<button style="top: 200px" onclick="window.open('popup.html')">open</button>
<input type=range style="top: 300px" value=0 onchange="document.title = 'Slid ' + value">
<select style="top: 400px" onchange="document.title = 'Chose ' + value"><option>Austria<option disabled>Belgium<optgroup label=Far><option>Chile</optgroup><option>Denmark</select>
<iframe style="top: 500px" src="{{other}}frame.html"></iframe>
<script>onmessage = ({ data }) => { document.title = 'Framed ' + data }
onscroll = () => { document.title = 'Scrolled ' + scrollY }</script>`

func TestPanelLiveView(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	link := h.PanelLink(t)
	s := harness.Serve(t, map[string]string{
		"boxes.html": `<body style="background: #00f; margin: 0"><iframe src="{{other}}six.html"></iframe>
			<script>onmessage = ({ data }) => { document.title = 'Boxes ' + data }</script>`,
		"six.html": sixBoxes, "code.html": codePrompt, "live.html": livePage,
		"frame.html": `<input style="height: 30px" oninput="parent.postMessage(value, '*')">`,
		"popup.html": `<title>Popup</title><body style="background: #0f0" onkeydown="window.close()">`,
	})
	// start gives the test the only space, so that the panel shows it.
	start := func(t *testing.T, page string) (*harness.Agent, viewer) {
		a := h.Agent(t)
		a.MustRun(fmt.Sprintf("await gotoAndWait(%q)", s.Base+page))
		v := openPanel(t, link)
		v.run("await shows('00f')")
		t.Cleanup(func() {
			v.run("await click('#end'); await click('text=End the space'); await sees('No agent is browsing')")
		})
		return a, v
	}

	t.Run("a person types the code that the agent lacks", func(t *testing.T) {
		a, v := start(t, "code.html")
		end := a.Start("cliLog(await requestHelp('Type the code from your phone', { targets: ['#code'], timeout: 90 }), (await pageInfo()).title)")
		v.run(`await sees('Type the code from your phone')
			await click(await pointAt(650, 310))
			for (const key of ['4', '9', '1', 'Space', 'Shift+A', 'b', '8', 'Backspace', '7', 'Enter']) await pressKey(key)
			await sees('Signed in')
			await fillInput('#help-note', 'it took two tries');` + giveBack)
		if got := end(); got.Exit != 0 || got.Stdout != `{"outcome":"continued","note":"it took two tries"} Signed in`+"\n" {
			t.Error(got)
		}
		harness.NotContains(t, a.CLI("audit", "--json").Stdout, "491 Ab7")

		end = a.Start("return (await requestHelp('Solve this', { timeout: 90 })).outcome")
		v.run("await sees('Solve this'); await steadyClick('#help-cancel')")
		harness.Contains(t, end().Stdout, "cancelled")
	})

	t.Run("it follows the agent, whose events hold no frame", func(t *testing.T) {
		a, v := start(t, "live.html")
		a.MustRun("await js(`document.body.style.background = '#f00'`); await click('#field')")
		v.run("await shows('f00'); await until('actions.innerText.includes(`click`)')")
		harness.NotContains(t, a.MustRun("return (await drainEvents()).map(event => event.method)"), "screencast")
		a.MustRun(fmt.Sprintf("await gotoAndWait('%spopup.html')", s.Other))
		v.run("await shows('0f0')")
		a.MustRun(fmt.Sprintf("await openOrReuseTab('%scode.html')", s.Base))
		v.run("await shows('00f'); await click('#tabs button:first-child'); await shows('0f0')")
		a.Prints("return js('document.title')", `"Verify"`)
		v.run("await reload(); await shows('00f');" + take + "await sees('could see what you type')")
	})

	t.Run("by keyboard alone", func(t *testing.T) {
		a, v := start(t, "live.html")
		v.run(`await tabTo('take'); await armed('#take'); await pressKey('Enter'); await sees('You control it')
			await tabTo('screen'); await pressKey('Enter'); await sees('Your keys go to the page')
			for (const key of ['Tab', 'x', 'y', 'Control+a', 'o', 'k']) await pressKey(key)
			await sees('Typed ok')`)
		a.Fails("await pageInfo()", wire.UserInControl)
		v.run("await pressKey('Shift+Escape'); await tabTo('give-back', 'Shift+Tab'); await armed('#give-back'); await pressKey('Space'); await sees('Agent, ')")
		a.Prints("return (await pageInfo()).title", `"Typed ok"`)
	})

	t.Run("an input method, a paste, another site's frame, a drag and the wheel", func(t *testing.T) {
		_, v := start(t, "live.html")
		v.run(`await click('#show-trail'); await fillInput('#trail-filter', 'pasted ✓'); await pressKey('Control+a'); await pressKey('Control+x')
			await click('#show-space');` + take + `
			await click(await pointAt(150, 20))
			await cdp('Input.imeSetComposition', { text: 'にほ', selectionStart: 2, selectionEnd: 2 })
			await cdp('Input.insertText', { text: '日本' })
			await pressKey('Control+v')
			await sees('Typed 日本pasted ✓')
			await click(await pointAt(150, 525)); await pressKey('q'); await sees('Framed q')
			await dragMouse([await pointAt(108, 322), await pointAt(400, 322)])
			await sees('Slid 100')
			const [x, y] = await pointAt(600, 300)
			await cdp('Input.dispatchMouseEvent', { type: 'mouseWheel', x, y, deltaX: 0, deltaY: 240 })
			await sees('Scrolled 240')`)
	})

	t.Run("a list, a dialog, a popup and the address", func(t *testing.T) {
		_, v := start(t, "live.html")
		v.run(take + `await click(await pointAt(150, 420)); await sees('Chile')
			await until('document.querySelector("optgroup[label=Far]").textContent === "Chile"')
			await pressKey('ArrowDown'); await pressKey('Enter'); await sees('Chose Chile')
			await click(await pointAt(150, 420)); await sees('Austria'); await pressKey('Escape'); await until('document.activeElement.id === "keys"')
			await click(await pointAt(150, 420)); await sees('Austria'); await click('select > option:last-child'); await sees('Chose Denmark')`)
		v.run(`await click(await pointAt(150, 120)); await sees('Your <b>name</b>?')
			await typeText('Kim'); await pressKey('Enter'); await sees('Answer Kim')
			await click(await pointAt(150, 120)); await click('#page-dialog-dismiss'); await sees('Answer null')
			await click(await pointAt(150, 220)); await shows('0f0')
			await click('#tabs button:first-child'); await shows('00f')
			await click('#tabs button:last-child'); await shows('0f0')
			await click(await pointAt(50, 50)); await pressKey('x'); await shows('00f')
			await go('%spopup.html'); await shows('0f0')
			await click('#back'); await shows('00f')
			await click('#forward'); await shows('0f0')
			await go('chrome://version'); await sees('is not a web address')
			await go(%q); await sees('panel port')
			await go('%scode.html?from=http://x'); await sees('Verify')`, s.Base, link, strings.TrimPrefix(s.Base, "http://"))
	})

	t.Run("a page that is shrunk to a phone", func(t *testing.T) {
		a, v := start(t, "code.html")
		a.MustRun("await emulate({ device: 'iPhone 15' }); await reload(); await js(`document.body.style.background = '#f00'`)")
		v.run(take+"await shows('f00'); await click(await pointAt(650, 310, %s)); await typeText('z'); await pressKey('Enter'); await sees('Wrong: z')",
			a.MustRun("return js('visualViewport.width')"))
	})

	t.Run("a pasted code fills six boxes in another site's frame", func(t *testing.T) {
		_, v := start(t, "boxes.html")
		v.run(`await click('#show-trail'); await fillInput('#trail-filter', '491735'); await pressKey('Control+a'); await pressKey('Control+x')
			await click('#show-space');` + take + `await click(await pointAt(25, 30)); await pressKey('Control+v'); await sees('Boxes 4-9-1-7-3-5')`)
	})

	t.Run("a phone zooms, pans and clicks", func(t *testing.T) {
		_, v := start(t, "code.html")
		v.run("await emulate({ width: 390, height: 844 });" + take + `await click('#zoom')
			await until('document.getElementById("screen").clientWidth > 1000 && document.documentElement.scrollWidth <= 390')
			const left = "document.querySelector('#viewport').scrollLeft"
			const { x, y } = await elementCenter('#viewport'), before = await js(left)
			await cdp('Input.dispatchMouseEvent', { type: 'mouseWheel', x, y, deltaX: 40, deltaY: 0 })
			await until(left + " > " + before)
			await click(await pointAt(650, 310)); await typeText('z'); await pressKey('Enter'); await sees('Wrong: z')`)
	})

	t.Run("HTTP authentication", func(t *testing.T) {
		const password = "correct horse 9"
		s.Mux.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			if user, given, _ := r.BasicAuth(); user != "kim" || given != password {
				w.Header().Set("WWW-Authenticate", `Basic realm="<b>Staff</b>"`)
				w.WriteHeader(http.StatusUnauthorized)
				fmt.Fprint(w, `<title>Keep out</title><body style="background: #00f">`)
				return
			}
			fmt.Fprintf(w, "<title>Welcome</title><p>You sent %s, or %s", r.Header.Get("Authorization"), password)
		})
		a, v := start(t, "private/")
		const prompted = "await click('#reload'); await sees('<b>Staff</b>');"
		// Giving the space back ends a prompt, so that the agent's page doesn't hang.
		v.run(take + "await sees('Reload the page to enter them');" + prompted + giveBack)
		a.Prints("await reload(); return (await pageInfo()).title", `"Keep out"`)
		v.run(take+prompted+`const signIn = async (password) => {
				await fillInput('#page-auth-user', 'kim'); await fillInput('#page-auth-password', password); await pressKey('Enter')
			}
			await signIn('wrong'); await until('(f => f.checkVisibility() && !f.value)(document.getElementById("page-auth-user"))')
			await signIn(%q); await sees('Welcome');`+giveBack, password)
		seen := a.MustRun("await reload(); cliLog(await getText('p'), await drainEvents())")
		harness.Contains(t, seen, "You sent Basic")
		seen += a.CLI("audit", "--json").Stdout + harness.ReadFile(t, filepath.Join(h.Dir, "daemon.log"))
		harness.NotContains(t, seen, password, base64.StdEncoding.EncodeToString([]byte("kim:"+password)))
	})

	t.Run("help requests keep to their spaces", func(t *testing.T) {
		a, v := start(t, "code.html")
		b := h.Agent(t)
		b.Space = "second"
		const places = "return js(() => ['space-name', 'take', 'give-back'].map(id => (e => [e.innerText, e.offsetLeft, e.offsetTop])(document.getElementById(id))))"
		before := v.run(places)
		endB := b.Start("cliLog(await requestHelp('Find the shop', { timeout: 90 }), (await pageInfo()).title)")
		v.run("await until('helps.innerText.includes(`Find the shop`) && helps.innerText.includes(`min left`) && announcer.innerText.includes(`Find the shop`)')")
		endA := a.Start("return (await requestHelp('Type the code', { timeout: 90 })).note")
		v.run("await until('helps.children.length === 2'); await fillInput('#help-note', 'for the first')")
		if after := v.run(places); after != before {
			t.Errorf("the space and its buttons were %s, and are %s", before, after)
		}

		// The second space has no tab.
		v.run(`await click('#helps li:last-child .show'); await sees('Enter an address above')
			await go('%spopup.html'); await shows('0f0');`+giveBack, s.Base)
		harness.Contains(t, endB().Stdout, `{"outcome":"continued","note":""} Popup`)
		v.run("await click('#end'); await click('text=End the space'); await sees('That space has ended'); await click('#spaces button')")

		// An answer that is lost is reported, and one for another request is refused.
		v.run(`await js(() => { window.send = WebSocket.prototype.send; WebSocket.prototype.send = () => {} })
			await steadyClick('#give-back'); await sees('“Give back” may not have reached'); await click('#unconfirmed-close')
			await js(() => { WebSocket.prototype.send = function (text) { send.call(this, text.replace(/"help":"\d+/, '"help":"2001')) } })
			await steadyClick('#give-back'); await sees('has just made a new request')
			await js(() => { WebSocket.prototype.send = send });` + giveBack)
		harness.Contains(t, endA().Stdout, "for the first")

		// A press on Give back that comes too late doesn't take the space.
		v.run(`await armed('#take'); const { x, y } = await elementCenter('#give-back')
			for (const type of ['mousePressed', 'mouseReleased']) await cdp('Input.dispatchMouseEvent', { type, x, y, button: 'left', clickCount: 1 })
			await click('#show-trail'); await sees('newest first'); await click('#show-space')`)
		a.WantOwner(wire.AgentOwned)
	})

	t.Run("a space that the user controls gets its tabs back after a restart", func(t *testing.T) {
		a := h.Agent(t)
		a.MustRun(fmt.Sprintf("await gotoAndWait('%spopup.html')", s.Base))
		a.TakeOver()
		a.SignalProcess("daemon", syscall.SIGKILL)
		openPanel(t, h.PanelLink(t)).run("await sees('You control it'); await shows('0f0')")
	})
}
