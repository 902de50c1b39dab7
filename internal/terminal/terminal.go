// Package terminal prompts the user on the controlling terminal. It never reads stdin, so an answer can't be piped in.
package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// Kind is the sort of secret that a prompt asks for.
type Kind string

// The kinds of secret.
const (
	Password   Kind = "password"
	Passphrase Kind = "passphrase"
)

// Require fails, with the same error as a prompt, if there is no terminal.
func Require() error {
	tty, err := open()
	if err != nil {
		return err
	}
	return tty.Close()
}

// Confirm shows text, and reports whether the user then typed yes. Without a terminal the error is
// wire.ApprovalRequired.
func Confirm(text string) (bool, error) {
	answer, err := ask(text, "Type yes to go ahead: ", true)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return strings.EqualFold(strings.TrimSpace(answer), "yes"), err
}

// Secret shows text, and reads one line without echoing it. With no terminal,
// or an empty answer, the error is wire.ApprovalRequired.
func Secret(text string, kind Kind) (string, error) {
	answer, err := ask(text, "Enter the "+string(kind)+": ", false)
	if errors.Is(err, io.EOF) || err == nil && answer == "" {
		return "", wire.Errorf(wire.ApprovalRequired, "No %s was typed.", kind)
	}
	return answer, err
}

// clean makes text safe to show in a prompt.
func clean(text string) string { return plain.Visible(stripSequences(text)) }

// stripSequences removes whole colour and cursor sequences, whose parameters would otherwise remain as stray text.
func stripSequences(text string) string {
	parts := strings.Split(text, "\x1b[")
	for i := 1; i < len(parts); i++ {
		rest := strings.TrimLeft(parts[i], "0123456789;:?")
		if rest != "" && rest[0] >= '@' && rest[0] <= '~' {
			parts[i] = rest[1:]
		}
	}
	return strings.Join(parts, "")
}

func open() (*os.File, error) {
	// This opens the file in blocking mode, because macOS can't poll /dev/tty.
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, wire.Errorf(wire.ApprovalRequired, "this command needs the user at a terminal, but it has no terminal").
			WithHint("Ask the user to run this command in their own terminal.")
	}
	return os.NewFile(uintptr(fd), "/dev/tty"), nil
}

func ask(text, prompt string, echo bool) (string, error) {
	tty, err := open()
	if err != nil {
		return "", err
	}
	defer tty.Close()
	restore, err := setMode(int(tty.Fd()), echo)
	if err != nil {
		return "", wire.Errorf(wire.ApprovalRequired, "The terminal can't be used: %v.", err)
	}
	defer restore()

	if text = strings.TrimRight(clean(text), "\n"); text != "" {
		prompt = text + "\n" + prompt
	}
	if _, err := fmt.Fprint(tty, prompt); err != nil {
		return "", err
	}
	answer, err := readLine(tty)
	if !echo || err != nil {
		fmt.Fprintln(tty)
	}
	return answer, err
}

// setMode turns on line editing and sets the echo. It is called before the prompt is shown, so that even an immediate
// answer is hidden. An interrupt restores the terminal before the process exits.
func setMode(fd int, echo bool) (restore func(), err error) {
	before, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	mode, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return nil, err
	}
	mode.Lflag |= unix.ICANON | unix.ISIG | unix.ECHO
	mode.Iflag |= unix.ICRNL
	if !echo {
		mode.Lflag &^= unix.ECHO
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	go func() {
		if caught, ok := (<-signals).(syscall.Signal); ok {
			_ = term.Restore(fd, before)
			signal.Stop(signals)
			_ = syscall.Kill(os.Getpid(), caught)
		}
	}()
	restore = func() {
		_ = term.Restore(fd, before)
		signal.Stop(signals)
		close(signals)
	}
	if err := unix.IoctlSetTermios(fd, setTermios, mode); err != nil {
		restore()
		return nil, err
	}
	return restore, nil
}

// readLine doesn't read past the end of the line, because what follows may answer the next prompt.
func readLine(tty io.Reader) (string, error) {
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if _, err := io.ReadFull(tty, next); err != nil {
			return "", err
		}
		if next[0] == '\n' {
			return string(line), nil
		}
	}
}
