//go:build amd64 || arm64

package confine

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

const probeArgument = "__probe"

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == probeArgument {
		probe(os.Args[2], os.Args[3], os.Args[4])
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// probe confines this process by one means, and prints what it can still do.
func probe(means, folder, address string) {
	var err error
	switch means {
	case "landlock":
		err = restrictAccess()
	case "seccomp":
		err = filterCalls()
	case "all":
		Process()
	}
	if err != nil {
		fmt.Println(err)
	}
	report := func(name string, err error) {
		if err == nil {
			fmt.Println(name)
		}
	}
	_, err = os.ReadFile(filepath.Join(folder, "file"))
	report("read", err)
	report("write", os.WriteFile(filepath.Join(folder, "new"), nil, 0o600))
	_, err = net.Dial("tcp", address)
	report("connect", err)
	_, err = syscall.ForkExec(os.Args[0], []string{os.Args[0], "-test.list=^$"}, nil)
	report("exec", err)
	report("signal", syscall.Kill(os.Getppid(), 0))

	const threads = 16
	var locked sync.WaitGroup
	locked.Add(threads)
	for range threads {
		go func() {
			runtime.LockOSThread()
			locked.Done()
			select {}
		}()
	}
	locked.Wait()
	report("threads", nil)
}

func canDo(t *testing.T, means string) []string {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "file"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	output, err := exec.CommandContext(t.Context(), os.Args[0], probeArgument, means, folder, listener.Addr().String()).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return strings.Fields(string(output))
}

func TestConfinedProcessKeepsOnlyThreads(t *testing.T) {
	for means, want := range map[string]string{
		"none":    "read write connect exec signal threads",
		"seccomp": "threads",
		"all":     "threads",
	} {
		if got := strings.Join(canDo(t, means), " "); got != want {
			t.Errorf("%s: it can %q, want %q", means, got, want)
		}
	}
}

func TestLandlockAloneHoldsWhatTheKernelOffers(t *testing.T) {
	abi, err := landlocksys.LandlockGetABIVersion()
	t.Logf("Landlock ABI %d, %v", abi, err)
	got := canDo(t, "landlock")
	if err != nil && !slices.Contains(got, "kernel") {
		t.Errorf("no Landlock, and no word of it: %q", got)
	}
	for action, since := range map[string]int{"read": 1, "write": 1, "exec": 1, "connect": 4, "signal": 6} {
		if err == nil && abi >= since && slices.Contains(got, action) {
			t.Errorf("it can %s", action)
		}
	}
}
