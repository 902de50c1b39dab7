package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestBatchGivesEachRowAFreshSpace(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	pages := harness.Serve(t, map[string]string{"page.html": "<title>Shop</title>"})
	harness.WriteFile(t, filepath.Join(a.Dir, "task.js"), `
		if (args.name === 'bad') throw new Error('no such jar')
		await openOrReuseTab(args.base + 'page.html')
		cliLog('at', args.name)
		const before = await js(() => { const was = document.cookie; document.cookie = 'a=1'; return was })
		return { before, size: args.size }`)
	harness.WriteFile(t, filepath.Join(a.Dir, "rows.csv"), "\ufeffJar list;\r\n\r\nname;size\r\n김치;=1+1\r\nbad;\r\nmiso;2\r\n")
	args := []string{"batch", "task.js", "--input", "rows.csv", "--arg", "base=" + pages.Base, "--arg", "size=unused"}

	got := a.CLI(args...)
	harness.Contains(t, got.Stdout,
		`{"row":1,"args":{"name":"김치","size":"=1+1"},"ok":true,"value":{"before":"","size":"=1+1"},"error":null,"effect":"committed"}`,
		`{"row":2,"args":{"name":"bad","size":""},"ok":false,"value":null,"error":{"code":"script_error"`,
		`"value":{"before":"","size":"2"}`)
	harness.Contains(t, got.Stderr, "left out the title", "row 1: at 김치", "no such jar", "3 rows: 2 ok, 1 failed")
	if got.Exit != 1 {
		t.Error(got)
	}

	a.CLI(append(args, "--out", "out.csv", "--jobs", "3")...)
	harness.Contains(t, harness.ReadFile(t, filepath.Join(a.Dir, "out.csv")), "row,args.name,args.size,ok,value.before,value.size,error,effect\n", "1,김치,'=1+1,true,,'=1+1,,committed\n")
}

func TestBatchResumesAfterAKill(t *testing.T) {
	t.Parallel()
	a, server := harness.NewAgent(t), harness.ServeOrders(t, "order/2", "look/4")
	args := server.BatchArgs(a, 5, "--out", "out.jsonl", "--jobs", "2")
	results := func() string { return harness.RowOutcomes(t, harness.ReadFile(t, filepath.Join(a.Dir, "out.jsonl"))) }

	first := a.Command(args...)
	harness.StartBatch(t, first)
	harness.Eventually(t, "row 2 is ordering and row 4 is looking", func() bool { return server.Count("order", 5) == "11100" && server.Count("look", 5) == "11110" })
	if err := first.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = first.Wait()
	server.Release()
	if got := a.CLI(args...); got.Exit != 2 || results() != "1:ok/committed 3:ok/committed" {
		t.Fatalf("without --resume: %s%s", got, results())
	}

	got := a.CLI(append(args, "--resume", "--retry-failed")...)
	harness.Contains(t, got.Stderr, "Row 2 failed and may have acted")
	if got.Exit != 1 || server.Count("order", 5) != "11111" || server.Count("look", 5) != "11121" ||
		results() != "1:ok/committed 2:effect_unknown/unknown 3:ok/committed 4:ok/committed 5:ok/committed" {
		t.Fatalf("%sorders %s, results %s", got, server.Count("order", 5), results())
	}
	if got := a.CLI(append(args, "--resume", "--retry-acted")...); got.Exit != 0 || server.Count("order", 5) != "12111" {
		t.Errorf("%sorders %s", got, server.Count("order", 5))
	}
}

func TestBatchInterruptLeavesNoRowHalfDone(t *testing.T) {
	t.Parallel()
	a, server := harness.NewAgent(t), harness.ServeOrders(t, "order/1")
	command := a.Command(server.BatchArgs(a, 2, "--out", "out.jsonl")...)
	stderr := harness.StartBatch(t, command)
	harness.Eventually(t, "row 1 is ordering", func() bool { return server.Count("order", 2) == "10" })
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the batch says that it stops", func() bool { return strings.Contains(stderr.String(), "Stopping") })
	server.Release()
	_ = command.Wait()
	harness.Contains(t, stderr.String(), "1 ok, 0 failed, 1 not run", "--resume")
	if got := harness.RowOutcomes(t, harness.ReadFile(t, filepath.Join(a.Dir, "out.jsonl"))); got != "1:ok/committed" || command.ProcessState.ExitCode() != 130 {
		t.Errorf("%v: %s", command.ProcessState, got)
	}
}

