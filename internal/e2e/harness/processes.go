package harness

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"run-browser/internal/app/client"
	"run-browser/internal/app/daemon"
)

// Process is a line of ps.
type Process struct {
	PID, parent int
	Command     string
}

// Processes lists the machine's processes, without zombies.
func Processes(t *testing.T) (all []Process) {
	out, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) > 3 && !strings.HasPrefix(fields[2], "Z") {
			pid, _ := strconv.Atoi(fields[0])
			parent, _ := strconv.Atoi(fields[1])
			all = append(all, Process{pid, parent, line})
		}
	}
	return all
}

// Descendants returns the processes below ancestor whose command line contains part.
func Descendants(t *testing.T, ancestor int, part string) (pids []int) {
	all, family := Processes(t), []int{ancestor}
	for i := 0; i < len(family); i++ {
		for _, p := range all {
			if p.parent == family[i] {
				family = append(family, p.PID)
				if strings.Contains(p.Command, part) {
					pids = append(pids, p.PID)
				}
			}
		}
	}
	return pids
}

// Alive reports whether a process is running. A zombie is not.
func Alive(t *testing.T, pid int) bool {
	return slices.ContainsFunc(Processes(t), func(p Process) bool { return p.PID == pid })
}

// PID returns the id of the home's own "daemon" or "browser", and starts both if need be.
func (a *Agent) PID(which string) int {
	a.T.Helper()
	var found []string
	// On a busy machine, doctor may give up before the browser has started.
	Eventually(a.T, "doctor names the process of the "+which, func() bool {
		found = regexp.MustCompile(`(?m)^\w+ +` + which + ` .*process (\d+)`).FindStringSubmatch(a.CLI("doctor").Stdout)
		return found != nil
	})
	pid, _ := strconv.Atoi(found[1])
	return pid
}

// SignalProcess signals the home's own "daemon" or "browser", and returns when it is gone.
func (a *Agent) SignalProcess(which string, signal syscall.Signal) {
	a.T.Helper()
	pid := a.PID(which)
	if err := syscall.Kill(pid, signal); err != nil {
		a.T.Fatal(err)
	}
	Eventually(a.T, "the "+which+" exited", func() bool { return !Alive(a.T, pid) })
}

// KillProcesses kills a daemon, or each "worker", "renderer" or "browser" below it.
func KillProcesses(t *testing.T, daemonPID int, part string) {
	pids := processesOf(t, daemonPID, part)
	signalAll(pids, syscall.SIGKILL)
	if part == "worker" {
		// Until the daemon has reaped its spare worker, it could give that one the next script.
		Eventually(t, "the workers are reaped", func() bool {
			return !slices.ContainsFunc(pids, func(pid int) bool { return syscall.Kill(pid, 0) == nil })
		})
	}
}

// FreezeProcesses suspends what KillProcesses would kill, until thaw is called or the test ends.
func FreezeProcesses(t *testing.T, daemonPID int, part string) (thaw func()) {
	pids := processesOf(t, daemonPID, part)
	signalAll(pids, syscall.SIGSTOP)
	thaw = sync.OnceFunc(func() { signalAll(pids, syscall.SIGCONT) })
	t.Cleanup(thaw)
	return thaw
}

func processesOf(t *testing.T, daemonPID int, part string) []int {
	victims := []int{daemonPID}
	if part != "daemon" {
		victims = Descendants(t, daemonPID, map[string]string{"worker": "__worker", "renderer": "--type=renderer", "browser": "--no-startup-window"}[part])
	}
	return victims
}

func signalAll(pids []int, signal syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
}

// Client talks to the home's daemon from this process, as run would from dir.
func (h *Home) Client(t *testing.T, dir string) *client.Client {
	t.Helper()
	at, err := client.At(h.Dir, Binary("run"))
	if err != nil {
		t.Fatal(err)
	}
	at.Env, at.Dir = h.Env, dir
	return at
}

// DaemonInProcess serves a new home from this process, whose goroutines and heap a test can then count.
// The daemon exits after idle without a space, but only once the test has called watchIdle.
func DaemonInProcess(t *testing.T, idle time.Duration) (h *Home, watchIdle func() (exited <-chan error)) {
	h = HomeAt(t.TempDir())
	ready, proceed, done := make(chan error), make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(done)
		done <- daemon.Serve(t.Context(), daemon.Options{
			Home: h.Dir, Executable: Binary("run"), Idle: idle,
			Ready: func(err error) { ready <- err; <-proceed },
		})
	}()
	watchIdle = sync.OnceValue(func() <-chan error {
		close(proceed)
		return done
	})
	t.Cleanup(func() {
		if err := <-watchIdle(); err != nil {
			t.Error(err)
		}
	})
	if err := <-ready; err != nil {
		t.Fatal(err)
	}
	return h, watchIdle
}
