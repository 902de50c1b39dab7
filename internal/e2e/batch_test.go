package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"run-browser/internal/wire"
)

// orderDesk counts each request to /look/N and /order/N, and keeps some waiting.
type orderDesk struct {
	*site
	mu   sync.Mutex
	seen map[string]int
	// release answers the first requests for the stalled paths.
	release func()
}

func newOrderDesk(t *testing.T, stalled ...string) *orderDesk {
	released := make(chan struct{})
	desk := &orderDesk{site: serve(t, nil), seen: map[string]int{}, release: sync.OnceFunc(func() { close(released) })}
	t.Cleanup(desk.release)
	desk.mux.HandleFunc("/{step}/{n}", func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path[1:]
		desk.mu.Lock()
		desk.seen[path]++
		stall := desk.seen[path] == 1 && slices.Contains(stalled, path)
		desk.mu.Unlock()
		if stall {
			<-released
		}
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, "<link rel=icon href=data:,><title>"+r.PathValue("n")+"</title>")
	})
	return desk
}

// count tells how often each of the rows took the step.
func (d *orderDesk) count(step string, rows int) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var counts strings.Builder
	for n := 1; n <= rows; n++ {
		counts.WriteString(strconv.Itoa(d.seen[fmt.Sprint(step, "/", n)]))
	}
	return counts.String()
}

// orders gives the agent a script that opens a page and posts from it, and returns the batch's arguments.
func (d *orderDesk) orders(a *agent, rows int, flags ...string) []string {
	writeFile(a.t, filepath.Join(a.dir, "order.js"), `
		await openOrReuseTab(args.base + 'look/' + args.n)
		await browserFetch('/order/' + args.n, { method: 'POST' })
		return (await pageInfo()).title`)
	input := "n\n"
	for n := 1; n <= rows; n++ {
		input += fmt.Sprintln(n)
	}
	writeFile(a.t, filepath.Join(a.dir, "rows.csv"), input)
	return slices.Clip(append([]string{"batch", "order.js", "--input", "rows.csv", "--arg", "base=" + d.base}, flags...))
}

// rowVerdicts lists results by row, as code/effect.
func rowVerdicts(t *testing.T, lines string) string {
	t.Helper()
	byRow := map[int]string{}
	for line := range strings.Lines(lines) {
		var got struct {
			Row    int
			Error  *wire.Error
			Effect wire.Effect
		}
		if err := json.Unmarshal([]byte(line), &got); err != nil || byRow[got.Row] != "" {
			t.Fatalf("a bad or repeated line in:\n%s", lines)
		}
		code := wire.Code("ok")
		if got.Error != nil {
			code = got.Error.Code
		}
		byRow[got.Row] = fmt.Sprintf("%d:%s/%s", got.Row, code, got.Effect)
	}
	var all []string
	for _, row := range slices.Sorted(maps.Keys(byRow)) {
		all = append(all, byRow[row])
	}
	return strings.Join(all, " ")
}

// sharedText is output that a test reads while a process writes it.
type sharedText struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func startBatch(t *testing.T, command *exec.Cmd) *sharedText {
	t.Helper()
	stderr := &sharedText{}
	command.Stderr = stderr
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Process.Kill() })
	return stderr
}

func TestBatchGivesEachRowAFreshSpace(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	pages := serve(t, map[string]string{"page.html": "<title>Shop</title>"})
	writeFile(t, filepath.Join(a.dir, "task.js"), `
		if (args.name === 'bad') throw new Error('no such jar')
		await openOrReuseTab(args.base + 'page.html')
		cliLog('at', args.name)
		const before = await js(() => { const was = document.cookie; document.cookie = 'a=1'; return was })
		return { before, size: args.size }`)
	writeFile(t, filepath.Join(a.dir, "rows.csv"), "\ufeffJar list;\r\n\r\nname;size\r\n김치;=1+1\r\nbad;\r\nmiso;2\r\n")
	args := []string{"batch", "task.js", "--input", "rows.csv", "--arg", "base=" + pages.base, "--arg", "size=unused"}

	got := a.cli(args...)
	contains(t, got.stdout,
		`{"row":1,"args":{"name":"김치","size":"=1+1"},"ok":true,"value":{"before":"","size":"=1+1"},"error":null,"effect":"committed"}`,
		`{"row":2,"args":{"name":"bad","size":""},"ok":false,"value":null,"error":{"code":"script_error"`,
		`"value":{"before":"","size":"2"}`)
	contains(t, got.stderr, "left out the title", "row 1: at 김치", "no such jar", "3 rows: 2 ok, 1 failed")
	if got.exit != 1 {
		t.Error(got)
	}

	a.cli(append(args, "--out", "out.csv", "--jobs", "3")...)
	contains(t, readFile(t, filepath.Join(a.dir, "out.csv")), "row,args.name,args.size,ok,value.before,value.size,error,effect\n", "1,김치,'=1+1,true,,'=1+1,,committed\n")
}

