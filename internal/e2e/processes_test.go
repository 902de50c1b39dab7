package e2e

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"run-browser/internal/app/client"
	"run-browser/internal/app/daemon"
)

type process struct {
	pid, parent int
	command     string
}

func processes(t *testing.T) (all []process) {
	out, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) > 3 && !strings.HasPrefix(fields[2], "Z") {
			pid, _ := strconv.Atoi(fields[0])
			parent, _ := strconv.Atoi(fields[1])
			all = append(all, process{pid, parent, line})
		}
	}
	return all
}

// descendants returns the processes below one whose command holds part.
func descendants(t *testing.T, ancestor int, part string) (pids []int) {
	all, family := processes(t), []int{ancestor}
	for i := 0; i < len(family); i++ {
		for _, p := range all {
			if p.parent == family[i] {
				family = append(family, p.pid)
				if strings.Contains(p.command, part) {
					pids = append(pids, p.pid)
				}
			}
		}
	}
	return pids
}

// alive reports whether a process runs. One that only waits to be reaped doesn't.
func alive(t *testing.T, pid int) bool {
	return slices.ContainsFunc(processes(t), func(p process) bool { return p.pid == pid })
}

// pidOf returns the id of the home's own "daemon" or "browser", and starts both if need be.
func (a *agent) pidOf(which string) int {
	a.t.Helper()
	report := a.cli("doctor").stdout
	found := regexp.MustCompile(`(?m)^\w+ +` + which + ` .*process (\d+)`).FindStringSubmatch(report)
	if found == nil {
		a.t.Fatalf("doctor names no process of the %s:\n%s", which, report)
	}
	pid, _ := strconv.Atoi(found[1])
	return pid
}

// signalProcess signals the home's own "daemon" or "browser", and returns when it is gone.
func (a *agent) signalProcess(which string, signal syscall.Signal) {
	a.t.Helper()
	pid := a.pidOf(which)
	if err := syscall.Kill(pid, signal); err != nil {
		a.t.Fatal(err)
	}
	eventually(a.t, "the "+which+" exited", func() bool { return !alive(a.t, pid) })
}

// killPart kills a daemon, or each "worker", "renderer" or "browser" below it.
func killPart(t *testing.T, daemonPID int, part string) {
	victims := []int{daemonPID}
	if part != "daemon" {
		victims = descendants(t, daemonPID, map[string]string{"worker": "__worker", "renderer": "--type=renderer", "browser": "--no-startup-window"}[part])
	}
	for _, pid := range victims {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// client talks to the home's daemon from this process, as run would from dir.
func (h *home) client(t *testing.T, dir string) *client.Client {
	t.Helper()
	at, err := client.At(h.dir, binary("run"))
	if err != nil {
		t.Fatal(err)
	}
	at.Env, at.Dir = h.env, dir
	return at
}

// daemonInProcess serves a new home from this process, whose goroutines and heap a test can then count.
func daemonInProcess(t *testing.T, idle time.Duration) (at *client.Client, exited <-chan error) {
	h := homeAt(t.TempDir())
	at = h.client(t, t.TempDir())
	ready, done := make(chan error, 1), make(chan error, 1)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(done)
		done <- daemon.Serve(ctx, daemon.Options{Home: h.dir, Executable: binary("run"), Idle: idle, Ready: func(err error) { ready <- err }})
	}()
	t.Cleanup(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	if err := <-ready; err != nil {
		t.Fatal(err)
	}
	return at, done
}
