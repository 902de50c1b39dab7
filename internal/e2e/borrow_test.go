package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/wire"
)

func TestAnAttachedProfileLendsItsLoginsAndIsNeverWritten(t *testing.T) {
	s, u := serveNamed(t, nil), startUserBrowser(t, nil)
	u.open(s.at("mail.test", "signin"))
	u.call("", "Target.closeTarget", object{"targetId": u.open(s.at("shop.test", "signin"))})
	eventually(t, "the tab is closed", func() bool { return len(u.tabs()) == 2 })
	tabs := u.tabs()
	a := u.attached("auto", "mode = 'full'\n"+testHosts+"[logins]\nallow = ['shop.test', 'bad.test']").agent(t)
	whoami := func(host string) string {
		return fmt.Sprintf("await gotoAndWait(%q); cliLog(await getText('p'), await js('localStorage.theme?.length'))\n", s.at(host, "whoami"))
	}
	a.asks("await useLogin('mail.test')")
	a.fails("await useLogin('bad.test')", wire.NotFound)
	a.ok("await useLogin('shop.test')")
	if got := s.log(); got != "mail.test/signin shop.test/signin" {
		t.Errorf("reading the profile made requests: %s", got)
	}
	a.prints(whoami("shop.test")+whoami("mail.test"), "signed in: true 14\nsigned in: false null")
	contains(t, a.fails("await click('p', { button: 'middle' })", wire.Denied).Message, "attached browser")
	a.ok(whoami("shop.test") + "await js(`localStorage.clear(); document.cookie = 'extra=1'`); await returnLogin('shop.test')")
	a.cli("stop")
	eventually(t, "the tabs are as before", func() bool { return maps.Equal(u.tabs(), tabs) })
	if got := u.eval(u.open(s.at("shop.test", "whoami")), "[document.body.innerText, localStorage.theme, document.cookie].join()"); got != "signed in: true,dark-shop.test," {
		t.Errorf("the user's profile has: %s", got)
	}
}

// borrow has a person approve the loan of a tab.
func (a *agent) borrow(tab, options string) {
	a.t.Helper()
	script := fmt.Sprintf("await borrowTab(%q, {%s})", tab, options)
	a.home.agrees(a.t, "approve", a.asks(script))
	a.ok(script)
}

const hasMark = "document.querySelector('run-browser-loan') !== null"

// traces describes what a loan could leave in a tab, as far as its page can see.
func (u *userBrowser) traces(tab string) string {
	u.t.Helper()
	return fmt.Sprint(u.tabs()[tab], u.eval(tab, "[document.documentElement.outerHTML, Object.keys(window), window.draft, innerWidth].join()"))
}

func TestBorrowingNeedsAPersonForEachTab(t *testing.T) {
	s, u := serveNamed(t, journeyPages), startUserBrowser(t, nil)
	lent, other := u.open(s.at("shop.test", "signin")), u.open(s.at("shop.test", "popup"))
	denied := u.open(s.at("bad.test", "popup"))
	u.eval(lent, "location = 'start'")
	u.until(lent, "document.title === 'start' && document.readyState === 'complete'")
	a := u.attached("auto", "mode = 'full'\n"+testHosts+"[logins]\ndefault = 'allow'\ndeny = ['bad.test']").agent(t)

	a.home.agrees(t, "approve", a.asks("await listUserTabs()"))
	listed := a.ok("return listUserTabs()")
	contains(t, listed, lent, other, `"title":"start"`)
	lacks(t, listed, denied)
	a.asks("await listUserTabs()")
	a.fails(fmt.Sprintf("await borrowTab(%q)", denied), wire.Denied)
	a.fails("await borrowTab('nothing')", wire.NotFound)

	ask := a.asks(fmt.Sprintf("await borrowTab(%q)", lent))
	a.fails(fmt.Sprintf("await js('1', %q)", lent), wire.NotFound)
	contains(t, a.home.agrees(t, "approve", ask, "--for-space"), "shop.test", "start")
	a.asks(fmt.Sprintf("await borrowTab(%q)", other))
	a.prints(fmt.Sprintf(`const tab = await borrowTab(%q)
		cliLog(tab.title, (await listTabs()).length, (await listTaskSpaces())[0].logins[0].site)
		await click('text=near'); await click('text=far')
		cliLog(await getText('text=near'), await getText('text=far'), (await snapshotText() + await pageText()).includes('Lent'))
		for (const _ of [1, 2]) await captureScreenshot()`, lent), "start 1 shop.test\nnear done far done false")
	u.until(lent, hasMark)
	b := a.home.agent(t)
	b.space = "another"
	contains(t, b.fails(fmt.Sprintf("await borrowTab(%q)", lent), wire.BadArgument).Message, "has borrowed")

	// Even full mode leads to no other login of the profile.
	for _, script := range []string{
		"await js('localStorage.length', await iframeTarget('far'))",
		"await cdp('Network.getCookies')", "await cdp('Page.getNavigationHistory')",
		fmt.Sprintf("await cdp('Page.navigate', { url: %q, frameId: await iframeTarget('inner') })", s.at("mail.test", "whoami")),
		fmt.Sprintf("await gotoAndWait(%q)", s.at("bad.test", "whoami")),
		"await click('text=bare', { button: 'middle' })",
		"await pressKey('Control+Enter')",
		"await click('text=save'); await waitForDownload()",
	} {
		a.fails(script, wire.Denied)
	}
	a.asks("await click('text=bare')")
	a.ok(fmt.Sprintf("await js(src => new Promise(done => { document.body.append(Object.assign(document.createElement('iframe'), { src })); fetch('after').then(done) }).then(() => 1), %q)", s.at("mail.test", "whoami")))
	move := fmt.Sprintf("await gotoAndWait(%q)", s.at("mail.test", "whoami"))
	ask = a.asks(move)
	lacks(t, s.log(), "mail.test/whoami", "mail.test/bare", "bad.test/whoami")
	if saved, _ := filepath.Glob(filepath.Join(u.home, "Downloads", "*.csv")); saved != nil {
		t.Errorf("the user's folder got %s", saved)
	}
	a.home.agrees(t, "approve", ask)
	a.ok(move)
	contains(t, a.cli("audit").stdout, "tab borrowed")
}

