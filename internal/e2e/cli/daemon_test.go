package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
)

func TestRacingClientsStartOneDaemon(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	var clients sync.WaitGroup
	for i := range 8 {
		clients.Go(func() {
			if got := a.CLI("-e", fmt.Sprintf("await useOrCreateTaskSpace('racer %d')", i)); got.Exit != 0 {
				t.Error(got)
			}
		})
	}
	clients.Wait()
	// Had there been two daemons, each would have only some of the spaces.
	a.Prints("return (await listTaskSpaces()).length", "8")
	if _, err := os.Stat(filepath.Join(a.Home.Dir, "browser")); err == nil {
		t.Error("a browser was launched though no script needed one")
	}
}

func TestStopReturnsWhenAllIsGone(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	daemonPID, browserPID := a.PID("daemon"), a.PID("browser")
	waiting := a.StartUntilOutput("await listTabs(); cliLog('holding'); await wait(60)")
	if got := a.CLI("stop"); got.Exit != 0 {
		t.Fatal(got)
	}
	if harness.Alive(t, daemonPID) || harness.Alive(t, browserPID) {
		t.Errorf("after stop: daemon alive %v, browser alive %v", harness.Alive(t, daemonPID), harness.Alive(t, browserPID))
	}
	if _ = waiting.Wait(); waiting.ProcessState.ExitCode() != wire.BrowserUnavailable.Exit() {
		t.Errorf("the running script ended with %v", waiting.ProcessState)
	}
}

func TestAChangedBinaryReplacesTheDaemon(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	old := a.PID("daemon")
	changed := filepath.Join(t.TempDir(), "run")
	harness.WriteExecutable(t, changed, harness.ReadFile(t, harness.Binary("run"))+"changed")
	command := a.Command("-e", "return 1")
	command.Path = changed
	if got := harness.RunCommand(t, command); got.Stdout != "1\n" {
		t.Fatal(got)
	}
	harness.Eventually(t, "the old daemon exits", func() bool { return !harness.Alive(t, old) })
}

func TestTheTimeLimitCoversTheWaitForAnotherBuild(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	changed := filepath.Join(t.TempDir(), "run")
	harness.WriteExecutable(t, changed, harness.ReadFile(t, harness.Binary("run"))+"changed")
	run := func(args ...string) string {
		command := a.Command(args...)
		command.Path = changed
		return fmt.Sprint(harness.RunCommand(t, command))
	}
	holding := a.StartUntilOutput("cliLog('holding'); await wait(90)")
	harness.Contains(t, run("--timeout", "0.1", "-e", "return 1"), "limit: the script was not run", "another build")
	_ = holding.Process.Kill()
	_ = holding.Wait()
	harness.Contains(t, run("-e", "return 'ran ' + 'after all'"), "ran after all")
}

func TestAnIdleDaemonExitsOnlyWithoutSpaces(t *testing.T) {
	t.Parallel()
	h, watchIdle := harness.DaemonInProcess(t, 500*time.Millisecond)
	at := h.Client(t, t.TempDir())
	run := func(source string) {
		if result := at.Run(t.Context(), wire.Script{Source: source}, func(wire.Event) {}); result.Error != nil {
			t.Fatal(result.Error)
		}
	}
	run("await useOrCreateTaskSpace('kept')")
	exited := watchIdle()
	select {
	case err := <-exited:
		t.Fatal("the daemon exited with a space:", err)
	case <-time.After(1500 * time.Millisecond):
	}
	run("await completeTaskSpace('kept', { keep: false })")
	if err := <-exited; err != nil {
		t.Fatal(err)
	}
}

func TestALostOrStaleSocketIsMended(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	at, err := endpoint.Prepare(a.Home.Dir)
	if err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, at.Socket(), "left by a daemon that was killed")
	a.MustRun("await listTabs()")
	if info, err := os.Stat(at.Socket()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is not the user's alone: %v, %v", info, err)
	}
	if err := os.Remove(at.Socket()); err != nil {
		t.Fatal(err)
	}
	a.Prints("return (await listTaskSpaces()).length", "1")
}

func TestTheDaemonHoldsNoPipeOfTheShell(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// Output returns only when every holder of the pipe has closed it.
	shell := exec.CommandContext(ctx, "sh", "-c", `"$0" -e 'return 1' 7>&1 2>&1 | cat`, harness.Binary("run"))
	shell.Env, shell.WaitDelay = a.Home.Env, time.Second
	if out, err := shell.Output(); err != nil || string(out) != "1\n" {
		t.Fatalf("%q, %v", out, err)
	}
}

