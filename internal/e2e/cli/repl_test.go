package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestREPLOnATerminal(t *testing.T) {
	t.Parallel()
	const up, ctrlC, ctrlD = "\x1b[A", "\x03", "\x04"
	a := harness.NewAgent(t)
	pages := harness.Serve(t, map[string]string{"page.html": "<title>Shop</title>"})
	s := harness.StartOnTerminal(t, a.Command("repl", "--space", a.Space, "--arg", "base="+pages.Base))
	s.Expect("> ")
	s.Press("const tab = await openOrR\t(args.base + 'page.html')\rtab.title\r", "\"Shop\"\r\n> ")
	s.Press("waitFo\t\t", "waitForElement  waitForLoad")
	s.Press(ctrlC, "^C\r\n> ")
	s.Press("function twice(n) {\r", "... ")
	s.Press("return 2 * n }\rlet n = 100\rn = twice(n)\r", "\n200\r\n")
	s.Press(up+"\r", "\n400\r\n")
	s.Press("nosuch()\r", "nosuch is not defined")
	s.Press("n + 1\r", "\n401\r\n> ")

	// The space is free between lines.
	a.Prints("return (await pageInfo()).title", `"Shop"`)

	s.Press("cliLog('spin' + 'ning'); for (;;) {}\r", "spinning")
	s.Press(ctrlC, "The variables are gone")
	s.Press("(await pageInfo()).title + typeof n\r", `"Shopundefined"`)
	s.Press("6 * 7\r 'pass' + 'word'\r", "\"password\"\r\n> ")
	s.Press(ctrlD, "\r\n")
	s.WantExit(0)

	s = harness.StartOnTerminal(t, a.Command("repl"))
	s.Expect("> ")
	s.Press(up+"\r", "\n42\r\n")
	s.Press(".exit\r", "\r\n")
	s.WantExit(0)
}

func TestREPLOpensHistoryVersion1(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	harness.WriteFile(t, filepath.Join(a.Home.Dir, "repl-history"), harness.ReadFile(t, filepath.Join(harness.Repo, "testdata", "formats", "repl-history-v1")))
	s := harness.StartOnTerminal(t, a.Command("repl"))
	s.Expect("> ")
	s.Press("\x1b[A\x1b[A\r", "\"KIMCHI\"\r\n")
}

func TestREPLFromAPipe(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	command := a.Command("repl", "--read-only", "--space", a.Space, "--arg", "base="+harness.Serve(t, nil).Base)
	command.Stdin = strings.NewReader("const jars = await Promise.resolve([\n1, 2])\n\nawait serverFetch(args.base, { method: 'POST' })\njars\n'a\\nb'\nif (jars) {")
	got := harness.RunCommand(t, command)
	harness.Contains(t, got.Stderr, "denied", "in the middle of a statement")
	if got.Stdout != "[1,2]\na\nb\n" || got.Exit != 1 {
		t.Error(got)
	}
}

func TestAnEditOfTheConfigHoldsForTheREPLsNextLine(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	pages := harness.Serve(t, map[string]string{"page.html": "Shop"})
	s := harness.StartOnTerminal(t, h.Agent(t).Command("repl", "--arg", "url="+pages.Base+"page.html"))
	s.Expect("> ")
	s.Press("const page = await serverFetch(args.url); page\r", "\"Shop\"\r\n> ")
	h.Configure(t, "[network]\ndeny = [\"127.0.0.1\"]")
	s.Press("await serverFetch(args.url)\r", "denied")
	s.Expect("> ")
	h.Configure(t, "mood = 1")
	s.Press("page\r", "config.toml:1")
	s.Expect("> ")
	h.Configure(t, "")
	s.Press("page\r", "\"Shop\"")
}