func TestBatchShardsAsProcesses(t *testing.T) {
	t.Parallel()
	a, server := harness.NewAgent(t), harness.ServeOrders(t)
	args := server.BatchArgs(a, 4, "--shard", "3", "--out", "out-{shard}.jsonl", "--resume")
	var shards sync.WaitGroup
	for index := range 3 {
		command := a.Command(args...)
		command.Env = append(slices.Clone(command.Env), fmt.Sprint("JOB_COMPLETION_INDEX=", index))
		shards.Go(func() {
			if output, err := command.CombinedOutput(); err != nil {
				t.Errorf("shard %d: %v\n%s", index, err, output)
			}
		})
	}
	shards.Wait()
	for index, want := range []string{"1:ok/committed 4:ok/committed", "2:ok/committed", "3:ok/committed"} {
		if got := harness.RowOutcomes(t, harness.ReadFile(t, filepath.Join(a.Dir, fmt.Sprintf("out-%d.jsonl", index)))); got != want {
			t.Errorf("shard %d: %s", index, got)
		}
	}
	if got := server.Count("order", 4); got != "1111" {
		t.Errorf("orders %s", got)
	}
}

func TestBatchObeysScriptFlags(t *testing.T) {
	t.Parallel()
	a, server := harness.NewAgent(t), harness.ServeOrders(t)
	for _, flag := range []string{"--read-only", "--allow=shop.test"} {
		got := a.CLI(server.BatchArgs(a, 1, flag)...)
		if got.Exit != 1 || harness.RowOutcomes(t, got.Stdout) != "1:denied/none" || server.Count("order", 1) != "0" {
			t.Errorf("%s: %s", flag, got)
		}
	}
	if got := a.CLI(server.BatchArgs(a, 1, "--expect-browser", "another")...); got.Exit != 6 || got.Stdout != "" {
		t.Errorf("a failed gate: %s", got)
	}
	args := server.BatchArgs(a, 1, "--columns", "price")
	harness.WriteFile(t, filepath.Join(a.Dir, "order.js"), "cliLog('page text'); return { price: 7, note: 'page text' }")
	got := a.CLI(args...)
	harness.Contains(t, got.Stdout, `"value":{"price":7}`)
	harness.NotContains(t, got.String(), "page text")
}

func TestBatchGoesOnAfterOneApproval(t *testing.T) {
	t.Parallel()
	a, server := harness.NewHome(t, "[network]\nask = ['shop.test']\nhosts = { 'shop.test' = '127.0.0.1' }\n").Agent(t), harness.ServeOrders(t)
	args := server.BatchArgs(a, 5, "--out", "out.jsonl", "--resume", "--arg", "base="+strings.Replace(server.Base, "127.0.0.1", "shop.test", 1))
	got, asks := a.CLI(args...), a.PendingApprovals()
	if got.Exit != 4 || len(asks) != 1 || server.Count("look", 5) != "00000" {
		t.Fatalf("%s%+v", got, asks)
	}
	harness.Contains(t, got.Stderr, "2 not run", asks[0].ID, "--resume")
	a.Home.Confirm(t, "approve", "--for-space", asks[0].ID)
	if got := a.CLI(args...); got.Exit != 0 || server.Count("order", 5) != "11111" {
		t.Error(got)
	}
}

