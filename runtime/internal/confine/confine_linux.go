//go:build amd64 || arm64

package confine

import (
	"fmt"
	"os"
	"runtime"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Process permanently stops every thread of this process from opening a file or a socket, starting a process, or
// signalling another one. It returns the mechanisms that are active, and the reason for each that isn't.
func Process() (confined, unconfined []string) {
	// Load what the Go runtime opens on first use: the time zone, and the poller that timers need.
	_, _ = time.Now().Zone()
	time.AfterFunc(time.Hour, func() {}).Stop()

	confined, unconfined = []string{}, []string{}
	for _, means := range []struct {
		name  string
		apply func() error
	}{{"landlock", restrictAccess}, {"seccomp", filterCalls}} {
		if err := means.apply(); err != nil {
			unconfined = append(unconfined, means.name+": "+err.Error())
		} else {
			confined = append(confined, means.name)
		}
	}
	return confined, unconfined
}

// LimitData makes the kernel limit this process's writable memory to size. It never raises an existing limit.
func LimitData(size uint64) {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_DATA, &limit) == nil && limit.Cur > size {
		_ = unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: size, Max: size}) // lowering is always allowed
	}
}

// restrictAccess denies all files and, where the kernel can, TCP and signals.
func restrictAccess() error {
	// Best effort alone would also succeed on a kernel without Landlock.
	if _, err := landlocksys.LandlockGetABIVersion(); err != nil {
		return fmt.Errorf("the kernel doesn't offer it (%w)", err)
	}
	return landlock.V6.BestEffort().Restrict()
}

// filterCalls allows the system calls that the Go runtime needs, with or
// without the C library's threads, and fails all others.
func filterCalls() error {
	allowed := []string{
		"futex", "read", "write", "writev", "close", "nanosleep", "clock_nanosleep", "sched_yield",
		"epoll_pwait", "epoll_ctl", "mmap", "munmap", "mremap", "madvise", "mprotect", "brk",
		"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "restart_syscall",
		"clock_gettime", "gettimeofday", "getrandom", "getpid", "gettid", "sched_getaffinity",
		"pread64", "set_robust_list", "rseq", "exit", "exit_group",
	}
	if runtime.GOARCH == "amd64" {
		allowed = append(allowed, "arch_prctl")
	}
	firstArgument := func(operation seccomp.Operation, value uint64) seccomp.ArgumentConditions {
		return seccomp.ArgumentConditions{{Argument: 0, Operation: operation, Value: value}}
	}
	return seccomp.LoadFilter(seccomp.Filter{
		NoNewPrivs: true,
		Flag:       seccomp.FilterFlagTSync,
		Policy: seccomp.Policy{
			DefaultAction: seccomp.ActionErrno,
			Syscalls: []seccomp.SyscallGroup{
				// A filter can't read clone3's flags. On ENOSYS the C library uses clone.
				{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}},
				{Action: seccomp.ActionAllow, Names: allowed},
				{Action: seccomp.ActionAllow, NamesWithCondtions: []seccomp.NameWithConditions{
					{Name: "clone", Conditions: firstArgument(seccomp.BitsSet, unix.CLONE_THREAD)},
					{Name: "tgkill", Conditions: firstArgument(seccomp.Equal, uint64(os.Getpid()))}, //nolint:gosec // a pid is positive
				}},
			},
		},
	})
}
