package e2e

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/client"
	"run-browser/internal/daemon"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

var (
	kills    = flag.Int("kills", 10, "how many processes the endurance test kills")
	killSeed = flag.Uint64("seed", 1, "decides whom it kills, and when")
	runCount = flag.Int("runs", 300, "how many scripts the endurance test runs in one daemon")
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

const (
	ordersInARound = 6
	ordering       = `
		await gotoAndWait(args.url)
		for (let i = 0; i < Number(args.count); i++) {
			const id = args.round + 'x' + i
			await fillInput('#id', id)
			await remember('Order ' + id + ' is next.')
			cliLog('trying', id)
			cliLog(await click('button').then(done => done.effect, error => error.effect), id)
		}`
)

// TestEnduranceOfKills kills one of run's processes at a random point of a workload, again and again.
func TestEnduranceOfKills(t *testing.T) {
	const form = `<form method=post onsubmit="action = '/order?id=' + document.getElementById('id').value + '&'"><input id=id><button>Next</button></form>`
	h, s := newHome(t, lendingConfig), serveShop(t, map[string]string{"/": form, "/order": form})
	h.storeLogin(t, s, "shop.test", shopSession)
	h.savePassword(t, "shop.test", "ada", "correct horse")
	stored := h.withoutTerminal(t, "vault", "list").stdout
	a := h.agent(t)
	random := rand.New(rand.NewPCG(*killSeed, 0))
	effects, started := map[string]string{}, map[int]bool{}

	for round := range *kills {
		// This is also the next run after the last kill, with no manual step between.
		a.prints("await useLogin('shop.test');"+s.who("shop.test"), "session+storage")
		daemonPID, browserPID := a.pids()
		workload := a.command("--space", a.space, "--arg", "url="+s.at("shop.test"), "--arg", fmt.Sprint("round=", round),
			"--arg", fmt.Sprint("count=", ordersInARound), "--timeout", "60", "-e", ordering)
		victim := []string{"client", "worker", "renderer", "browser", "daemon"}[round%5]
		afterLines, delay := 1+random.IntN(2*ordersInARound-2), time.Duration(random.IntN(30_000))*time.Microsecond
		lines := killDuring(t, workload, afterLines, func() {
			for _, pid := range append(descendants(t, daemonPID, ""), daemonPID) {
				started[pid] = true
			}
		}, func() {
			victims := map[string][]int{"client": {workload.Process.Pid}, "browser": {browserPID}, "daemon": {daemonPID}}[victim]
			if victims == nil {
				victims = descendants(t, daemonPID, map[string]string{"worker": "__worker", "renderer": "--type=renderer"}[victim])
			}
			<-time.After(delay)
			for _, pid := range victims {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		})
		if output := strings.Join(lines, "\n"); strings.Contains(output, "time limit") || strings.Contains(output, "goroutine") {
			t.Errorf("round %d, %s killed:\n%s", round, victim, output)
		}
		for _, line := range lines {
			if effect, id, _ := strings.Cut(line, " "); slices.Contains([]string{"trying", "committed", "none", "unknown"}, effect) {
				effects[id] = effect
			}
		}
	}

	a.prints("await useLogin('shop.test');"+s.who("shop.test"), "session+storage")
	notes := a.ok("cliLog(await learnContext())")
	counts := map[string]int{}
	for id, effect := range effects {
		counts[effect]++
		arrived := s.got("POST shop.test/order?id=" + id + "&")
		if arrived > 1 || effect == "committed" && arrived == 0 || effect == "none" && arrived > 0 {
			t.Errorf("order %s was reported as %s, and arrived %d times", id, effect, arrived)
		}
		contains(t, notes, "Order "+id+" is next.")
	}
	t.Logf("%d kills; orders by their last report: %v", *kills, counts)
	if counts["committed"] == 0 {
		t.Error("the workload never got anything done")
	}
	if now := h.withoutTerminal(t, "vault", "list").stdout; now != stored || !strings.Contains(now, "ada") {
		t.Errorf("the vault was %q, and is %q", stored, now)
	}
	if entries, damaged, err := audit.Read(sandbox.AuditFolder(h.dir), audit.Filter{}); err != nil || damaged > 0 || len(entries) == 0 {
		t.Errorf("the audit log has %d entries and %d damaged lines: %v", len(entries), damaged, err)
	}
	h.stop()
	ours := regexp.MustCompile(regexp.QuoteMeta(h.dir) + "|" + regexp.QuoteMeta(binary("run")))
	eventually(t, "no process is left", func() bool {
		return !slices.ContainsFunc(processes(t), func(p process) bool { return started[p.pid] && ours.MatchString(p.command) })
	})
}

// killDuring returns all that a command prints. It calls begun at the first line, and kill after so many.
func killDuring(t *testing.T, command *exec.Cmd, afterLines int, begun, kill func()) (lines []string) {
	output, err := command.StdoutPipe()
	command.Stderr = command.Stdout
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for scanner := bufio.NewScanner(output); scanner.Scan(); {
		if lines = append(lines, scanner.Text()); len(lines) == 1 {
			begun()
		}
		if len(lines) == afterLines {
			kill()
		}
	}
	_ = command.Wait()
	return lines
}

// daemonInProcess serves a new home from this process, whose goroutines and heap a test can then count.
func daemonInProcess(t *testing.T, idle time.Duration) (at *client.Client, exited <-chan error) {
	h := homeAt(t.TempDir())
	at, err := client.At(h.dir, binary("run"))
	if err != nil {
		t.Fatal(err)
	}
	at.Env, at.Dir = h.env, t.TempDir()
	ready, done := make(chan error, 1), make(chan error, 1)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer close(done)
		done <- daemon.Serve(ctx, daemon.Options{Home: h.dir, Executable: binary("run"), Idle: idle, Ready: func(err error) { ready <- err }})
	}()
	t.Cleanup(func() {
		cancel()
		<-done
	})
	if err := <-ready; err != nil {
		t.Fatal(err)
	}
	return at, done
}

type usage struct{ goroutines, descriptors, heapKB int }

func usageNow() usage {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/dev/fd")
	return usage{runtime.NumGoroutine(), len(descriptors), int(memory.HeapAlloc >> 10)}
}

func TestEnduranceOfManyRunsAndSpaces(t *testing.T) {
	const spaces = 20
	at, _ := daemonInProcess(t, time.Hour)
	pages := serve(t, map[string]string{"page.html": `<input aria-label=Name><button onclick="console.log('hit')">Go</button>`})
	run := func(space, source string) {
		args, _ := wire.Marshal(map[string]string{"url": pages.base + "page.html", "space": space})
		if result := at.Run(t.Context(), wire.Script{Source: source, Space: space, Args: args, Timeout: 600}, func(wire.Event) {}); result.Error != nil {
			t.Errorf("%s: %v", source, result.Error)
		}
	}
	work := []string{
		"await gotoAndWait(args.url, { timeout: 300 })", "await fillInput('label=Name', 'Ada', { timeout: 300 }); await click('text=Go', { timeout: 300 })",
		"await snapshotText({ timeout: 300 })", "await js('document.title'); await serverFetch(args.url, { timeout: 300 })", "await click('@99999').catch(() => {})",
	}
	cycle := func(runs int) {
		var all sync.WaitGroup
		for i := range spaces {
			all.Go(func() {
				space := fmt.Sprint("space ", i)
				for n := range runs / spaces {
					run(space, work[n%len(work)])
				}
				run(space, "await completeTaskSpace(args.space, { keep: false })")
			})
		}
		all.Wait()
	}
	cycle(spaces * len(work))
	before := usageNow()
	cycle(*runCount)
	var after usage
	defer func() { t.Logf("before %+v; after %d runs in %d spaces at once %+v", before, *runCount, spaces, after) }()
	eventually(t, "goroutines, descriptors and the heap are back where they were", func() bool {
		after = usageNow()
		return after.goroutines <= before.goroutines+2 && after.descriptors <= before.descriptors+2 && after.heapKB <= before.heapKB+1024
	})
}

func TestCapsGiveAClearRefusal(t *testing.T) {
	a := newHome(t, "").agent(t)
	a.open(`<a download=made.txt href="data:,made">Save</a>`)
	folder := filepath.Dir(a.ok("cliLog(await captureScreenshot())"))
	for i := range 1000 {
		writeFile(t, filepath.Join(folder, fmt.Sprint(i, ".png")), "")
		writeFile(t, filepath.Join(folder, "downloads", fmt.Sprint(i)), "")
	}
	contains(t, a.fails("await captureScreenshot()", wire.Limit).Message, "1000 files")
	contains(t, a.fails("await click('a'); await waitForDownload()", wire.Limit).Message, "1000 files")
	a.ok("await captureScreenshot('elsewhere.png')")

	contains(t, a.fails("for (let i = 0; ; i++) await openOrReuseTab('about:blank#' + i)", wire.Limit, "--timeout", "600").Message, "at most 50 tabs")
	a.prints("return (await listTabs()).length", "50")
	contains(t, a.fails("for (let i = 0; ; i++) await newTaskSpace('space ' + i)", wire.Limit).Message, "64 spaces")
}

func TestACrashLeavesAnActionUnknown(t *testing.T) {
	a := newHome(t, "").agent(t)
	pages := a.open(`<button onclick="const request = new XMLHttpRequest(); request.open('GET', '/busy', false); request.send()">Go</button>`)
	for _, victim := range []string{"--type=renderer", "--remote-debugging-pipe"} {
		daemonPID, _ := a.pids()
		arrived, killed := make(chan struct{}), make(chan struct{})
		a.ok(fmt.Sprintf("await gotoAndWait(%q); await js(path => document.body.innerHTML = document.body.innerHTML.replace('/busy', path), %q)", pages.base+"page.html", "/"+victim))
		pages.mux.HandleFunc("/"+victim, func(http.ResponseWriter, *http.Request) {
			close(arrived)
			<-killed
		})
		go func() {
			defer close(killed)
			<-arrived
			for _, pid := range descendants(t, daemonPID, victim) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}()
		if failure := a.fails("await click('button', { timeout: 60 })", wire.EffectUnknown); failure.Effect != wire.Unknown {
			t.Errorf("%s: %+v", victim, failure)
		}
	}
}
