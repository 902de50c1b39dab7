package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// screen is a command on a terminal, with a person at its keys.
type screen struct {
	t       *testing.T
	command *exec.Cmd
	keys    *os.File
	shown   sharedText
	// read is how much of shown the expectations have passed.
	read int
}

func onScreen(t *testing.T, command *exec.Cmd) *screen {
	t.Helper()
	keys, err := pty.StartWithSize(command, &pty.Winsize{Rows: 40, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, command: command, keys: keys}
	go func() { _, _ = io.Copy(&s.shown, keys) }()
	t.Cleanup(func() {
		_ = command.Process.Kill()
		keys.Close()
		if t.Failed() {
			t.Logf("the screen:\n%s", &s.shown)
		}
	})
	return s
}

func (s *screen) expect(text string) {
	s.t.Helper()
	eventually(s.t, "the screen shows "+text, func() bool {
		at := strings.Index(s.shown.String()[s.read:], text)
		if at >= 0 {
			s.read += at + len(text)
		}
		return at >= 0
	})
}

func (s *screen) press(keys, thenExpect string) {
	s.t.Helper()
	if _, err := s.keys.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	s.expect(thenExpect)
}

func (s *screen) exits(status int) {
	s.t.Helper()
	if _ = s.command.Wait(); s.command.ProcessState.ExitCode() != status {
		s.t.Errorf("it ended with %v", s.command.ProcessState)
	}
}

func TestREPLOnATerminal(t *testing.T) {
	t.Parallel()
	const up, ctrlC, ctrlD = "\x1b[A", "\x03", "\x04"
	a := newAgent(t)
	pages := serve(t, map[string]string{"page.html": "<title>Shop</title>"})
	s := onScreen(t, a.command("repl", "--space", a.space, "--arg", "base="+pages.base))
	s.expect("> ")
	s.press("const tab = await openOrR\t(args.base + 'page.html')\rtab.title\r", "\"Shop\"\r\n> ")
	s.press("waitFo\t\t", "waitForElement  waitForLoad")
	s.press(ctrlC, "^C\r\n> ")
	s.press("function twice(n) {\r", "... ")
	s.press("return 2 * n }\rlet n = 100\rn = twice(n)\r", "\n200\r\n")
	s.press(up+"\r", "\n400\r\n")
	s.press("nosuch()\r", "nosuch is not defined")
	s.press("n + 1\r", "\n401\r\n> ")

	// The space is free between lines.
	a.prints("return (await pageInfo()).title", `"Shop"`)

	s.press("cliLog('spin' + 'ning'); for (;;) {}\r", "spinning")
	s.press(ctrlC, "The variables are gone")
	s.press("(await pageInfo()).title + typeof n\r", `"Shopundefined"`)
	s.press("6 * 7\r 'pass' + 'word'\r", "\"password\"\r\n> ")
	s.press(ctrlD, "\r\n")
	s.exits(0)

	s = onScreen(t, a.command("repl"))
	s.expect("> ")
	s.press(up+"\r", "\n42\r\n")
	s.press(".exit\r", "\r\n")
	s.exits(0)
}

func TestREPLOpensHistoryVersion1(t *testing.T) {
	t.Parallel()
	a := newHome(t, "").agent(t)
	writeFile(t, filepath.Join(a.home.dir, "repl-history"), readFile(t, filepath.Join(repo, "testdata", "formats", "repl-history-v1")))
	s := onScreen(t, a.command("repl"))
	s.expect("> ")
	s.press("\x1b[A\x1b[A\r", "\"KIMCHI\"\r\n")
}

func TestREPLFromAPipe(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	command := a.command("repl", "--read-only", "--space", a.space, "--arg", "base="+serve(t, nil).base)
	command.Stdin = strings.NewReader("const jars = await Promise.resolve([\n1, 2])\n\nawait serverFetch(args.base, { method: 'POST' })\njars\n'a\\nb'\nif (jars) {")
	got := finish(t, command)
	contains(t, got.stderr, "denied", "in the middle of a statement")
	if got.stdout != "[1,2]\na\nb\n" || got.exit != 1 {
		t.Error(got)
	}
}
