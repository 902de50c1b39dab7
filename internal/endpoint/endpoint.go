// Package endpoint says where clients and their daemon meet.
package endpoint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"run-browser/internal/wire"
)

// Arguments by which `run` starts itself as the daemon and as a worker.
const (
	DaemonArg = "__daemon"
	WorkerArg = "__worker"
)

// ReadyFD is the daemon's descriptor on which it says that it listens, or why it can't.
const ReadyFD = 3

// Endpoint is the daemon of one state folder.
type Endpoint struct {
	// Home is the state folder.
	Home string
}

// SocketFolder holds the sockets of all this user's daemons. It is short, and
// the same whatever TMPDIR says.
func SocketFolder() string { return fmt.Sprintf("/tmp/run-browser-%d", os.Getuid()) }

// Prepare makes the state folder and the socket folder, and returns the
// endpoint. It refuses a socket folder that another user could write to.
func Prepare(home string) (Endpoint, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return Endpoint{}, Blocked("the state folder can't be made", err)
	}
	// Every spelling of a folder must lead to one daemon.
	home, err := filepath.EvalSymlinks(home)
	if err != nil {
		return Endpoint{}, Blocked("the state folder can't be read", err)
	}
	return Endpoint{Home: home}, privateFolder(SocketFolder())
}

func privateFolder(path string) error {
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return Blocked("the socket's folder can't be made", err)
	}
	info, err := os.Lstat(path)
	if err != nil {
		return Blocked("the socket's folder can't be read", err)
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() || info.Mode().Perm()&0o077 != 0 {
		return wire.Errorf(wire.BrowserUnavailable, "%s is not a folder that is yours alone", path).WithHint("Remove it, and run again.")
	}
	return nil
}

// Socket returns the socket's path.
func (e Endpoint) Socket() string {
	sum := sha256.Sum256([]byte(e.Home))
	return filepath.Join(SocketFolder(), fmt.Sprintf("%x.sock", sum[:8]))
}

// DaemonLock returns the file that a daemon keeps locked for as long as it lives.
func (e Endpoint) DaemonLock() string { return filepath.Join(e.Home, "daemon.lock") }

// StartLock returns the file that a client locks while it starts a daemon.
func (e Endpoint) StartLock() string { return filepath.Join(e.Home, "start.lock") }

// Log returns the file that takes the daemon's stderr.
func (e Endpoint) Log() string { return filepath.Join(e.Home, "daemon.log") }
