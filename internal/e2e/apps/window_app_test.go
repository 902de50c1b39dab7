//go:build apps && linux

package apps

import (
	"bufio"
	"fmt"
	"image"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// desktop is an X display with a window manager, on which the user works in a window of their own.
type desktop struct {
	t   *testing.T
	env []string
	// own is the user's window.
	own string
}

func newDesktop(t *testing.T, h *harness.Home) *desktop {
	d := &desktop{t: t, env: h.Env}
	number := d.start("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp", "-noreset")
	number.Scan()
	h.Env = append(slices.Clip(h.Env), "DISPLAY=:"+number.Text())
	d.env = h.Env
	d.start("openbox", "--startup", "echo ready").Scan()
	d.start("xev", "-name", "editor", "-event", "focus", "-geometry", "100x100-0-0")
	harness.Eventually(t, "the person's window had the keyboard", func() bool { return d.xdotool("getactivewindow", "getwindowname") == "editor" })
	d.own = d.xdotool("getactivewindow")
	t.Cleanup(h.Stop)
	return d
}

func (d *desktop) start(program string, args ...string) *bufio.Scanner {
	command := exec.Command(program, args...)
	command.Env = d.env
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() {
		_ = command.Process.Signal(os.Interrupt)
		_ = command.Wait()
	})
	return bufio.NewScanner(output)
}

// xdotool returns "" for a command that finds nothing.
func (d *desktop) xdotool(args ...string) string {
	command := exec.Command("xdotool", args...)
	command.Env = d.env
	output, _ := command.Output()
	return strings.TrimSpace(string(output))
}

// window waits for the window whose front tab has that title.
func (d *desktop) window(title string) (id string) {
	d.t.Helper()
	harness.Eventually(d.t, "a window showed "+title, func() bool {
		id = d.xdotool("search", "--onlyvisible", "--name", "^"+title+" - ")
		return id != ""
	})
	return id
}

func (d *desktop) browserWindows() int {
	return len(strings.Fields(d.xdotool("search", "--onlyvisible", "--class", "chrom")))
}

// clickUntil clicks along a line in a window, and types text after each click, until that has
// its effect. Fonts decide where a control lies, and a page that has just come to the front may miss a click.
func (d *desktop) clickUntil(window string, from, step image.Point, text, what string, done func() bool) {
	d.t.Helper()
	clicks := 0
	harness.Eventually(d.t, what, func() bool {
		if done() {
			return true
		}
		at := from.Add(step.Mul(clicks % 8))
		clicks++
		d.xdotool("mousemove", "--window", window, strconv.Itoa(at.X), strconv.Itoa(at.Y), "click", "1", "sleep", "0.5", "type", text)
		return false
	})
}

func TestAppAnAgentNeverTakesTheKeyboard(t *testing.T) {
	h := harness.NewHome(t, "")
	d, a := newDesktop(t, h), h.Agent(t)
	s := harness.Serve(t, map[string]string{"page.html": `<title>Page</title><input><select><option>1<option>2</select>
		<a href="page.html?link" target=_blank>Link</a><button id=sized onclick="window.open('page.html?sized', '', 'width=300,height=300')">Sized</button>
		<button id=alert onclick="alert(1)">Alert</button><button id=confirm onclick="window.confirm('Sure?')">Confirm</button><a id=save href=page.html download>Save</a>`})
	focusLog := d.start("xprop", "-root", "-spy", "_NET_ACTIVE_WINDOW")
	focusLog.Scan()
	first := focusLog.Text()

	a.Prints(fmt.Sprintf(`const url = %q
		const first = await openOrReuseTab(url)
		await fillInput('input', 'typed'); await pressKey('Tab'); await selectOption('select', '2'); await click('#alert'); await captureScreenshot()
		await click('#confirm'); await handleDialog({ accept: true }); await click('#save')
		for (const opener of ['text=Link', '#sized']) {
			await switchTab((await click(opener)).popup)
			await click('input'); await typeText('more'); await captureScreenshot()
			await switchTab(first)
		}
		await openOrReuseTab(url + '?second'); await click('input'); await closeTab()
		await gotoAndWait(url.replace('127.0.0.1', 'localhost'))
		await js(async () => { for (let i = 0; i < 120; i++) await new Promise(requestAnimationFrame) })
		cliLog((await listTabs()).length)
		await useOrCreateTaskSpace('other'); await openOrReuseTab(url); await click('input'); await handOffTaskSpace()`, s.Base+"page.html"), "3", "--timeout", "60")
	d.window("Agent: " + a.Space)
	handedOff := d.window("Page")
	if windows := d.browserWindows(); windows != 2 {
		t.Errorf("two spaces have %d windows", windows)
	}
	if active := d.xdotool("getwindowfocus"); active != d.own {
		t.Errorf("the keyboard is with window %s, not with the person's %s", active, d.own)
	}

	// The next change of focus is made by the user, which shows that the log would have recorded any other.
	d.clickUntil(handedOff, image.Pt(600, 500), image.Point{}, "", "the person's click gave the window the keyboard", func() bool {
		return d.xdotool("getactivewindow") == handedOff
	})
	for focusLog.Scan() && (focusLog.Text() == first || strings.HasSuffix(focusLog.Text(), " 0x0")) {
	}
	if id, _ := strconv.Atoi(handedOff); !strings.HasSuffix(focusLog.Text(), fmt.Sprintf(" %#x", id)) {
		t.Errorf("before the person's click, the focus went from %q to %q", first, focusLog.Text())
	}
}

