package vault

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"run-browser/internal/wire"
)

const maxCommandOutput = 64 << 10

// pinCommand replaces the program's name with its full path, so that the PATH of whoever later starts the daemon can't
// change which program runs.
func pinCommand(command []string) ([]string, error) {
	if len(command) == 0 {
		return nil, wire.Errorf(wire.Usage, "The password command is empty.")
	}
	program, err := exec.LookPath(command[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "There is no program %q.", command[0]).
			WithHint("Give its full path, and pass each argument separately, because no shell runs it.")
	}
	return slices.Concat([]string{program}, command[1:]), nil
}

// runCommand returns the first line that a command prints. Its errors never include the command's output.
func runCommand(ctx context.Context, command []string) (Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, promptTimeout)
	defer cancel()
	var output headWriter
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir, process.Stdout = "/", &output
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	// An agent that the command starts, such as gpg's, may keep the pipe open.
	process.WaitDelay = 200 * time.Millisecond
	err := process.Run()

	line, _, whole := bytes.Cut(output.head, []byte("\n"))
	line = bytes.TrimSuffix(line, []byte("\r"))
	var problem string
	switch {
	case err != nil && ctx.Err() != nil:
		problem = "didn't finish in time"
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		problem = "failed (" + err.Error() + ")"
	case len(line) == 0:
		problem = "printed no password on its first line"
	case !whole && len(output.head) == maxCommandOutput:
		problem = "printed too much for a password"
	default:
		return NewSecret(string(line)), nil
	}
	return Secret{}, wire.Errorf(wire.ApprovalRequired, "The password command %s %s.", filepath.Base(command[0]), problem).
		WithHint("Ask the user to unlock their password manager, and to try the command that browserctl vault list shows.")
}

// A headWriter keeps the start of what it is given.
type headWriter struct{ head []byte }

func (w *headWriter) Write(p []byte) (int, error) {
	w.head = append(w.head, p[:min(len(p), maxCommandOutput-len(w.head))]...)
	return len(p), nil
}