func TestOddHomesWork(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"내 폴더 with spaces", strings.Repeat("long/", 40) + "home"} {
		h := harness.HomeAt(filepath.Join(t.TempDir(), name))
		t.Cleanup(h.Stop)
		a := h.Agent(t)
		a.Open(`<a download="결과.txt" href="data:,saved">Save</a>`)
		a.Prints("await click('a'); cliLog(await readFile((await waitForDownload()).path))", "saved")
	}
}

func TestAnEndedClientFreesItsSpace(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		a := harness.NewAgent(t)
		holder := a.StartUntilOutput("await listTabs(); cliLog('holding'); for (;;);")
		if err := holder.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if _ = holder.Wait(); signal == syscall.SIGINT && holder.ProcessState.ExitCode() != 130 {
			t.Errorf("after Ctrl-C: %v", holder.ProcessState)
		}
		a.Prints("return await listTabs()", "[]", "--timeout", "30")
	}
}

// serveBarrier returns a URL that answers only once that many requests are waiting.
func serveBarrier(t *testing.T, callers int) string {
	var all sync.WaitGroup
	all.Add(callers)
	s := harness.Serve(t, nil)
	s.Mux.HandleFunc("/meet", func(http.ResponseWriter, *http.Request) {
		all.Done()
		all.Wait()
	})
	return s.Base + "meet"
}

func TestHelpersOverlap(t *testing.T) {
	t.Parallel()
	url := serveBarrier(t, 3)
	harness.NewAgent(t).MustRun(fmt.Sprintf("await Promise.all([serverFetch(%[1]q), fetch(%[1]q), openOrReuseTab(%[1]q)])", url))
}

func TestSpacesRunInParallel(t *testing.T) {
	t.Parallel()
	url, a := serveBarrier(t, 2), harness.NewAgent(t)
	script := fmt.Sprintf("await listTabs(); cliLog('holding'); await serverFetch(%q)", url)
	first := a.StartUntilOutput(script)
	t.Run("other", func(t *testing.T) { harness.NewAgent(t).MustRun(script) })
	if err := first.Wait(); err != nil {
		t.Error(err)
	}
}

func TestRunsInOneSpaceQueue(t *testing.T) {
	t.Parallel()
	url, a := serveBarrier(t, 2), harness.NewAgent(t)
	first := a.StartUntilOutput(fmt.Sprintf("await js('window.order = [1]'); cliLog('holding'); await serverFetch(%q, { timeout: 90 }); await js('order.push(2)')", url))
	harness.Contains(t, a.Fails("await listTabs()", wire.Limit, "--timeout", "0.3").Hint, "queued for space")

	second := a.StartUntilOutput("cliLog('asking'); await js('order.push(3)')")
	var spaces []wire.Space
	if err := json.Unmarshal([]byte(a.CLI("spaces", "--json").Stdout), &spaces); err != nil {
		t.Fatal(err)
	}
	for _, space := range spaces {
		if space.Name == a.Space && !space.Busy {
			t.Error("the space is not shown as in use")
		}
	}
	// A run that never uses the space needn't wait for it.
	a.MustRun(fmt.Sprintf("await serverFetch(%q)", url))
	if first.Wait() != nil || second.Wait() != nil {
		t.Fatal("a queued run failed")
	}
	a.Prints("return await js('order')", "[1,2,3]")
}

func TestARunLetsGoWhenItSwitches(t *testing.T) {
	t.Parallel()
	url, a := serveBarrier(t, 2), harness.NewAgent(t)
	first := a.StartUntilOutput(fmt.Sprintf("await listTabs(); await useOrCreateTaskSpace('elsewhere'); cliLog('switched'); await serverFetch(%q)", url))
	a.MustRun(fmt.Sprintf("await listTabs(); await serverFetch(%q)", url))
	if err := first.Wait(); err != nil {
		t.Error(err)
	}
}

func TestEndlessPageCodeEndsWithItsScript(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Open("<p>Still here</p>")
	harness.Contains(t, a.Fails("await js('for (;;);')", wire.Limit, "--timeout", "2").Message, "js() was pending")
	a.Prints("cliLog(await getText('p'))", "Still here")
}

func TestASourceOverTheLimit(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	a.Prints("//"+strings.Repeat("x", wire.MaxSource-20)+"\nreturn 1", "1")
	harness.Contains(t, a.Fails("//"+strings.Repeat("x", wire.MaxSource), wire.Limit).Message, "8 MB")
}
