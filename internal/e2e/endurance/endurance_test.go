package endurance

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

var (
	kills    = flag.Int("kills", 10, "how many processes the endurance test kills")
	killSeed = flag.Uint64("seed", 1, "decides whom it kills, and when")
	runCount = flag.Int("runs", 300, "how many scripts the endurance test runs in one daemon")
)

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
	t.Parallel()
	const form = `<form method=post onsubmit="action = '/step?id=' + document.getElementById('id').value + '&'"><input id=id><button>Next</button></form>`
	h, s := harness.NewHome(t, harness.LoginsConfig), harness.ServeShop(t, map[string]string{"/": form, "/step": form})
	h.StoreLogin(t, s, "shop.test", harness.ShopSession)
	h.SavePassword(t, "shop.test", "ada", "correct horse")
	// A new daemon finds the vault locked.
	stored := strings.Replace(h.BrowserctlWithoutTerminal(t, "vault", "list").Stdout, "\nunlocked", "\nlocked", 1)
	a := h.Agent(t)
	random := rand.New(rand.NewPCG(*killSeed, 0))
	effects, started := map[string]string{}, map[int]bool{}
	var last string
	defer func() { t.Log("the last was", last) }()

	for round := range *kills {
		// This is also the next run after the last kill, with no manual step between.
		a.Prints("await useLogin('shop.test');"+s.WhoAmI("shop.test"), "session+storage")
		daemonPID := a.PID("daemon")
		workload := a.Command("--space", a.Space, "--arg", "url="+s.URL("shop.test"), "--arg", fmt.Sprint("round=", round),
			"--arg", fmt.Sprint("count=", ordersInARound), "--timeout", "60", "-e", ordering)
		victim := victims[round%len(victims)]
		last = fmt.Sprintf("round %d, %s killed", round, victim)
		lines := killDuring(t, workload, 1+random.IntN(2*ordersInARound-2), func() {
			for _, pid := range append(harness.Descendants(t, daemonPID, ""), daemonPID) {
				started[pid] = true
			}
		}, func() { killSoon(t, random, victim, workload, daemonPID) })
		if output := strings.Join(lines, "\n"); strings.Contains(output, "time limit") || strings.Contains(output, "goroutine") {
			t.Errorf("%s:\n%s", last, output)
		}
		noteEffects(effects, lines)
	}

	a.Prints("await useLogin('shop.test');"+s.WhoAmI("shop.test"), "session+storage")
	notes := a.MustRun("cliLog(await learnContext())")
	counts := map[string]int{}
	for id, effect := range effects {
		counts[effect]++
		arrived := s.Count("POST shop.test/step?id=" + id + "&")
		if !effectFits(effect, arrived) {
			t.Errorf("order %s was reported as %s, and arrived %d times", id, effect, arrived)
		}
		harness.Contains(t, notes, "Order "+id+" is next.")
	}
	t.Logf("%d kills; orders by their last report: %v", *kills, counts)
	if counts["committed"] == 0 {
		t.Error("the workload never got anything done")
	}
	if now := h.BrowserctlWithoutTerminal(t, "vault", "list").Stdout; now != stored || !strings.Contains(now, "ada") {
		t.Errorf("the vault was %q, and is %q", stored, now)
	}
	if entries, damaged, err := audit.Read(sandbox.AuditFolder(h.Dir), audit.Filter{}); err != nil || damaged > 0 || len(entries) == 0 {
		t.Errorf("the audit log has %d entries and %d damaged lines: %v", len(entries), damaged, err)
	}
	h.Stop()
	ours := regexp.MustCompile(regexp.QuoteMeta(h.Dir) + "|" + regexp.QuoteMeta(harness.Binary("run")))
	harness.Eventually(t, "no process is left", func() bool {
		return !slices.ContainsFunc(harness.Processes(t), func(p harness.Process) bool { return started[p.PID] && ours.MatchString(p.Command) })
	})
}

// noteEffects records the last thing that the workload printed about each order.
func noteEffects(effects map[string]string, lines []string) {
	for _, line := range lines {
		if effect, id, _ := strings.Cut(line, " "); slices.Contains([]string{"trying", "committed", "none", "unknown"}, effect) {
			effects[id] = effect
		}
	}
}

var victims = []string{"client", "worker", "renderer", "browser", "daemon"}

// killSoon kills one of the victims after a random delay of up to 30 ms.
func killSoon(t *testing.T, random *rand.Rand, victim string, client *exec.Cmd, daemonPID int) {
	<-time.After(time.Duration(random.IntN(30_000)) * time.Microsecond)
	if victim == "client" {
		_ = client.Process.Kill()
	} else {
		harness.KillProcesses(t, daemonPID, victim)
	}
}