func TestABorrowedTabObeysTheRules(t *testing.T) {
	s, u := serveNamed(t, journeyPages), startUserBrowser(t, nil)
	lent := u.open(s.at("shop.test", "start"))
	a := u.attached("auto", testHosts+`deny = ["bad.test"]`).agent(t)
	a.borrow(lent, "")
	contains(t, a.cli("preflight", "--space", a.space).stdout, `"egress":"intercept"`)
	a.prints("return js('document.title')", `"start"`)
	a.fails("await js('document.cookie', await iframeTarget('far'))", wire.Denied)
	a.asks("await js(`document.title = 'changed'`)")
	a.fails("await click('text=near')", wire.Denied, "--read-only")
	a.prints(`const { popup } = await click('text=pop'); await switchTab(popup.targetId); await click('text=press')
		cliLog((await pageInfo()).title); await closeTab()`, "pressed")

	a.home.configure(t, "mode = 'full'\n"+testHosts+"deny = ['bad.test']\n[browser]\nconnect = 'auto'")
	lacks(t, blockedRoutes(t, a, s), "bad.test")
	a.ok(fmt.Sprintf("await returnTab(%q)", lent))
	if got := len(u.tabs()); got != 2 {
		t.Errorf("the refused popups are left: %v", u.tabs())
	}
	u.eval(lent, "location.reload()")
	eventually(t, "the user's own page loads all", func() bool {
		return strings.Contains(s.log(), "bad.test/worker") && strings.Contains(s.log(), "bad.test/img")
	})
}

func TestEveryEndOfALoanLeavesTheTabAsItWas(t *testing.T) {
	s, u := serveNamed(t, journeyPages), startUserBrowser(t, nil)
	lent := u.open(s.at("shop.test", "inner"))
	u.eval(lent, "window.draft = 'unsent'")
	before := u.traces(lent)
	a := u.attached("auto", testHosts).agent(t)
	for _, ending := range []struct {
		name string
		end  func()
	}{
		{"returnTab", func() { a.prints(fmt.Sprintf("return returnTab(%q)", lent), `{"done":true}`) }},
		{"closeTab", func() { a.ok("await closeTab()") }},
		{"returnLogin", func() { a.ok("await returnLogin('shop.test')") }},
		{"expiry", func() { a.borrow(lent, "seconds: 0.5") }},
		{"the space's end", func() { a.ok(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.space)) }},
		{"run stop", func() { a.cli("stop") }},
		{"a killed daemon", func() { a.signalProcess("daemon", syscall.SIGKILL) }},
	} {
		a.borrow(lent, "")
		a.ok("await emulate({ width: 333, height: 333 }); await snapshotText(); await hover('text=near')")
		u.until(lent, hasMark)
		ending.end()
		eventually(t, "the tab is as it was after "+ending.name, func() bool { return u.traces(lent) == before })
		a.prints("cliLog(await listTabs(), (await listTaskSpaces()).flatMap(space => space.logins ?? []))", "[] []")
	}

	a.borrow(lent, "")
	session := u.session(lent)
	u.call(session, "Page.navigate", object{"url": s.at("mail.test", "popup")})
	u.until(lent, "document.title === 'popup'")
	a.prints("return listTabs()", "[]")

	u.call(session, "Page.enable", object{})
	u.post(session, "Runtime.evaluate", object{"expression": "window.answer = prompt()"})
	u.await("the dialog", func(message object) bool { return message["method"] == "Page.javascriptDialogOpening" })
	script := fmt.Sprintf("await borrowTab(%q)", lent)
	a.home.agrees(t, "approve", a.asks(script))
	contains(t, a.fails(script, wire.Timeout).Hint, "dialog")
	u.call(session, "Page.handleJavaScriptDialog", object{"accept": true, "promptText": "mine"})
	u.until(lent, "answer === 'mine'")
}

func TestLoginWindowNeedsATerminalAndADisplay(t *testing.T) {
	h := newHome(t, "")
	contains(t, h.withoutTerminal(t, "login", "https://shop.test").String(), "exit 4")
	contains(t, h.person(t, []string{"login", "https://shop.test"}).String(), "exit 6", "no display", "logins import")
	contains(t, h.person(t, []string{"login", "file:///etc"}).String(), "exit 2")
}