func TestBatchResumesAfterAKill(t *testing.T) {
	t.Parallel()
	a, desk := newAgent(t), newOrderDesk(t, "order/2", "look/4")
	args := desk.orders(a, 5, "--out", "out.jsonl", "--jobs", "2")
	results := func() string { return rowVerdicts(t, readFile(t, filepath.Join(a.dir, "out.jsonl"))) }

	first := a.command(args...)
	startBatch(t, first)
	eventually(t, "row 2 is ordering and row 4 is looking", func() bool { return desk.count("order", 5) == "11100" && desk.count("look", 5) == "11110" })
	if err := first.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = first.Wait()
	desk.release()
	if got := a.cli(args...); got.exit != 2 || results() != "1:ok/committed 3:ok/committed" {
		t.Fatalf("without --resume: %s%s", got, results())
	}

	got := a.cli(append(args, "--resume", "--retry-failed")...)
	contains(t, got.stderr, "Row 2 failed and may have acted")
	if got.exit != 1 || desk.count("order", 5) != "11111" || desk.count("look", 5) != "11121" ||
		results() != "1:ok/committed 2:effect_unknown/unknown 3:ok/committed 4:ok/committed 5:ok/committed" {
		t.Fatalf("%sorders %s, results %s", got, desk.count("order", 5), results())
	}
	if got := a.cli(append(args, "--resume", "--retry-acted")...); got.exit != 0 || desk.count("order", 5) != "12111" {
		t.Errorf("%sorders %s", got, desk.count("order", 5))
	}
}

func TestBatchInterruptLeavesNoRowHalfDone(t *testing.T) {
	t.Parallel()
	a, desk := newAgent(t), newOrderDesk(t, "order/1")
	command := a.command(desk.orders(a, 2, "--out", "out.jsonl")...)
	stderr := startBatch(t, command)
	eventually(t, "row 1 is ordering", func() bool { return desk.count("order", 2) == "10" })
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the batch says that it stops", func() bool { return strings.Contains(stderr.String(), "Stopping") })
	desk.release()
	_ = command.Wait()
	contains(t, stderr.String(), "1 ok, 0 failed, 1 not run", "--resume")
	if got := rowVerdicts(t, readFile(t, filepath.Join(a.dir, "out.jsonl"))); got != "1:ok/committed" || command.ProcessState.ExitCode() != 130 {
		t.Errorf("%v: %s", command.ProcessState, got)
	}
}

func TestBatchShardsAsProcesses(t *testing.T) {
	t.Parallel()
	a, desk := newAgent(t), newOrderDesk(t)
	args := desk.orders(a, 4, "--shard", "3", "--out", "out-{shard}.jsonl", "--resume")
	var shards sync.WaitGroup
	for index := range 3 {
		command := a.command(args...)
		command.Env = append(slices.Clone(command.Env), fmt.Sprint("JOB_COMPLETION_INDEX=", index))
		shards.Go(func() {
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("shard %d: %v\n%s", index, err, output)
			}
		})
	}
	shards.Wait()
	for index, want := range []string{"1:ok/committed 4:ok/committed", "2:ok/committed", "3:ok/committed"} {
		if got := rowVerdicts(t, readFile(t, filepath.Join(a.dir, fmt.Sprintf("out-%d.jsonl", index)))); got != want {
			t.Errorf("shard %d: %s", index, got)
		}
	}
	if got := desk.count("order", 4); got != "1111" {
		t.Errorf("orders %s", got)
	}
}

func TestBatchObeysScriptFlags(t *testing.T) {
	t.Parallel()
	a, desk := newAgent(t), newOrderDesk(t)
	for _, flag := range []string{"--read-only", "--allow=shop.test"} {
		got := a.cli(desk.orders(a, 1, flag)...)
		if got.exit != 1 || rowVerdicts(t, got.stdout) != "1:denied/none" || desk.count("order", 1) != "0" {
			t.Errorf("%s: %s", flag, got)
		}
	}
	if got := a.cli(desk.orders(a, 1, "--expect-browser", "another")...); got.exit != 6 || got.stdout != "" {
		t.Errorf("a failed gate: %s", got)
	}
	args := desk.orders(a, 1, "--columns", "price")
	writeFile(t, filepath.Join(a.dir, "order.js"), "cliLog('page text'); return { price: 7, note: 'page text' }")
	got := a.cli(args...)
	contains(t, got.stdout, `"value":{"price":7}`)
	lacks(t, got.String(), "page text")
}

