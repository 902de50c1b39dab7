package endpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"run-browser/internal/wire"
)

// Blocked explains a failure to reach or start the daemon.
func Blocked(what string, err error) *wire.Error {
	failure := wire.Errorf(wire.BrowserUnavailable, "%s: %v", what, err)
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.EAFNOSUPPORT):
		return failure.WithHint("%s", sandboxHint(os.Getenv, fmt.Sprintf(
			"A sandbox around this shell, or a file permission, forbids it. `run` needs a Unix socket in %s and its state folder (RUN_HOME): ask the user to let `run` run outside the sandbox.", SocketFolder())))
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return failure.WithHint("The disk is full. Free some space, and run again.")
	}
	return failure.WithHint("See `run doctor`.")
}

// sandboxHint names the form and the setting that work under the coding agent
// whose variables are set. Under any other caller it returns fallback.
func sandboxHint(getenv func(string) string, fallback string) string {
	for _, agent := range []struct{ variable, name, setting string }{
		{"CODEX_SANDBOX", "codex", "Codex's rule for run"},
		{"CODEX_SANDBOX_NETWORK_DISABLED", "codex", "Codex's rule for run"},
		{"CLAUDECODE", "claude-code", `"run *" to sandbox.excludedCommands`},
		{"CODEX_THREAD_ID", "codex", "Codex's rule for run"},
		{"CURSOR_AGENT", "cursor", "run to Cursor's allowlist"},
	} {
		if getenv(agent.variable) != "" {
			return fmt.Sprintf("Your shell's sandbox blocks `run`. Call it as `run FILE.js` or a short `run -e 'CODE'`, with no heredoc, pipe, redirection, backtick, $( or second command. "+
				"If `run FILE.js` alone fails too, ask the user to run `browserctl setup %s`, which adds %s.", agent.name, agent.setting)
		}
	}
	return fallback
}

// tmpLock is the file in which a daemon says which /tmp it listens in. Its text is valid while it is locked.
func (e Endpoint) tmpLock() string { return filepath.Join(e.Home, "tmp.lock") }

// tmpID identifies the folder that this process sees as /tmp. It is not that of
// the socket folder, which is made anew after a cleaner has removed it.
func tmpID() string {
	var tmp syscall.Stat_t
	_ = syscall.Stat(filepath.Dir(SocketFolder()), &tmp) // Prepare has made a folder in it.
	return fmt.Sprintf("%d:%d\n", tmp.Dev, tmp.Ino)
}

// AnnounceTmp lets clients with another /tmp find out that they can't reach this
// daemon. The daemon must have its lock, and call withdraw before it releases that.
func (e Endpoint) AnnounceTmp() (withdraw func()) {
	lock := flock.New(e.tmpLock())
	// A failure only costs those clients their explanation.
	if os.WriteFile(e.tmpLock(), []byte(tmpID()), 0o600) == nil {
		_ = lock.Lock()
	}
	return func() { _ = lock.Close() }
}

// CheckTmp fails if a daemon is running whose socket is in another /tmp than this process sees.
func (e Endpoint) CheckTmp() error {
	lock := flock.New(e.tmpLock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return nil // No daemon has announced itself.
	}
	if theirs, err := os.ReadFile(e.tmpLock()); err != nil || len(theirs) == 0 || string(theirs) == tmpID() {
		return nil // The daemon has gone, or is within reach.
	}
	return wire.Errorf(wire.BrowserUnavailable, "the daemon is running, but its socket can't be seen: it has another /tmp than this shell").
		WithHint("%s", sandboxHint(os.Getenv, fmt.Sprintf(
			"A sandbox gives one of them a private /tmp. Ask the user to let `run` run outside it, or to share %s with it. A daemon that was started in the sandbox ends with `run stop` there.", SocketFolder())))
}
