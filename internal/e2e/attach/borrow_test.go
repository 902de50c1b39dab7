package attach

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestAnAttachedProfileLendsItsLoginsAndIsNeverWritten(t *testing.T) {
	t.Parallel()
	s, u := harness.ServeNamed(t, nil), harness.StartUserBrowser(t, nil)
	u.Open(s.URL("mail.test", "signin"))
	u.Call("", "Target.closeTarget", harness.Object{"targetId": u.Open(s.URL("shop.test", "signin"))})
	harness.Eventually(t, "the tab is closed", func() bool { return len(u.Tabs()) == 2 })
	tabs := u.Tabs()
	a := u.AttachedHome("auto", "mode = 'full'\n"+harness.NamedSiteHosts+"[logins]\nallow = ['shop.test', 'bad.test']").Agent(t)
	whoami := func(host string) string {
		return fmt.Sprintf("await gotoAndWait(%q); cliLog(await getText('p'), await js('localStorage.theme?.length'))\n", s.URL(host, "whoami"))
	}
	a.NeedsApproval("await useLogin('mail.test')")
	a.Fails("await useLogin('bad.test')", wire.NotFound)
	a.MustRun("await useLogin('shop.test')")
	if got := s.Log(); got != "mail.test/signin shop.test/signin" {
		t.Errorf("reading the profile made requests: %s", got)
	}
	a.Prints(whoami("shop.test")+whoami("mail.test"), "signed in: true 14\nsigned in: false null")
	harness.Contains(t, a.Fails("await click('p', { button: 'middle' })", wire.Denied).Message, "attached browser")
	a.MustRun(whoami("shop.test") + "await js(`localStorage.clear(); document.cookie = 'extra=1'`); await returnLogin('shop.test')")
	a.CLI("stop")
	harness.Eventually(t, "the tabs are as before", func() bool { return maps.Equal(u.Tabs(), tabs) })
	if got := u.Eval(u.Open(s.URL("shop.test", "whoami")), "[document.body.innerText, localStorage.theme, document.cookie].join()"); got != "signed in: true,dark-shop.test," {
		t.Errorf("the user's profile has: %s", got)
	}
}

const hasMark = "document.querySelector('run-browser-loan') !== null"

// traces describes what a loan could leave in a tab, as far as its page can see.
func traces(u *harness.UserBrowser, tab string) string {
	u.T.Helper()
	return fmt.Sprint(u.Tabs()[tab], u.Eval(tab, "[document.documentElement.outerHTML, Object.keys(window), window.draft, innerWidth].join()"))
}

func TestBorrowingNeedsAPersonForEachTab(t *testing.T) {
	t.Parallel()
	s, u := harness.ServeNamed(t, harness.BrowsingPages), harness.StartUserBrowser(t, nil)
	lent, other := u.Open(s.URL("shop.test", "signin")), u.Open(s.URL("shop.test", "popup"))
	denied := u.Open(s.URL("bad.test", "popup"))
	u.Eval(lent, "location = 'start'")
	u.WaitUntil(lent, "document.title === 'start' && document.readyState === 'complete'")
	a := u.AttachedHome("auto", "mode = 'full'\n"+harness.NamedSiteHosts+"[logins]\ndefault = 'allow'\ndeny = ['bad.test']").Agent(t)

	a.Home.Confirm(t, "approve", a.NeedsApproval("await listUserTabs()"))
	listed := a.MustRun("return listUserTabs()")
	harness.Contains(t, listed, lent, other, `"title":"start"`)
	harness.NotContains(t, listed, denied)
	a.NeedsApproval("await listUserTabs()")
	a.Fails(fmt.Sprintf("await borrowTab(%q)", denied), wire.Denied)
	a.Fails("await borrowTab('nothing')", wire.NotFound)

	ask := a.NeedsApproval(fmt.Sprintf("await borrowTab(%q)", lent))
	a.Fails(fmt.Sprintf("await js('1', %q)", lent), wire.NotFound)
	harness.Contains(t, a.Home.Confirm(t, "approve", ask, "--for-space"), "shop.test", "start")
	a.NeedsApproval(fmt.Sprintf("await borrowTab(%q)", other))
	a.Prints(fmt.Sprintf(`const tab = await borrowTab(%q)
		cliLog(tab.title, (await listTabs()).length, (await listTaskSpaces())[0].logins[0].site)
		await click('text=near', { timeout: 30 }); await click('text=far', { timeout: 30 })
		cliLog(await getText('text=near'), await getText('text=far'), (await snapshotText() + await pageText()).includes('Lent'))
		for (const _ of [1, 2]) await captureScreenshot()`, lent), "start 1 shop.test\nnear done far done false")
	u.WaitUntil(lent, hasMark)
	b := a.Home.Agent(t)
	b.Space = "another"
	harness.Contains(t, b.Fails(fmt.Sprintf("await borrowTab(%q)", lent), wire.BadArgument).Message, "has borrowed")

	// Even full mode leads to no other login of the profile.
	for _, script := range []string{
		"await js('localStorage.length', await iframeTarget('far'))",
		"await cdp('Network.getCookies')", "await cdp('Page.getNavigationHistory')",
		fmt.Sprintf("await cdp('Page.navigate', { url: %q, frameId: await iframeTarget('inner') })", s.URL("mail.test", "whoami")),
		fmt.Sprintf("await gotoAndWait(%q)", s.URL("bad.test", "whoami")),
		"await click('text=bare', { button: 'middle' })",
		"await pressKey('Control+Enter')",
		"await click('text=save'); await waitForDownload()",
	} {
		a.Fails(script, wire.Denied)
	}
	a.NeedsApproval("await click('text=bare')")
	a.MustRun(fmt.Sprintf("await js(src => new Promise(done => { document.body.append(Object.assign(document.createElement('iframe'), { src })); fetch('after').then(done) }).then(() => 1), %q)", s.URL("mail.test", "whoami")))
	move := fmt.Sprintf("await gotoAndWait(%q)", s.URL("mail.test", "whoami"))
	ask = a.NeedsApproval(move)
	harness.NotContains(t, s.Log(), "mail.test/whoami", "mail.test/bare", "bad.test/whoami")
	if saved, _ := filepath.Glob(filepath.Join(u.Home, "Downloads", "*.csv")); saved != nil {
		t.Errorf("the user's folder got %s", saved)
	}
	a.Home.Confirm(t, "approve", ask)
	a.MustRun(move)
	harness.Contains(t, a.CLI("audit").Stdout, "tab borrowed")
}

