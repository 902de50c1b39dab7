// Package harness is what the end-to-end tests share: the built commands, homes
// with a daemon each, an agent that calls `run`, and servers on loopback.
package harness

import (
	"errors"
	"flag"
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

// Scratch is a temporary folder that lasts as long as the test process.
var Scratch string

// Main builds the commands and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	// go test runs one package for each core, and a test often waits, so a few
	// tests in each keep the cores busy. More would only start more browsers.
	// A -parallel on the command line is parsed later, and wins.
	if err := flag.Set("test.parallel", "3"); err != nil {
		return err
	}
	if Scratch, err = os.MkdirTemp("", "run-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(Scratch)
	if err := build(filepath.Join(Scratch, "bin")); err != nil {
		return fmt.Errorf("building the commands: %w", err)
	}
	sharedHome = HomeAt(filepath.Join(Scratch, "home"))
	m.Run()
	sharedHome.Stop()
	return errors.Join(sharedHome.crash(), raceReports())
}

// raceLog is the prefix of the files to which the commands' race detector writes.
func raceLog() string { return filepath.Join(Scratch, "race") }

// raceReports returns the data races that any command has reported.
func raceReports() error {
	paths, err := filepath.Glob(raceLog() + ".*")
	for _, path := range paths {
		report, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr, fmt.Errorf("a command has a data race:\n%s", report))
	}
	return err
}

// build puts the commands in dir. They are linked under bin/, where go build
// leaves them alone while they are up to date, so all packages share one link.
// Each package runs a copy, because a daemon restarts when its file changes.
func build(dir string) error {
	linked, err := filepath.Abs(filepath.Join(Repo, "bin", buildFolder))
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
	command := exec.Command("go", "build", "-trimpath", raceFlag, "-o", linked+"/", "./cmd/...")
	command.Dir, command.Env, command.Stderr = Repo, append(os.Environ(), cgoSetting), os.Stderr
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
