package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Home is a RUN_HOME, which has one daemon and one browser.
type Home struct {
	Dir string
	Env []string
}

var sharedHome *Home

// SharedHome returns the home that a package's tests share. It has no config, and a test must not
// configure or stop it. Use it where you can, because every other home starts another browser.
func SharedHome() *Home { return sharedHome }

// HomeAt returns the home in dir. Its environment lacks the developer's display, keychain, proxy and space.
func HomeAt(dir string) *Home {
	h := &Home{Dir: dir}
	foreign := regexp.MustCompile(`(?i)^(DISPLAY|WAYLAND_DISPLAY|DBUS_SESSION_BUS_ADDRESS|RUN_SPACE|RUN_HOME|\w+_proxy)=`)
	for _, entry := range os.Environ() {
		if !foreign.MatchString(entry) {
			h.Env = append(h.Env, entry)
		}
	}
	// On macOS, an SSH session is what has no display.
	h.Env = append(h.Env, "RUN_HOME="+dir, "SSH_CONNECTION=test", "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(dir, "no-bus"))
	// By default, a program with the race detector sleeps for a second as it exits.
	h.Env = append(h.Env, "GORACE=atexit_sleep_ms=0 log_path="+raceLog())
	return h
}

// NewHome returns a home for this test alone. It has no config.toml if config is empty.
func NewHome(t *testing.T, config string) *Home {
	t.Helper()
	h := HomeAt(t.TempDir())
	if config != "" {
		h.Configure(t, config)
	}
	t.Cleanup(func() {
		h.Stop()
		// The browser of a killed daemon writes to its profile until it has exited.
		Eventually(t, "the home's browsers have exited", func() bool {
			return !slices.ContainsFunc(Processes(t), func(p Process) bool {
				return strings.Contains(p.Command, "--user-data-dir="+filepath.Join(h.Dir, "browser"))
			})
		})
		if err := h.crash(); err != nil {
			t.Error(err)
		}
	})
	return h
}

// crash returns the daemon's log as an error if it contains a stack trace.
func (h *Home) crash() error {
	if log, _ := os.ReadFile(filepath.Join(h.Dir, "daemon.log")); bytes.Contains(log, []byte("goroutine ")) {
		return fmt.Errorf("the daemon crashed:\n%s", log)
	}
	return nil
}

// Configure replaces the home's config.toml.
func (h *Home) Configure(t *testing.T, config string) {
	t.Helper()
	if h == sharedHome {
		t.Fatal("other tests use the shared home; call NewHome to get one that you can configure")
	}
	WriteFile(t, filepath.Join(h.Dir, "config.toml"), config)
}

// Stop ends the daemon and its browser. The next command starts them again.
func (h *Home) Stop() { _ = h.Command("/", "browserctl", "stop").Run() }

// Command prepares a built command in a working folder.
func (h *Home) Command(dir, name string, args ...string) *exec.Cmd {
	command := exec.Command(Binary(name), args...)
	command.Dir, command.Env = dir, h.Env
	return command
}
