package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"run-browser/internal/app/batch/input"
	"run-browser/internal/wire"
)

// attempt is one run of a batch whose rows are {"n": "1"} and so on.
type attempt struct {
	Batch
	rows string
	// outcomes has the rows that don't simply succeed.
	outcomes map[int]Outcome
}

func (a attempt) run(t *testing.T) (ran []int, summary Summary, err error) {
	t.Helper()
	rows, err := ReadRows(strings.NewReader("n\n"+strings.ReplaceAll(a.rows, " ", "\n")), "rows.csv", input.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	var mu sync.Mutex
	a.Rows, a.Jobs, a.Shard.Count, a.Report = rows, max(a.Jobs, 1), max(a.Shard.Count, 1), NewReport(io.Discard, 40)
	if a.RunRow == nil {
		a.RunRow = func(_ context.Context, row int, _ json.RawMessage, _ func()) Outcome {
			mu.Lock()
			defer mu.Unlock()
			ran = append(ran, row)
			return a.outcomes[row]
		}
	}
	summary, err = a.Run(t.Context())
	slices.Sort(ran)
	return ran, summary, err
}

func (a attempt) mustRun(t *testing.T, want ...int) Summary {
	t.Helper()
	ran, summary, err := a.run(t)
	if err != nil || !slices.Equal(ran, want) {
		t.Fatalf("ran %v, %v; want %v", ran, err, want)
	}
	return summary
}

func (a attempt) mustRefuse(t *testing.T, want string) {
	t.Helper()
	before := contents(t, a.Out)
	ran, _, err := a.run(t)
	if !wire.HasCode(err, wire.Usage) || !strings.Contains(err.Error(), want) || len(ran) > 0 {
		t.Errorf("ran %v, %v; want %q", ran, err, want)
	}
	if after := contents(t, a.Out); after != before {
		t.Errorf("the results changed to %q", after)
	}
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// verdicts lists each line of the results as row:code:effect.
func verdicts(t *testing.T, path string) string {
	t.Helper()
	var all []string
	for line := range strings.Lines(contents(t, path)) {
		r := result{}
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		code := wire.Code("ok")
		if !r.OK {
			code = r.Error.Code
		}
		all = append(all, fmt.Sprintf("%d:%s:%s", r.Row, code, r.Effect))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func failure(code wire.Code, effect wire.Effect) Outcome {
	return Outcome{Error: wire.Errorf(code, "No."), Effect: effect}
}

// version1 copies the stored sample: row 1 is done, row 2 failed, row 3 was acting.
func version1(t *testing.T) string {
	t.Helper()
	return copyOfResults(t, "../../../testdata/formats/batch-v1.jsonl")
}

// copyOfResults copies a results file with its journal, and returns the copy's path.
func copyOfResults(t *testing.T, sample string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out"+filepath.Ext(sample))
	write(t, out, contents(t, sample))
	write(t, JournalPath(out), contents(t, JournalPath(sample)))
	return out
}

func TestResumesFormatVersion1(t *testing.T) {
	out := version1(t)
	before := contents(t, out)
	summary := attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2 3 4"}.mustRun(t, 4)
	if got := verdicts(t, out); got != "1:ok:committed 2:not_found:none 3:effect_unknown:unknown 4:ok:none" {
		t.Error(got)
	}
	if !strings.HasPrefix(contents(t, out), before) || summary.Exit() != 1 || !strings.Contains(summary.String(), "Row 3 failed and may have acted") {
		t.Errorf("exit %d: %s\n%s", summary.Exit(), &summary, contents(t, out))
	}
}

func TestResumesTablesOfFormatVersion1(t *testing.T) {
	for _, name := range []string{"batch-v1.csv", "batch-v1.tsv"} {
		sample := "../../../testdata/formats/" + name
		out := copyOfResults(t, sample)
		attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2 3"}.mustRun(t, 3)
		if got := contents(t, out); !strings.HasPrefix(got, contents(t, sample)) {
			t.Errorf("%s became %q", name, got)
		}
	}
}

func TestRowsRunAgainOnlyWhenAsked(t *testing.T) {
	out := version1(t)
	attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2 3"}.mustRun(t)
	attempt{Batch: Batch{Out: out, Resume: true, RetryFailed: true}, rows: "1 corrected 3"}.mustRun(t, 2)
	summary := attempt{Batch: Batch{Out: out, Resume: true, RetryActed: true}, rows: "1 corrected 3"}.mustRun(t, 3)
	if got := verdicts(t, out); got != "1:ok:committed 2:ok:none 3:ok:none" || summary.Exit() != 0 {
		t.Errorf("exit %d: %s", summary.Exit(), got)
	}
}

func TestAKillAtAnyByteRepeatsNothing(t *testing.T) {
	for _, name := range []string{"out.jsonl", "out.csv"} {
		out := filepath.Join(t.TempDir(), name)
		var ran []int
		act := func(_ context.Context, row int, _ json.RawMessage, acting func()) Outcome {
			ran = append(ran, row)
			acting()
			return Outcome{Effect: wire.Committed}
		}
		attempt{Batch: Batch{Out: out, RunRow: act}, rows: "1 2"}.mustRun(t)
		journal := contents(t, JournalPath(out))
		for size := 0; size <= len(journal); size += 7 {
			write(t, JournalPath(out), journal[:size])
			write(t, out, "")
			ran = nil
			summary := attempt{Batch: Batch{Out: out, Resume: true, RunRow: act}, rows: "1 2"}.mustRun(t)
			for row := 1; row <= 2; row++ {
				marked := strings.Contains(journal[:size], fmt.Sprintf(`{"acting":{"row":%d,"args":{"n":"%[1]d"}}}`+"\n", row))
				if slices.Contains(ran, row) == marked || summary.Left() != 0 {
					t.Fatalf("cut at %d: ran %v; %s", size, ran, &summary)
				}
			}
		}
	}
}

func TestExistingFilesAreKept(t *testing.T) {
	out := version1(t)
	attempt{Batch: Batch{Out: out}, rows: "1 2 3"}.mustRefuse(t, "exists")
	attempt{Batch: Batch{Out: out, Resume: true}, rows: "0 1 2 3"}.mustRefuse(t, "Row 1 of the input")
	attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2"}.mustRefuse(t, "Row 3 of the input")
	attempt{Batch: Batch{Out: out, Resume: true, RetryActed: true}, rows: "1 2 x"}.mustRefuse(t, "Row 3 of the input")
	attempt{Batch: Batch{Out: out, Resume: true, Shard: Shard{1, 2}}, rows: "1 2 3"}.mustRefuse(t, "contains shard 0/1")

	journal := contents(t, JournalPath(out))
	for damaged, want := range map[string]string{
		strings.Replace(journal, `"version":1`, `"version":2`, 1): "has format 2",
		strings.Replace(journal, `{"again"`, `{again"`, 1):        "damaged at line 3",
		"notes\n": "not a batch's journal",
		"":        "has no journal",
	} {
		write(t, JournalPath(out), damaged)
		attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2 3"}.mustRefuse(t, want)
	}
	os.Remove(JournalPath(out))
	attempt{Batch: Batch{Out: out, Overwrite: true}, rows: "1"}.mustRefuse(t, "has no journal")

	out = version1(t)
	write(t, out, "")
	attempt{Batch: Batch{Out: out}, rows: "1 2 3"}.mustRefuse(t, "exists")
	attempt{Batch: Batch{Out: out, Overwrite: true}, rows: "7"}.mustRun(t, 1)
	if got := verdicts(t, out); got != "1:ok:none" {
		t.Error(got)
	}
}

func TestEditedResultsAreMovedAside(t *testing.T) {
	out := version1(t)
	write(t, out, "my notes\n")
	attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2 3"}.mustRun(t)
	aside, _ := filepath.Glob(filepath.Join(filepath.Dir(out), "out.edited-*.jsonl"))
	if len(aside) != 1 || contents(t, aside[0]) != "my notes\n" || !strings.HasPrefix(verdicts(t, out), "1:ok") {
		t.Errorf("moved to %v", aside)
	}
}

func TestTwoBatchesCannotShareAFile(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.jsonl")
	attempt{rows: "1", Batch: Batch{Out: out, RunRow: func(context.Context, int, json.RawMessage, func()) Outcome {
		attempt{Batch: Batch{Out: out, Resume: true}, rows: "1"}.mustRefuse(t, "Another batch")
		return Outcome{}
	}}}.mustRun(t)
}

func TestRowsThatWaitForAPersonStopTheBatchAndResume(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.jsonl")
	ask := failure(wire.ApprovalRequired, wire.None)
	outcomes := map[int]Outcome{1: failure(wire.ApprovalRequired, wire.Committed), 2: ask, 3: ask, 4: ask}
	if summary := (attempt{Batch{Out: out}, "1 2 3 4 5 6", outcomes}).mustRun(t, 1, 2, 3, 4); summary.Exit() != 4 {
		t.Errorf("exit %d", summary.Exit())
	}
	attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2 3 4 5 6"}.mustRun(t, 2, 3, 4, 5, 6)
}

func TestAnInterruptFinishesActingRowsAndWithdrawsTheOthers(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.jsonl")
	interrupted, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	hasActed, withdrew := make(chan struct{}), make(chan struct{})
	run := func(ctx context.Context, row int, _ json.RawMessage, acting func()) Outcome {
		if row == 1 {
			acting()
			close(hasActed)
			<-withdrew
			if ctx.Err() != nil {
				t.Error("the acting row was cancelled")
			}
			return Outcome{Effect: wire.Committed}
		}
		<-hasActed
		interrupt()
		<-ctx.Done()
		acting()
		close(withdrew)
		return failure(wire.Limit, wire.None)
	}
	rows, err := ReadRows(strings.NewReader("n\n1\n2\n3"), "rows.csv", input.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	first := Batch{Rows: rows, Shard: Shard{0, 1}, Out: out, Jobs: 2, RunRow: run, Report: NewReport(io.Discard, 0)}
	if _, err := first.Run(interrupted); err != nil {
		t.Fatal(err)
	}
	attempt{Batch: Batch{Out: out, Resume: true}, rows: "1 2 3"}.mustRun(t, 2, 3)
}

func TestShardsPartitionTheRows(t *testing.T) {
	for i, want := range [][]int{{1, 4}, {2, 5}, {3}} {
		summary := attempt{Batch: Batch{Stdout: io.Discard, Jobs: 2, Shard: Shard{i, 3}}, rows: "1 2 3 4 5"}.mustRun(t, want...)
		if summary.Exit() != 0 || summary.Total != len(want) {
			t.Errorf("shard %d: %s", i, &summary)
		}
	}
	for given, want := range map[[2]string]string{
		{"", ""}: "0/1", {"1/4", "3"}: "1/4", {"4", "3"}: "3/4", {"/4", "0"}: "0/4",
		{"4/4", ""}: "no shard 4/4", {"a/b", ""}: "no shard", {"0/0", ""}: "no shard", {"4", ""}: "gives no index", {"", "2"}: "every pod",
	} {
		shard, err := ParseShard(given[0], given[1])
		if err == nil && shard.String() != want || err != nil && (len(want) == 3 || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: %v, %v; want %s", given, shard, err, want)
		}
	}
}

func TestTableGrowsColumnsAndSurvivesAResume(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.csv")
	outcomes := map[int]Outcome{
		1: failure(wire.NotFound, wire.None),
		2: {Value: json.RawMessage(`{"z":"=1+1","a":-2.5}`)},
		3: {Value: json.RawMessage(`{"a":[1],"new":"김"}`)},
		4: {Value: json.RawMessage(`"text"`)},
	}
	attempt{Batch{Out: out}, "1 2 3", outcomes}.mustRun(t, 1, 2, 3)
	attempt{Batch{Out: out, Resume: true}, "1 2 3 @4", outcomes}.mustRun(t, 4)
	want := "\ufeffrow,args.n,ok,value.z,value.a,value.new,value,error,effect\n" +
		"1,1,false,,,,,not_found: No.,none\n2,2,true,'=1+1,-2.5,,,,none\n3,3,true,,[1],김,,,none\n4,'@4,true,,,,text,,none\n"
	files, _ := os.ReadDir(filepath.Dir(out))
	if got := contents(t, out); got != want || len(files) != 2 {
		t.Errorf("%d files; got\n%s", len(files), got)
	}
}

func TestNoCellBecomesAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"=A1": "'=A1", "+1": "'+1", "-1+A1": "'-1+A1", "@SUM(1)": "'@SUM(1)", " =A1": "' =A1", "\t1": "'\t1", "＝A1": "'＝A1",
		"\u200b=A1": "'\u200b=A1", "x;=A1": "x;'=A1", "x\n\"=A1": "x\n'\"=A1",
		"-12.5": "-12.5", "a=b; c": "a=b; c", "": "",
	} {
		if got := escapeFormulas(cell); got != want {
			t.Errorf("%q became %q, want %q", cell, got, want)
		}
	}
}

func TestControlCodesAreEscapedInTablesAndKeptInJSONLines(t *testing.T) {
	outcomes := map[int]Outcome{1: {Value: json.RawMessage(`{"k\u001b":"a\u001b[2J\u0000\u009b\nb\u200f"}`)}}
	for name, want := range map[string]string{
		"out.csv":   `value.k\u001b,error,effect` + "\n" + `1,1,true,"a\u001b[2J\u0000\u009b` + "\nb\u200f\"",
		"out.jsonl": string(outcomes[1].Value),
	} {
		out := filepath.Join(t.TempDir(), name)
		attempt{Batch{Out: out}, "1", outcomes}.mustRun(t, 1)
		if got := contents(t, out); !strings.Contains(got, want) {
			t.Errorf("%s is %q, want %q in it", name, got, want)
		}
	}
}