func TestBatchGoesOnAfterOneApproval(t *testing.T) {
	t.Parallel()
	a, desk := newHome(t, "[network]\nask = ['shop.test']\nhosts = { 'shop.test' = '127.0.0.1' }\n").agent(t), newOrderDesk(t)
	args := desk.orders(a, 5, "--out", "out.jsonl", "--resume", "--arg", "base="+strings.Replace(desk.base, "127.0.0.1", "shop.test", 1))
	got, asks := a.cli(args...), a.openAsks()
	if got.exit != 4 || len(asks) != 1 || desk.count("look", 5) != "00000" {
		t.Fatalf("%s%+v", got, asks)
	}
	contains(t, got.stderr, "2 not run", asks[0].ID, "--resume")
	a.home.agrees(t, "approve", "--for-space", asks[0].ID)
	if got := a.cli(args...); got.exit != 0 || desk.count("order", 5) != "11111" {
		t.Error(got)
	}
}

func TestBatchRunsNoRowOfABadJob(t *testing.T) {
	t.Parallel()
	a, desk := newAgent(t), newOrderDesk(t)
	args := desk.orders(a, 1)
	for name, content := range map[string]string{"late.csv": "n,m\n1,a\n2,b\n3,c,d\n", ".env": "n\n1\n", "mine.csv": "mine", "broken.js": "\nreturn (("} {
		writeFile(t, filepath.Join(a.dir, name), content)
	}
	for _, c := range []struct {
		args []string
		exit int
		want string
	}{
		{append(args, "--input", "late.csv"), 2, "late.csv, line 4"},
		{append(args, "--input", "none.csv"), 2, "can't be read"},
		{append(args, "--input", ".env"), 3, "denied"},
		{append(args, "--out", filepath.Join(a.home.dir, "out.jsonl")), 3, "denied"},
		{append(args, "--out", "AGENTS.md"), 2, "names no format"},
		{append(args, "--out", "rows.csv"), 2, "same file"},
		{append(args, "--out", "mine.csv", "--overwrite"), 2, "mine.csv exists"},
		{append(args, "--out", "none/out.csv"), 2, "can't be written"},
		{append(args, "--jobs", "0"), 2, "--jobs"},
		{append(args, "--resume"), 2, "--out"},
		{append(args, "--space", "work"), 2, "--space"},
		{[]string{"batch", "broken.js", "--input", "rows.csv"}, 1, "SyntaxError"},
	} {
		if got := a.cli(c.args...); got.exit != c.exit || got.stdout != "" || !strings.Contains(got.stderr, c.want) {
			t.Errorf("%v: %s", c.args, got)
		}
	}
	if desk.count("look", 3) != "000" || readFile(t, filepath.Join(a.dir, "mine.csv")) != "mine" {
		t.Error("a row ran, or a file changed")
	}
}

func TestBatchShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	a, desk := newAgent(t), newOrderDesk(t, "look/2")
	screen := onScreen(t, a.command(desk.orders(a, 2, "--out", "out.jsonl")...))
	screen.expect("█░")
	screen.expect(" 1/2")
	desk.release()
	screen.expect("2 rows: 2 ok, 0 failed")
	screen.exits(0)
}

func TestBatchSharesOneApprovalOfALogin(t *testing.T) {
	t.Parallel()
	a, pages := newHome(t, "[network]\nhosts = { 'shop.test' = '127.0.0.1' }\n").agent(t), serve(t, nil)
	pages.mux.HandleFunc("/account", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<title>%v</title>", r.Header.Get("Cookie") == "session=kimchi-0123456789")
	})
	writeFile(t, filepath.Join(a.home.dir, "logins", "logins.json"), `{"version": 1, "sites": {"shop.test": {"saved": "2026-01-01T00:00:00Z", "cookies": [
		{"name": "session", "value": "kimchi-0123456789", "domain": "shop.test", "path": "/", "expires": 4102444800, "httpOnly": true}]}}}`)
	writeFile(t, filepath.Join(a.dir, "task.js"), "await useLogin('shop.test'); return (await openOrReuseTab(args.base + 'account')).title")
	writeFile(t, filepath.Join(a.dir, "rows.txt"), "a\nb\nc\nd\n")
	args := []string{"batch", "task.js", "--input", "rows.txt", "--jobs", "2", "--arg", "base=" + strings.Replace(pages.base, "127.0.0.1", "shop.test", 1)}

	got, asks := a.cli(args...), a.openAsks()
	if got.exit != 4 || len(asks) != 1 {
		t.Fatalf("%s%+v", got, asks)
	}
	a.home.agrees(t, "approve", asks[0].ID)
	if got := a.cli(args...); got.exit != 0 || strings.Count(got.stdout, `"value":"true"`) != 4 {
		t.Error(got)
	}
	writeFile(t, filepath.Join(a.dir, "rows.txt"), "another batch\n")
	if got := a.cli(args...); got.exit != 4 {
		t.Error(got)
	}
}
