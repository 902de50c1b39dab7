// Package harness is what the end-to-end tests share: the built commands, homes
// with a daemon each, an agent that calls `run`, and servers on loopback.
package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Repo is the top of the checkout, relative to a package under internal/e2e.
const Repo = "../../.."

var (
	// Scratch is a temporary folder that lasts as long as the test process.
	Scratch string

	stopSharedHome = func() {}
	// SharedHome returns the home without a config that a package's tests share.
	SharedHome = sync.OnceValue(func() *Home {
		h := HomeAt(filepath.Join(Scratch, "home"))
		stop := serveSharedHome(h.Dir)
		stopSharedHome = func() { h.Stop(); stop() }
		return h
	})
)

// Main builds the commands and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if Scratch, err = os.MkdirTemp("", "run-e2e-"); err == nil {
		defer os.RemoveAll(Scratch)
		err = build(filepath.Join(Scratch, "bin"))
	}
	if err != nil {
		panic(fmt.Errorf("building the commands: %w", err))
	}
	m.Run()
	stopSharedHome()
}

// build puts the commands in dir. They are linked in bin/e2e, where go build
// leaves them alone while they are up to date, so all packages share one link.
// Each package runs a copy, because a daemon restarts when its file changes.
func build(dir string) error {
	linked, err := filepath.Abs(filepath.Join(Repo, "bin", "e2e"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(linked, 0o755); err != nil {
		return err
	}
	lock := flock.New(linked + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	command := exec.Command("go", "build", "-trimpath", "-o", linked+"/", "./cmd/...")
	command.Dir, command.Env, command.Stderr = Repo, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	return os.CopyFS(dir, os.DirFS(linked))
}

// Binary returns the path of a built command.
func Binary(name string) string {
	dependOnSources()
	return filepath.Join(Scratch, "bin", name)
}

// dependOnSources makes go test discard a cached result when any file of the
// checkout changes. go test can't see what go build read, but it records the
// size and time of every entry of a folder that a running test lists.
var dependOnSources = sync.OnceFunc(func() {
	err := filepath.WalkDir(Repo, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		panic(err)
	}
})
