package security

import (
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

func TestPlaywrightsDialectObeysThePolicy(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open(`<title>Plain</title><button onclick="document.title = 'changed'">Go</button><input type=password value=hunter2>`)
	for _, script := range []string{
		"page.click('button')", "page.fill('input', 'a')", "page.keyboard.insertText('a')", "page.mouse.down()",
		"page.locator('button').dispatchEvent('click')", "page.evaluate(() => { document.title = 'changed' })", "page.setContent('<p>')",
	} {
		a.Fails("await "+script, wire.Denied, "--read-only")
	}
	a.Prints("cliLog(await page.title(), await page.evaluate(() => document.title), await page.getByRole('button').count())", "Plain Plain 1", "--read-only")
	a.Fails("await page.screenshot({ path: '.git/shot.png' })", wire.Denied)
	harness.NotContains(t, a.MustRun("cliLog(await page.inputValue('input'), await page.ariaSnapshot())"), "hunter2")
	harness.NotContains(t, a.Fails("await expect(page.locator('input')).toHaveJSProperty('value', '', { timeout: 1 })", wire.AssertionFailed).Message, "hunter2")
	harness.Contains(t, a.CLI("audit").Stdout, "fillInput")
}

func TestAWholePlaywrightProgramGetsAHint(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	for script, want := range map[string]string{
		"import { test, expect } from '@playwright/test'\ntest('a', () => {})": "Remove the import",
		"const { chromium } = require('playwright')":                           "Remove the import",
		"const browser = await chromium.launch()":                              "Start with await page.goto(url)",
		"const task = await egoBrowser.newTaskSpace('a')":                      "useOrCreateTaskSpace(name)",
		"const task = await taskSpace('a')":                                    "useOrCreateTaskSpace(name)",
	} {
		failure := a.Fails(script, wire.ScriptError)
		harness.Contains(t, failure.Message+failure.Hint, want)
	}
}
