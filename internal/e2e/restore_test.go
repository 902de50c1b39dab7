package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"run-browser/internal/wire"
)

// replaceBinary has another build of `run` take the daemon's place.
func (a *agent) replaceBinary() {
	a.t.Helper()
	other := filepath.Join(a.t.TempDir(), "run")
	if err := os.WriteFile(other, []byte(readFile(a.t, binary("run"))+"another build"), 0o700); err != nil {
		a.t.Fatal(err)
	}
	command := a.command("spaces")
	command.Path = other
	if got := finish(a.t, command); got.exit != 0 {
		a.t.Fatal(got)
	}
}

func TestASpaceComesBack(t *testing.T) {
	a := newHome(t, "").agent(t)
	s := serve(t, map[string]string{"a.html": "<button>A</button>", "form.html": "<form method=post action=/sent><button>Send</button></form>"})
	var posts atomic.Int32
	s.mux.HandleFunc("/sent", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		fmt.Fprint(w, "sent")
	})
	const firstRef = "cliLog((await snapshot()).refs[0].ref)"
	ref := a.ok(fmt.Sprintf("const first = await openOrReuseTab(%q); await openOrReuseTab(%q); await click('button'); await switchTab(first);"+firstRef,
		s.base+"a.html", s.base+"form.html"), "--allow", "127.0.0.1")
	id := a.listed().ID

	for name, crash := range map[string]func(){
		"browser killed":  func() { a.signalProcess("browser", syscall.SIGKILL) },
		"browser ended":   func() { a.signalProcess("browser", syscall.SIGTERM) },
		"daemon killed":   func() { a.signalProcess("daemon", syscall.SIGKILL) },
		"daemon ended":    func() { a.signalProcess("daemon", syscall.SIGTERM) },
		"binary replaced": a.replaceBinary,
	} {
		ended := a.ok("const { id } = await newTaskSpace('brief'); await completeTaskSpace(id, { keep: false }); return id")
		crash()
		got := a.run("for (const tab of await listTabs()) cliLog(tab.url, tab.active)")
		if want := s.base + "a.html true\n" + s.base + "sent false\n"; got.stdout != want || strings.Count(got.stderr, "\n") != 1 {
			t.Fatalf("%s: %s", name, got)
		}
		contains(t, got.stderr, "restored", "Lost: cookies")
		again := a.run(firstRef)
		if again.stderr != "" || strings.TrimSpace(again.stdout) == ref || a.listed().ID != id {
			t.Errorf("%s: the ref was %s and the id %d, and then: %s", name, ref, id, again)
		}
		a.fails(fmt.Sprintf("await click(%q)", ref), wire.StaleRef)
		ref = strings.TrimSpace(again.stdout)
		a.prints("const { id } = await newTaskSpace('later'); await completeTaskSpace(id, { keep: false }); return id > "+ended, "true")
		a.fails(fmt.Sprintf("await gotoAndWait(%q)", s.other+"a.html"), wire.Denied)
	}
	if posts.Load() != 1 {
		t.Errorf("the form was posted %d times", posts.Load())
	}

	a.signalProcess("daemon", syscall.SIGKILL)
	a.cli("stop")
	a.prints("return listTaskSpaces()", "[]")
}

func TestAPersonsHoldOutlastsTheDaemon(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	s := serve(t, nil)
	loads := s.counter("/page")
	a.ok(fmt.Sprintf("await openOrReuseTab(%q); await handOffTaskSpace()", s.base+"page"))
	for _, restart := range []func(){func() { a.signalProcess("daemon", syscall.SIGKILL) }, a.replaceBinary} {
		restart()
		if got := a.cli("stop"); got.exit != 4 {
			t.Fatal(got)
		}
		a.fails("await listTabs()", wire.UserInControl)
	}
	a.isTaken()
	eventually(t, "the person got the page back", func() bool { return loads.Load() == 2 })
	if got := h.withoutTerminal(t, "stop"); got.exit != 0 {
		t.Fatal(got)
	}
	a.prints("return listTaskSpaces()", "[]")
}

func TestSavedSpacesOfFormat1(t *testing.T) {
	h := newHome(t, "")
	a := h.agent(t)
	path := filepath.Join(h.dir, "spaces.json")
	sample := readFile(t, repo+"/testdata/formats/spaces-v1.json")

	writeFile(t, path, sample[:len(sample)/2])
	contains(t, a.fails("await listTabs()", wire.Usage).Message, "spaces.json is damaged")
	contains(t, a.cli("spaces").stderr, "spaces.json is damaged")

	// The agent's space has long expired; the person's two never do.
	writeFile(t, path, sample)
	eventually(t, "the unused space expired", func() bool { return !strings.Contains(a.cli("spaces").stdout, "prices") })
	contains(t, a.cli("spaces").stdout, "4 checkout (agentDelegatedToUser, only shop.example *.pay.example", "7 report (user")
	got := a.run("return (await useOrCreateTaskSpace('prices')).id")
	contains(t, got.String(), "10\n", "expired")
}

func TestAnIdleSpaceExpires(t *testing.T) {
	h := newHome(t, "[spaces]\nidle_minutes = 0.01")
	held, idle := h.agent(t), h.agent(t)
	held.space, idle.space = "held", "idle"
	held.ok("await handOffTaskSpace()")
	idle.prints("await listTabs(); await wait(2); return (await listTaskSpaces()).length", "2")
	eventually(t, "the idle space expired", func() bool { return idle.listed().ID == 0 })
	held.ownerIs(wire.Delegated)
}