func TestAppAPersonHelpsInTheWindow(t *testing.T) {
	h := harness.NewHome(t, "")
	d, a := newDesktop(t, h), h.Agent(t)
	a.Space = "sign-in"
	a.Open(`<title>Code</title><h1>Enter your code</h1>
		<input id=code style="position: fixed; left: 100px; top: 100px; width: 300px; height: 100px" onfocus="document.title = 'Focused'"
			onchange="alert('Thanks'); document.title = 'Seen'" onkeyup="console.log(value)">`)
	window := d.window("Agent: sign-in")
	down, right := image.Pt(0, 30), image.Pt(60, 0)
	d.clickUntil(window, image.Pt(430, 360), down, "", "the desk's button took control", func() bool { return a.SpaceInfo().Ownership == wire.Delegated })
	h.Confirm(t, "resume", a.Space)
	d.window("Agent: sign-in")

	wait := a.Start(`cliLog(await requestHelp('Type the six digits from your phone.', { targets: '#code' }))
		cliLog((await snapshotText()).includes('123456'), JSON.stringify(await consoleLogs()).includes('123456'))`)
	d.window("Code")
	titled := func(title string) func() bool {
		return func() bool { return strings.HasPrefix(d.xdotool("getwindowname", window), title) }
	}
	d.clickUntil(window, image.Pt(200, 240), image.Point{}, "", "the field had the focus", func() bool { return titled("Focused")() && d.xdotool("getactivewindow") == window })
	d.xdotool("type", "123456\n")
	answered := false
	harness.Eventually(t, "the page's alert closed", func() bool {
		// The browser ignores keys that reach a dialog in quick succession.
		if d.xdotool("sleep", "1"); titled("Seen")() {
			return true
		}
		answered = true
		d.xdotool("key", "Return")
		return false
	})
	if !answered {
		t.Error("the alert was answered for the person")
	}
	d.clickUntil(window, image.Pt(620, 845), right, "", "the banner led to the desk", titled("Give back: sign-in"))
	a.WantOwner(wire.Delegated)
	d.clickUntil(window, image.Pt(900, 420), down, "done\n", "the desk gave control back", func() bool { return a.SpaceInfo().Ownership == wire.AgentOwned })
	got := wait()
	harness.Contains(t, got.String(), "exit 0", `{"outcome":"continued","note":"done"}`, "true false")
	if logins := a.SpaceInfo().Logins; len(logins) != 1 {
		t.Errorf("the space's logins are %v", logins)
	}

	a.MustRun("await completeTaskSpace('sign-in', { keep: true })")
	d.window("Seen")
	harness.Eventually(t, "the space ended with its window", func() bool {
		d.xdotool("mousemove", "--window", window, "600", "600", "click", "1", "sleep", "0.5", "key", "alt+F4", "sleep", "1")
		return a.SpaceInfo().ID == 0
	})
}
