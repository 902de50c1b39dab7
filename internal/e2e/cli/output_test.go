package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/endpoint"
)

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	harness.WriteFile(t, filepath.Join(a.Dir, "task.js"), "return 1")
	harness.WriteFile(t, filepath.Join(a.Dir, "rows.txt"), "a\n")
	// Writing to a file that is open for reading fails on every system, as writing to /dev/full does on Linux.
	unwritable, err := os.Open(filepath.Join(a.Dir, "rows.txt"))
	if err != nil {
		t.Fatal(err)
	}
	defer unwritable.Close()
	for _, line := range []string{
		"run task.js", "run -e cliLog(1)", "run --json task.js", "run --help", "run --version", "run help", "run help --dts",
		"run batch --help", "run batch task.js --input rows.txt", "run repl", "run spaces", "run asks --json", "run policy",
		"run learn list", "run audit --json", "browserctl --help", "browserctl logins list",
	} {
		words := strings.Fields(line)
		command := a.Home.Command(a.Dir, words[0], words[1:]...)
		var stderr strings.Builder
		command.Stdin, command.Stdout, command.Stderr = strings.NewReader("1\n"), unwritable, &stderr
		if err := command.Run(); err == nil || strings.Count(stderr.String(), "/dev/stdout") != 1 {
			t.Errorf("%s: %v, with stderr %q", line, err, &stderr)
		}
	}
}

func TestMCPFailsIfItsOutputCannotBeWritten(t *testing.T) {
	t.Parallel()
	unwritable, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer unwritable.Close()
	command := harness.NewAgent(t).Command("mcp")
	var stderr strings.Builder
	command.Stdout, command.Stderr = unwritable, &stderr
	// The input stays open, so only the failed write can end the server.
	input, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(input, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if err := command.Run(); err == nil || !strings.Contains(stderr.String(), "/dev/stdout") {
		t.Errorf("%v, with stderr %q", err, &stderr)
	}
}

func TestControlCodesReachPipesButNotTerminals(t *testing.T) {
	t.Parallel()
	const text, shown = "a\x1b]0;x\a\u009b2J\rz", `a\u001b]0;x\u0007\u009b2J\u000dz`
	a := harness.NewAgent(t)
	a.Open(`<script>text = 'a\x1b]0;x\x07\x9b2J\rz'</script>`)
	const read = "const text = await js('text'); "
	a.Prints(read+"cliLog(text)", text)
	var value string
	if err := json.Unmarshal([]byte(a.MustRun(read+"return text")), &value); err != nil || value != text {
		t.Errorf("the returned value became %q: %v", value, err)
	}
	for script, want := range map[string]string{
		"cliLog(text)": shown, "console.error(text)": shown, "return text": `\u0007\u009b2J\rz"`, "throw new Error(text)": "a]0;x2J z",
	} {
		s := harness.StartOnTerminal(t, a.Command("--space", a.Space, "-e", read+script))
		s.Expect(want)
		harness.NotContains(t, s.Shown.String(), "\x1b", "\a", "\u009b")
	}
	s := harness.StartOnTerminal(t, a.Command("repl", "--space", a.Space))
	s.Expect("> ")
	s.Press(read+"cliLog(text)\r", shown)
	s.Press("text + '\\n.'\r", shown)
	harness.NotContains(t, s.Shown.String(), "\x1b]", "\a", "\u009b")
}

func TestScriptsAsModelsAndUsersWriteThem(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	harness.WriteFile(t, filepath.Join(a.Dir, "TASK.JS"), "```js\r\nreturn 42\r\n```\r\n")
	if got := a.CLI("TASK.JS"); got.Stdout != "42\n" {
		t.Error(got)
	}
	harness.Contains(t, a.Run("\n```javascript\n\nthrow 1\n```").Stderr, "(line 4)")
	harness.Contains(t, a.Run("Here is the script:\n```js\nreturn 1\n```").Stderr, "Markdown")
	harness.Contains(t, a.Run("help('click'); await help('getText')").Stdout, "click(target", "getText(target")
	a.Prints("help('click'); return 1", "1")
	a.Prints("cliLog(help('click').length > 0)", "true")
	a.Prints("await writeFile('click.txt', help('click'))", "")
}

func TestACopyOfTheSameBinaryKeepsTheDaemon(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	// cp keeps this process from having the copy open for writing while another test forks.
	first, second := filepath.Join(t.TempDir(), "run"), filepath.Join(t.TempDir(), "run")
	for _, path := range []string{first, second} {
		if err := exec.Command("cp", harness.Binary("run"), path).Run(); err != nil {
			t.Fatal(err)
		}
	}
	run := func(binary string, args ...string) string {
		command := a.Command(args...)
		command.Path = binary
		got := harness.RunCommand(t, command)
		if got.Exit != 0 {
			t.Fatal(got)
		}
		return got.Stdout
	}
	run(first, "-e", "return 1")
	daemon := a.PID("daemon")
	if err := os.Chtimes(first, time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	run(first, "-e", "return 1")
	run(second, "-e", "return 1")
	if now := a.PID("daemon"); now != daemon {
		t.Fatalf("daemon %d was replaced by %d", daemon, now)
	}
	if !strings.Contains(fmt.Sprint(harness.Processes(t)), first+" "+endpoint.DaemonArg) {
		t.Fatal("the daemon isn't the one that the first copy started")
	}
	// The daemon starts workers from its own binary, so it must make way once that is gone.
	if err := os.Remove(first); err != nil {
		t.Fatal(err)
	}
	run(second, "-e", "return 1")
	run(second, "-e", "return 1")
}
