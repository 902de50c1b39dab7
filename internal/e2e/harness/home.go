package harness

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Home is a RUN_HOME, and so one daemon with its browser.
type Home struct {
	Dir string
	Env []string
}

// HomeAt keeps the developer's display, keychain, proxy and space away from the tests.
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
	return h
}

// NewHome returns a home of the test's own, with that config.toml unless it is empty.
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
		if log, _ := os.ReadFile(filepath.Join(h.Dir, "daemon.log")); bytes.Contains(log, []byte("goroutine ")) {
			t.Errorf("the daemon crashed:\n%s", log)
		}
	})
	return h
}

func (h *Home) Configure(t *testing.T, config string) {
	t.Helper()
	WriteFile(t, filepath.Join(h.Dir, "config.toml"), config)
}

func (h *Home) Stop() { _ = h.Command("/", "browserctl", "stop").Run() }

// Command prepares a built command in a working folder.
func (h *Home) Command(dir, name string, args ...string) *exec.Cmd {
	command := exec.Command(Binary(name), args...)
	command.Dir, command.Env = dir, h.Env
	return command
}
