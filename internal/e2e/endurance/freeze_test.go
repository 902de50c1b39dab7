package endurance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// TestEnduranceOfFreezes suspends one of run's processes at a random point of a workload. The run must end while the
// process is still suspended, with true effects, and the space must work again once the process resumes.
func TestEnduranceOfFreezes(t *testing.T) {
	t.Parallel()
	const form = `<form method=post onsubmit="action = '/step?id=' + document.getElementById('id').value + '&'"><input id=id><button>Next</button></form>`
	h, s := harness.NewHome(t, harness.LoginsConfig), harness.ServeShop(t, map[string]string{"/": form, "/step": form})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	a := h.Agent(t)
	random, effects := rand.New(rand.NewPCG(*killSeed, 2)), map[string]string{}
	works := func() { a.Prints("await useLogin('shop.test');"+s.WhoAmI("shop.test"), "session+storage") }
	daemonPID := a.PID("daemon")
	for round := range max(*kills/8, len(victims)) {
		works()
		victim, thaw := victims[round%len(victims)], func() {}
		// The workload is too long to finish, so that only its time limit ends it.
		workload := a.Command("--space", a.Space, "--arg", "url="+s.URL("shop.test"), "--arg", fmt.Sprint("round=", round),
			"--arg", "count=1000", "--timeout", "3", "-e", ordering)
		lines := killDuring(t, workload, 1+random.IntN(4), func() {}, func() {
			if victim != "client" {
				thaw = harness.FreezeProcesses(t, daemonPID, victim)
				return
			}
			// The daemon must free the space without the client's help.
			_ = workload.Process.Signal(syscall.SIGSTOP)
			works()
			_ = workload.Process.Signal(syscall.SIGCONT)
		})
		thaw()
		if workload.ProcessState.ExitCode() == 0 {
			t.Errorf("round %d succeeded with the %s frozen:\n%s", round, victim, strings.Join(lines, "\n"))
		}
		noteEffects(effects, lines)
	}
	works()
	counts := map[string]int{}
	for id, effect := range effects {
		counts[effect]++
		if arrived := s.Count("POST shop.test/step?id=" + id + "&"); !effectFits(effect, arrived) {
			t.Errorf("order %s was reported as %s, and arrived %d times", id, effect, arrived)
		}
	}
	t.Logf("orders by their last report: %v", counts)
	if len(counts) == 0 {
		t.Error("no workload got far enough to be frozen")
	}
}

func TestAFrozenBrowserHangsNothing(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	a.Open("<p>Hello")
	browserPID := a.PID("browser")
	harness.FreezeProcesses(t, a.PID("daemon"), "browser")
	named := fmt.Sprintf("the browser (process %d) is not responding", browserPID)

	var all sync.WaitGroup
	for _, space := range []string{a.Space, "new"} {
		all.Go(func() {
			got := a.CLI("--space", space, "--timeout", "3", "-e", "await openOrReuseTab('about:blank#x')")
			if got.Exit != wire.Limit.Exit() {
				t.Errorf("in space %q: %s", space, got)
			}
			harness.Contains(t, got.Stderr, named)
		})
	}
	harness.Contains(t, a.CLI("doctor").Stdout, named)
	all.Wait()
	a.Prints("return 1", "1")
	if got := a.CLI("stop"); got.Exit != 0 || !strings.Contains(got.Stderr, named) || harness.Alive(t, browserPID) {
		t.Errorf("stop: %s", got)
	}
	a.Prints("return 2", "2")
}

func TestAFrozenDaemonHangsNothing(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	harness.FreezeProcesses(t, a.PID("daemon"), "daemon")
	var all sync.WaitGroup
	for _, args := range [][]string{{"doctor"}, {"stop"}, {"--timeout", "1", "-e", "return 1"}} {
		all.Go(func() {
			if got := a.CLI(args...); got.Exit == 0 || !strings.Contains(got.Stdout+got.Stderr, "the daemon is not responding") {
				t.Errorf("%v: %s", args, got)
			}
		})
	}
	all.Wait()
}
