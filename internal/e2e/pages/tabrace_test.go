package pages

import (
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestConcurrentTabsNeedTheTabOption(t *testing.T) {
	t.Parallel()
	site := harness.Serve(t, map[string]string{"a.html": "<h1>a</h1>", "b.html": "<h1>b</h1>", "c.html": "<h1>c</h1>"})
	const (
		each    = "await Promise.all(urls.map("
		openAll = "const tabs = " + each + "u => openOrReuseTab(u))); "
	)
	a := harness.NewAgent(t)
	for _, c := range []struct {
		script  string
		notices int
	}{
		{each + "u => openOrReuseTab(u).then(() => getText('h1'))))", 1},
		{each + "async u => { await openOrReuseTab(u); await wait(0.01); return js('location.href') }))", 1},
		{openAll + "await Promise.all(tabs.map(async tab => { await switchTab(tab); await click('h1') }))", 1},
		{openAll + "for (const tab of tabs) await getText('h1')", 1},
		{"await openOrReuseTab(urls[0]); await Promise.allSettled(urls.map(u => gotoAndWait(u, { settle: 0.2 })))", 1},
		{openAll + "await Promise.all(tabs.map((tab, i) => gotoAndWait(urls[i], { tab })))", 0},
		{each + "u => openOrReuseTab(u).then(tab => getText('h1', { tab }))))", 0},
		{each + "u => openOrReuseTab(u).then(tab => js('location.href', tab.targetId))))", 0},
		{"for (const u of urls) { await openOrReuseTab(u); await Promise.all([getText('h1'), pageInfo()]) }", 0},
		{openAll + "for (const tab of tabs) { await switchTab(tab); await getText('h1') }", 0},
		{"await Promise.all([openOrReuseTab(urls[0]), openOrReuseTab(urls[0])]); await getText('h1')", 0},
		{openAll + "await gotoAndWait(urls[0]); await getText('h1')", 0},
		{openAll + "await closeTab(tabs[0]); await closeTab(tabs[1]); await getText('h1')", 0},
	} {
		got := a.Run("const urls = ['a', 'b', 'c'].map(name => args.base + name + '.html'); "+c.script, "--arg", "base="+site.Base)
		if got.Exit != 0 || strings.Count(got.Stderr, "pass { tab }") != c.notices {
			t.Errorf("%s\nwant %d notices: %s", c.script, c.notices, got)
		}
	}
}