// TestEnduranceOfABatch resumes a growing batch several times, and kills one process each time.
func TestEnduranceOfABatch(t *testing.T) {
	t.Parallel()
	const rowsInARound = 3
	a, server, random := harness.NewHome(t, "").Agent(t), harness.ServeOrders(t), rand.New(rand.NewPCG(*killSeed, 1))
	rows := 0
	for round := range max(*kills/4, len(victims)) {
		daemonPID, due := a.PID("daemon"), rows+1+random.IntN(rowsInARound-1)
		rows += rowsInARound
		batch := a.Command(server.BatchArgs(a, rows, "--out", "out.jsonl", "--jobs", "2", "--resume")...)
		harness.StartBatch(t, batch)
		harness.Eventually(t, "the batch gets to its new rows", func() bool { return server.Count("look", due)[due-1] != '0' })
		killSoon(t, random, victims[round%len(victims)], batch, daemonPID)
		_ = batch.Wait()
	}
	a.CLI(server.BatchArgs(a, rows, "--out", "out.jsonl", "--resume")...)

	outcomes, counts := strings.Fields(harness.RowOutcomes(t, harness.ReadFile(t, filepath.Join(a.Dir, "out.jsonl")))), map[string]int{}
	if len(outcomes) != rows {
		t.Fatalf("%d rows have these results: %v", rows, outcomes)
	}
	for i, arrived := range server.Count("order", rows) {
		_, effect, _ := strings.Cut(outcomes[i], "/")
		if counts[effect]++; !effectFits(effect, int(arrived-'0')) {
			t.Errorf("%s arrived %c times", outcomes[i], arrived)
		}
	}
	t.Logf("%d rows by their effect: %v", rows, counts)
	if counts["committed"] == 0 {
		t.Error("the batch never got anything done")
	}
}

// effectFits reports whether an effect is true of an order that arrived so many times.
func effectFits(effect string, arrived int) bool {
	return arrived == 0 && effect != "committed" || arrived == 1 && effect != "none"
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

type usage struct{ goroutines, descriptors, heapKB int }

func usageNow() usage {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/dev/fd")
	return usage{runtime.NumGoroutine(), len(descriptors), int(memory.HeapAlloc >> 10)}
}

// TestEnduranceOfManyRunsAndSpaces is not parallel, because it counts this process's goroutines and heap.
func TestEnduranceOfManyRunsAndSpaces(t *testing.T) {
	const spaces = 20
	h, watchIdle := harness.DaemonInProcess(t, time.Hour)
	watchIdle()
	at := h.Client(t, t.TempDir())
	pages := harness.Serve(t, map[string]string{"page.html": `<input aria-label=Name><button onclick="console.log('hit')">Go</button>`})
	run := func(space, source string) {
		args, _ := wire.Marshal(map[string]string{"url": pages.Base + "page.html", "space": space})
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
	harness.Eventually(t, "goroutines, descriptors and the heap are back where they were", func() bool {
		after = usageNow()
		return after.goroutines <= before.goroutines+2 && after.descriptors <= before.descriptors+2 && after.heapKB <= before.heapKB+1024
	})
}

func TestCapsGiveAClearRefusal(t *testing.T) {
	t.Parallel()
	a := harness.NewHome(t, "").Agent(t)
	a.Open(`<a download=made.txt href="data:,made">Save</a>`)
	folder := filepath.Dir(a.MustRun("cliLog(await captureScreenshot())"))
	for i := range 1000 {
		harness.WriteFile(t, filepath.Join(folder, fmt.Sprint(i, ".png")), "")
		harness.WriteFile(t, filepath.Join(folder, "downloads", fmt.Sprint(i)), "")
	}
	harness.Contains(t, a.Fails("await captureScreenshot()", wire.Limit).Message, "1000 files")
	harness.Contains(t, a.Fails("await click('a'); await waitForDownload()", wire.Limit).Message, "1000 files")
	a.MustRun("await captureScreenshot('elsewhere.png')")

	harness.Contains(t, a.Fails("for (let i = 0; ; i++) await openOrReuseTab('about:blank#' + i)", wire.Limit, "--timeout", "600").Message, "at most 50 tabs")
	a.Prints("return (await listTabs()).length", "50")
	harness.Contains(t, a.Fails("for (let i = 0; ; i++) await newTaskSpace('space ' + i)", wire.Limit).Message, "64 spaces")
	harness.WriteFile(t, filepath.Join(a.Dir, "task.js"), "return (await listTabs()).length")
	harness.WriteFile(t, filepath.Join(a.Dir, "rows.csv"), "n\n1\n2\n")
	harness.Contains(t, a.CLI("batch", "task.js", "--input", "rows.csv", "--jobs", "2").Stderr, "2 ok")
}
