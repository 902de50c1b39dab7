package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"run-browser/internal/wire"
)

// TestMain lets the test binary play a program that prompts.
func TestMain(m *testing.M) {
	var answer any
	var err error
	switch os.Args[len(os.Args)-1] {
	case "confirm":
		answer, err = Confirm("Press \x1b[2K\r\x1b[1;31mPay\u202e\a\non shop.example\n")
	case "secret":
		answer, err = Secret("For ann", Passphrase)
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		os.Exit(wire.AsError(err, wire.ScriptError).Code.Exit())
	}
	fmt.Print(answer)
}

func prompter(t *testing.T, prompt string) (*exec.Cmd, *strings.Builder) {
	var printed strings.Builder
	program := exec.CommandContext(t.Context(), os.Args[0], prompt)
	program.Stdin, program.Stdout = strings.NewReader("yes\n"), &printed
	program.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return program, &printed
}

type outcome struct {
	screen, printed string
	exit            int
}

// converse types at the prompt, and checks that the terminal echoes afterwards.
func converse(t *testing.T, prompt, typed string) outcome {
	t.Helper()
	person, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer person.Close()
	program, printed := prompter(t, prompt)
	program.Stderr = tty
	program.SysProcAttr.Setctty, program.SysProcAttr.Ctty = true, 2
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	tty.Close()
	screen := bufio.NewReader(person)
	shown, _ := screen.ReadString(':')
	fmt.Fprint(person, typed)
	rest, _ := io.ReadAll(screen)
	_ = program.Wait()
	if mode, err := unix.IoctlGetTermios(int(person.Fd()), getTermios); err != nil || mode.Lflag&unix.ECHO == 0 {
		t.Errorf("after %q the terminal doesn't echo (%v)", typed, err)
	}
	return outcome{strings.ReplaceAll(shown+string(rest), "\r\n", "\n"), printed.String(), program.ProcessState.ExitCode()}
}

func TestConfirm(t *testing.T) {
	want := outcome{screen: "Press Pay\non shop.example\nType yes to go ahead: yes\n", printed: "true"}
	if got := converse(t, "confirm", "yes\n"); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
	for typed, want := range map[string]string{"YES\r": "true", "no\n": "false", "y\n": "false", "\n": "false", "\x04": "false"} {
		if got := converse(t, "confirm", typed); got.printed != want {
			t.Errorf("typing %q gave %#v, want %s", typed, got, want)
		}
	}
}

func TestSecret(t *testing.T) {
	want := outcome{screen: "For ann\nEnter the passphrase: \n", printed: " sésame "}
	if got := converse(t, "secret", " sésame \n"); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
	for typed, exit := range map[string]int{"\n": 4, "\x04": 4, "half\x03": -1} {
		if got := converse(t, "secret", typed); got.exit != exit || got.printed != "" {
			t.Errorf("typing %q gave %#v, want exit %d", typed, got, exit)
		}
	}
}

func TestStdinIsNoTerminal(t *testing.T) {
	for _, prompt := range []string{"confirm", "secret"} {
		program, printed := prompter(t, prompt)
		_ = program.Run()
		if exit := program.ProcessState.ExitCode(); exit != 4 || printed.Len() > 0 {
			t.Errorf("%s exited %d and printed %q", prompt, exit, printed)
		}
	}
}
