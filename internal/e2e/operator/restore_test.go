package operator

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// replaceBinary makes another build of `run` replace the daemon.
func replaceBinary(a *harness.Agent) {
	a.T.Helper()
	other := filepath.Join(a.T.TempDir(), "run")
	harness.WriteExecutable(a.T, other, harness.ReadFile(a.T, harness.Binary("run"))+"another build")
	command := a.Command("spaces")
	command.Path = other
	if got := harness.RunCommand(a.T, command); got.Exit != 0 {
		a.T.Fatal(got)
	}
}

func TestASpaceComesBack(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	s := harness.Serve(t, map[string]string{"a.html": "<button>A</button>", "form.html": "<form method=post action=/sent><button>Send</button></form>"})
	var posts atomic.Int32
	s.Mux.HandleFunc("/sent", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		fmt.Fprint(w, "sent")
	})
	const firstRef = "cliLog((await snapshot()).refs[0].ref)"
	ref := a.MustRun(fmt.Sprintf("const first = await openOrReuseTab(%q); await openOrReuseTab(%q); await click('button'); await switchTab(first);"+firstRef,
		s.Base+"a.html", s.Base+"form.html"), "--allow", "127.0.0.1")
	id := a.SpaceInfo().ID

	for name, crash := range map[string]func(){
		"browser killed":  func() { a.SignalProcess("browser", syscall.SIGKILL) },
		"browser ended":   func() { a.SignalProcess("browser", syscall.SIGTERM) },
		"daemon killed":   func() { a.SignalProcess("daemon", syscall.SIGKILL) },
		"daemon ended":    func() { a.SignalProcess("daemon", syscall.SIGTERM) },
		"binary replaced": func() { replaceBinary(a) },
	} {
		ended := a.MustRun("const { id } = await newTaskSpace('brief'); await completeTaskSpace(id, { keep: false }); return id")
		crash()
		got := a.Run("for (const tab of await listTabs()) cliLog(tab.url, tab.active)")
		if want := s.Base + "a.html true\n" + s.Base + "sent false\n"; got.Stdout != want || strings.Count(got.Stderr, "\n") != 1 {
			t.Fatalf("%s: %s", name, got)
		}
		harness.Contains(t, got.Stderr, "restored", "Lost: cookies")
		again := a.Run(firstRef)
		if again.Stderr != "" || strings.TrimSpace(again.Stdout) == ref || a.SpaceInfo().ID != id {
			t.Errorf("%s: the ref was %s and the id %d, and then: %s", name, ref, id, again)
		}
		a.Fails(fmt.Sprintf("await click(%q)", ref), wire.StaleRef)
		ref = strings.TrimSpace(again.Stdout)
		a.Prints("const { id } = await newTaskSpace('later'); await completeTaskSpace(id, { keep: false }); return id > "+ended, "true")
		a.Fails(fmt.Sprintf("await gotoAndWait(%q)", s.Other+"a.html"), wire.Denied)
	}
	if posts.Load() != 1 {
		t.Errorf("the form was posted %d times", posts.Load())
	}

	a.SignalProcess("daemon", syscall.SIGKILL)
	a.CLI("stop")
	a.Prints("return listTaskSpaces()", "[]")
}

func TestAPersonsHoldOutlastsTheDaemon(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	s := harness.Serve(t, nil)
	loads := s.Counter("/page")
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q); await handOffTaskSpace()", s.Base+"page"))
	for _, restart := range []func(){func() { a.SignalProcess("daemon", syscall.SIGKILL) }, func() { replaceBinary(a) }} {
		restart()
		if got := a.CLI("stop"); got.Exit != 4 {
			t.Fatal(got)
		}
		a.Fails("await listTabs()", wire.UserInControl)
	}
	a.TakeOver()
	harness.Eventually(t, "the user got the page back", func() bool { return loads.Load() == 2 })
	if got := h.BrowserctlWithoutTerminal(t, "stop"); got.Exit != 0 {
		t.Fatal(got)
	}
	a.Prints("return listTaskSpaces()", "[]")
}

func TestSavedSpacesOfFormat1(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	path := filepath.Join(h.Dir, "spaces.json")
	sample := harness.ReadFile(t, harness.Repo+"/testdata/formats/spaces-v1.json")

	harness.WriteFile(t, path, sample[:len(sample)/2])
	harness.Contains(t, a.Fails("await listTabs()", wire.Usage).Message, "spaces.json is damaged")
	harness.Contains(t, a.CLI("spaces").Stderr, "spaces.json is damaged")

	// The agent's space has long expired; the user's two never do.
	harness.WriteFile(t, path, sample)
	harness.Eventually(t, "the unused space expired", func() bool { return !strings.Contains(a.CLI("spaces").Stdout, "prices") })
	harness.Contains(t, a.CLI("spaces").Stdout, "4 checkout (agentDelegatedToUser, only shop.example *.pay.example", "7 report (user")
	got := a.Run("return (await useOrCreateTaskSpace('prices')).id")
	harness.Contains(t, got.String(), "10\n", "expired")
}

func TestAnIdleSpaceExpires(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t, "[spaces]\nidle_minutes = 0.01")
	held, idle := h.Agent(t), h.Agent(t)
	held.Space, idle.Space = "held", "idle"
	held.MustRun("await handOffTaskSpace()")
	idle.Prints("await listTabs(); await wait(2); return (await listTaskSpaces()).length", "2")
	harness.Eventually(t, "the idle space expired", func() bool { return idle.SpaceInfo().ID == 0 })
	held.WantOwner(wire.Delegated)
}