func TestBatchRunsNoRowOfABadJob(t *testing.T) {
	t.Parallel()
	a, server := harness.NewAgent(t), harness.ServeOrders(t)
	args := server.BatchArgs(a, 1)
	for name, content := range map[string]string{"late.csv": "n,m\n1,a\n2,b\n3,c,d\n", ".env": "n\n1\n", "mine.csv": "mine", "broken.js": "\nreturn (("} {
		harness.WriteFile(t, filepath.Join(a.Dir, name), content)
	}
	for _, c := range []struct {
		args []string
		exit int
		want string
	}{
		{append(args, "--input", "late.csv"), 2, "late.csv, line 4"},
		{append(args, "--input", "none.csv"), 2, "can't be read"},
		{append(args, "--input", ".env"), 3, "denied"},
		{append(args, "--out", filepath.Join(a.Home.Dir, "out.jsonl")), 3, "denied"},
		{append(args, "--out", "AGENTS.md"), 2, "no known file extension"},
		{append(args, "--out", "rows.csv"), 2, "same file"},
		{append(args, "--out", "mine.csv", "--overwrite"), 2, "mine.csv exists"},
		{append(args, "--out", "none/out.csv"), 2, "can't be written"},
		{append(args, "--jobs", "0"), 2, "--jobs"},
		{append(args, "--resume"), 2, "--out"},
		{append(args, "--space", "work"), 2, "--space"},
		{[]string{"batch", "broken.js", "--input", "rows.csv"}, 1, "SyntaxError"},
	} {
		if got := a.CLI(c.args...); got.Exit != c.exit || got.Stdout != "" || !strings.Contains(got.Stderr, c.want) {
			t.Errorf("%v: %s", c.args, got)
		}
	}
	if server.Count("look", 3) != "000" || harness.ReadFile(t, filepath.Join(a.Dir, "mine.csv")) != "mine" {
		t.Error("a row ran, or a file changed")
	}
}

func TestBatchShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	a, server := harness.NewAgent(t), harness.ServeOrders(t, "look/2")
	screen := harness.StartOnTerminal(t, a.Command(server.BatchArgs(a, 2, "--out", "out.jsonl")...))
	screen.Expect("█░")
	screen.Expect(" 1/2")
	server.Release()
	screen.Expect("2 rows: 2 ok, 0 failed")
	screen.WantExit(0)
}

func TestBatchSharesOneApprovalOfALogin(t *testing.T) {
	t.Parallel()
	a, pages := harness.NewHome(t, "[network]\nhosts = { 'shop.test' = '127.0.0.1' }\n").Agent(t), harness.Serve(t, nil)
	pages.Mux.HandleFunc("/account", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<title>%v</title>", r.Header.Get("Cookie") == "session=kimchi-0123456789")
	})
	harness.WriteFile(t, filepath.Join(a.Home.Dir, "logins", "logins.json"), `{"version": 1, "sites": {"shop.test": {"saved": "2026-01-01T00:00:00Z", "cookies": [
		{"name": "session", "value": "kimchi-0123456789", "domain": "shop.test", "path": "/", "expires": 4102444800, "httpOnly": true}]}}}`)
	harness.WriteFile(t, filepath.Join(a.Dir, "task.js"), "await useLogin('shop.test'); return (await openOrReuseTab(args.base + 'account')).title")
	harness.WriteFile(t, filepath.Join(a.Dir, "rows.txt"), "a\nb\nc\nd\n")
	args := []string{"batch", "task.js", "--input", "rows.txt", "--jobs", "2", "--arg", "base=" + strings.Replace(pages.Base, "127.0.0.1", "shop.test", 1)}

	got, asks := a.CLI(args...), a.PendingApprovals()
	if got.Exit != 4 || len(asks) != 1 {
		t.Fatalf("%s%+v", got, asks)
	}
	a.Home.Confirm(t, "approve", asks[0].ID)
	if got := a.CLI(args...); got.Exit != 0 || strings.Count(got.Stdout, `"value":"true"`) != 4 {
		t.Error(got)
	}
	harness.WriteFile(t, filepath.Join(a.Dir, "rows.txt"), "another batch\n")
	if got := a.CLI(args...); got.Exit != 4 {
		t.Error(got)
	}
}
