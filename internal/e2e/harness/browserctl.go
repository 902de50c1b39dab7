package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"run-browser/internal/wire"
)

// Browserctl runs browserctl on a terminal, and types the answers at its prompts in
// turn; at any further prompt, the end of input. The result's stdout is all that
// the terminal showed.
func (h *Home) Browserctl(t *testing.T, args []string, answers ...string) Result {
	t.Helper()
	return h.BrowserctlIn(t, t.TempDir(), args, answers...)
}

// BrowserctlIn is Browserctl in a given working folder.
func (h *Home) BrowserctlIn(t *testing.T, dir string, args []string, answers ...string) Result {
	t.Helper()
	command := h.Command(dir, "browserctl", args...)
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
		if !EndsInPrompt(screen) {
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
	return Result{Stdout: strings.ReplaceAll(string(screen), "\r\n", "\n"), Exit: command.ProcessState.ExitCode()}
}

// EndsInPrompt reports whether browserctl's output ends in a question to the user.
func EndsInPrompt(screen []byte) bool {
	line := screen[bytes.LastIndexByte(screen, '\n')+1:]
	return bytes.HasSuffix(line, []byte(": ")) && (bytes.HasPrefix(line, []byte("Type yes")) || bytes.HasPrefix(line, []byte("Enter the")))
}

// Confirm runs browserctl, which must succeed, answers yes, and returns what the terminal showed.
func (h *Home) Confirm(t *testing.T, args ...string) string {
	t.Helper()
	got := h.Browserctl(t, args, "yes")
	if got.Exit != 0 {
		t.Fatalf("browserctl %v: %s", args, got)
	}
	return got.Stdout
}

// BrowserctlWithoutTerminal runs browserctl as an agent's shell would, with yes on stdin.
func (h *Home) BrowserctlWithoutTerminal(t *testing.T, args ...string) Result {
	t.Helper()
	command := h.Command(t.TempDir(), "browserctl", args...)
	command.Stdin, command.SysProcAttr = strings.NewReader("yes\n"), &syscall.SysProcAttr{Setsid: true}
	return RunCommand(t, command)
}

// NeedsApproval runs a script that must fail with approval_required, and returns the approval request's id.
func (a *Agent) NeedsApproval(script string, flags ...string) string {
	a.T.Helper()
	failure := a.Fails(script, wire.ApprovalRequired, flags...)
	if failure.Ask == "" {
		a.T.Fatalf("no approval request came with %+v", failure)
	}
	return failure.Ask
}

// PendingApprovals returns the open approval requests of all spaces in the home.
func (a *Agent) PendingApprovals() (asks []wire.Ask) {
	a.T.Helper()
	got := a.CLI("asks", "--json")
	if err := json.Unmarshal([]byte(got.Stdout), &asks); err != nil {
		a.T.Fatal(got)
	}
	return asks
}

// BorrowTab borrows one of the user's tabs, and approves that as the user.
func (a *Agent) BorrowTab(tab, options string) {
	a.T.Helper()
	script := fmt.Sprintf("await borrowTab(%q, {%s})", tab, options)
	a.Home.Confirm(a.T, "approve", a.NeedsApproval(script))
	a.MustRun(script)
}

// TakeOver takes control of the agent's space as the user.
func (a *Agent) TakeOver() {
	a.T.Helper()
	if got := a.Home.BrowserctlWithoutTerminal(a.T, "take", a.Space); got.Exit != 0 {
		a.T.Fatal(got)
	}
}

// SavePassword adds a vault entry. A command prints its password, so it needs neither a keychain nor a passphrase.
func (h *Home) SavePassword(t *testing.T, site, user, password string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "password")
	WriteFile(t, path, password+"\n")
	h.Confirm(t, "vault", "add", site, "--user", user, "--", "cat", path)
}
