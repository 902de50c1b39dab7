package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"run-browser/internal/wire"
)

// person runs browserctl on a terminal, and types the answers at its prompts in
// turn; at any further prompt, the end of input. The result's stdout is all that
// the terminal showed.
func (h *home) person(t *testing.T, args []string, answers ...string) result {
	t.Helper()
	return h.personIn(t, t.TempDir(), args, answers...)
}

// personIn is person in a given working folder.
func (h *home) personIn(t *testing.T, dir string, args []string, answers ...string) result {
	t.Helper()
	command := h.command(dir, "browserctl", args...)
	terminal, err := pty.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var screen []byte
	for chunk := make([]byte, 4096); ; {
		n, err := terminal.Read(chunk)
		if screen = append(screen, chunk[:n]...); err != nil {
			break
		}
		if !endsInPrompt(screen) {
			continue
		}
		if len(answers) == 0 {
			fmt.Fprint(terminal, "\x04")
			continue
		}
		fmt.Fprintln(terminal, answers[0])
		answers = answers[1:]
	}
	_ = command.Wait()
	return result{stdout: strings.ReplaceAll(string(screen), "\r\n", "\n"), exit: command.ProcessState.ExitCode()}
}

func endsInPrompt(screen []byte) bool {
	line := screen[bytes.LastIndexByte(screen, '\n')+1:]
	return bytes.HasSuffix(line, []byte(": ")) && (bytes.HasPrefix(line, []byte("Type yes")) || bytes.HasPrefix(line, []byte("Enter the")))
}

// agrees runs browserctl, which must succeed, answers yes, and returns what the terminal showed.
func (h *home) agrees(t *testing.T, args ...string) string {
	t.Helper()
	got := h.person(t, args, "yes")
	if got.exit != 0 {
		t.Fatalf("browserctl %v: %s", args, got)
	}
	return got.stdout
}

// withoutTerminal runs browserctl as an agent's shell would, with yes on stdin.
func (h *home) withoutTerminal(t *testing.T, args ...string) result {
	t.Helper()
	command := h.command(t.TempDir(), "browserctl", args...)
	command.Stdin, command.SysProcAttr = strings.NewReader("yes\n"), &syscall.SysProcAttr{Setsid: true}
	return finish(t, command)
}

// asks runs a script that must end in an ask, and returns its id.
func (a *agent) asks(script string, flags ...string) string {
	a.t.Helper()
	failure := a.fails(script, wire.ApprovalRequired, flags...)
	if failure.Ask == "" {
		a.t.Fatalf("no ask came with %+v", failure)
	}
	return failure.Ask
}

func (a *agent) openAsks() (asks []wire.Ask) {
	a.t.Helper()
	got := a.cli("asks", "--json")
	if err := json.Unmarshal([]byte(got.stdout), &asks); err != nil {
		a.t.Fatal(got)
	}
	return asks
}