func TestABorrowedTabObeysTheRules(t *testing.T) {
	t.Parallel()
	s, u := harness.ServeNamed(t, harness.BrowsingPages), harness.StartUserBrowser(t, nil)
	lent := u.Open(s.URL("shop.test", "start"))
	a := u.AttachedHome("auto", harness.NamedSiteHosts+`deny = ["bad.test"]`).Agent(t)
	a.BorrowTab(lent, "")
	harness.Contains(t, a.CLI("preflight", "--space", a.Space).Stdout, `"egress":"intercept"`)
	a.Prints("return js('document.title')", `"start"`)
	a.Fails("await js('document.cookie', await iframeTarget('far'))", wire.Denied)
	a.NeedsApproval("await js(`document.title = 'changed'`)")
	a.Fails("await click('text=near')", wire.Denied, "--read-only")
	a.Prints(`const { popup } = await click('text=pop'); await switchTab(popup.targetId); await click('text=press')
		cliLog((await pageInfo()).title); await closeTab()`, "pressed")

	a.Home.Configure(t, "mode = 'full'\n"+harness.NamedSiteHosts+"deny = ['bad.test']\n[browser]\nconnect = 'auto'")
	harness.NotContains(t, blockedRoutes(t, a, s), "bad.test")
	a.MustRun(fmt.Sprintf("await returnTab(%q)", lent))
	if got := len(u.Tabs()); got != 2 {
		t.Errorf("the refused popups are left: %v", u.Tabs())
	}
	u.Eval(lent, "location.reload()")
	harness.Eventually(t, "the user's own page loads all", func() bool {
		return strings.Contains(s.Log(), "bad.test/worker") && strings.Contains(s.Log(), "bad.test/img")
	})
}

func TestEveryEndOfALoanLeavesTheTabAsItWas(t *testing.T) {
	t.Parallel()
	s, u := harness.ServeNamed(t, harness.BrowsingPages), harness.StartUserBrowser(t, nil)
	lent := u.Open(s.URL("shop.test", "inner"))
	u.Eval(lent, "window.draft = 'unsent'")
	before := traces(u, lent)
	a := u.AttachedHome("auto", harness.NamedSiteHosts).Agent(t)
	for _, ending := range []struct {
		name string
		end  func()
	}{
		{"returnTab", func() { a.Prints(fmt.Sprintf("return returnTab(%q)", lent), `{"done":true}`) }},
		{"closeTab", func() { a.MustRun("await closeTab()") }},
		{"returnLogin", func() { a.MustRun("await returnLogin('shop.test')") }},
		{"expiry", func() { a.BorrowTab(lent, "seconds: 0.5") }},
		{"the space's end", func() { a.MustRun(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.Space)) }},
		{"run stop", func() { a.CLI("stop") }},
		{"a killed daemon", func() { a.SignalProcess("daemon", syscall.SIGKILL) }},
	} {
		a.BorrowTab(lent, "")
		a.MustRun("await emulate({ width: 333, height: 333 }); await snapshotText(); await hover('text=near')")
		u.WaitUntil(lent, hasMark)
		ending.end()
		harness.Eventually(t, "the tab is as it was after "+ending.name, func() bool { return traces(u, lent) == before })
		a.Prints("cliLog(await listTabs(), (await listTaskSpaces()).flatMap(space => space.logins ?? []))", "[] []")
	}

	a.BorrowTab(lent, "")
	session := u.Session(lent)
	u.Call(session, "Page.navigate", harness.Object{"url": s.URL("mail.test", "popup")})
	u.WaitUntil(lent, "document.title === 'popup'")
	a.Prints("return listTabs()", "[]")

	u.Call(session, "Page.enable", harness.Object{})
	u.Post(session, "Runtime.evaluate", harness.Object{"expression": "window.answer = prompt()"})
	u.WaitForMessage("the dialog", func(message harness.Object) bool { return message["method"] == "Page.javascriptDialogOpening" })
	script := fmt.Sprintf("await borrowTab(%q)", lent)
	a.Home.Confirm(t, "approve", a.NeedsApproval(script))
	harness.Contains(t, a.Fails(script, wire.Timeout).Hint, "dialog")
	u.Call(session, "Page.handleJavaScriptDialog", harness.Object{"accept": true, "promptText": "mine"})
	u.WaitUntil(lent, "answer === 'mine'")
}

func TestLoginWindowNeedsATerminalAndADisplay(t *testing.T) {
	t.Parallel()
	h := harness.SharedHome()
	harness.Contains(t, h.BrowserctlWithoutTerminal(t, "login", "https://shop.test").String(), "exit 4")
	harness.Contains(t, h.Browserctl(t, []string{"login", "https://shop.test"}).String(), "exit 6", "no display", "logins import")
	harness.Contains(t, h.Browserctl(t, []string{"login", "file:///etc"}).String(), "exit 2")
}
