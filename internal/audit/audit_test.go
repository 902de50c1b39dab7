package audit

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"run-browser/internal/wire"
)

func add(t testing.TB, log *Log, e Entry) {
	t.Helper()
	if err := log.Append(e); err != nil {
		t.Error(err)
	}
}

func read(t *testing.T, dir string, filter Filter, wantDamaged int) []Entry {
	t.Helper()
	entries, damaged, err := Read(dir, filter)
	if err != nil || damaged != wantDamaged {
		t.Fatalf("%d damaged lines, %v", damaged, err)
	}
	return entries
}

func runs(entries []Entry) string {
	var ids []string
	for _, e := range entries {
		ids = append(ids, e.Run)
	}
	return strings.Join(ids, " ")
}

func logHolding(t *testing.T, text string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, currentName), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestVersion1(t *testing.T) {
	sample, err := os.ReadFile("../../testdata/formats/audit-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	entries := read(t, logHolding(t, string(sample)), Filter{}, 0)
	want := Entry{
		Version: 1, Time: time.Date(2026, 1, 2, 3, 4, 6, 0, time.UTC), Kind: KindAsk, Run: "r1", Space: "shop", Helper: "click",
		Origin: "https://shop.example", Target: `button "Pay"`, Effect: wire.None, Code: wire.ApprovalRequired, Rule: "guard mode, default", Ask: "a1",
	}
	if len(entries) != 2 || entries[1] != want {
		t.Fatalf("got %+v", entries)
	}
	dir := filepath.Join(t.TempDir(), "new")
	for _, e := range entries {
		add(t, New(dir), e)
	}
	written, _ := os.ReadFile(filepath.Join(dir, currentName))
	if info, err := os.Stat(filepath.Join(dir, currentName)); err != nil || info.Mode() != 0o600 || string(written) != string(sample) {
		t.Errorf("got %v, %v:\n%s", info, err, written)
	}
	if _, _, err := Read(logHolding(t, `{"v":2,"time":5}`), Filter{}); err == nil {
		t.Error("a newer version was read")
	}
}

func TestTornLineDamagesNoOther(t *testing.T) {
	dir := logHolding(t, `{"v":1,"run":"a"}`+"\n"+`{"v":1,"run":"b`)
	add(t, New(dir), Entry{Run: "c"})
	if got := runs(read(t, dir, Filter{}, 1)); got != "a c" {
		t.Errorf("got %s", got)
	}
}

func TestFiltersAcrossRotation(t *testing.T) {
	dir := t.TempDir()
	if got := read(t, filepath.Join(dir, "none"), Filter{}, 0); got != nil {
		t.Errorf("got %v from no log", got)
	}
	log := &Log{dir: dir, maxSize: 100, keep: 3} // two entries to a file
	at := func(i int) time.Time { return time.Unix(int64(i), 0) }
	for i := range 12 {
		add(t, log, Entry{Time: at(i), Kind: KindRun, Run: strconv.Itoa(i), Space: []string{"a", "b"}[i%2]})
	}
	for filter, want := range map[Filter]string{
		{}:                           "4 5 6 7 8 9 10 11",
		{Space: "b"}:                 "5 7 9 11",
		{Since: at(7), Until: at(9)}: "7 8",
		{Space: "a", Last: 3}:        "6 8 10",
	} {
		if got := runs(read(t, dir, filter, 0)); got != want {
			t.Errorf("%+v: got %s, want %s", filter, got, want)
		}
	}
}

// Logs share only the folder, as those of separate processes do.
func TestWritersLoseNothing(t *testing.T) {
	const writers, each = 4, 100
	dir := t.TempDir()
	var group sync.WaitGroup
	var want []string
	for i := range each {
		want = append(want, strconv.Itoa(i))
	}
	for writer := range writers {
		group.Go(func() {
			log := &Log{dir: dir, maxSize: 2000, keep: 1000}
			for _, run := range want {
				add(t, log, Entry{Space: strconv.Itoa(writer), Run: run})
			}
		})
	}
	group.Wait()
	for writer := range writers {
		if got := runs(read(t, dir, Filter{Space: strconv.Itoa(writer)}, 0)); !slices.Equal(strings.Fields(got), want) {
			t.Errorf("writer %d: got %s", writer, got)
		}
	}
}

func TestPageTextStaysOnItsLine(t *testing.T) {
	dir := t.TempDir()
	add(t, New(dir), Entry{Kind: KindAction, Target: "a\n\x1b[2J\u202e" + strings.Repeat("é", 5000)})
	entries := read(t, dir, Filter{}, 0)
	if line := entries[0].String(); len(entries) != 1 || len(line) > 2*maxField || strings.ContainsAny(line, "\n\x1b\u202e\ufffd") {
		t.Errorf("got %q", line)
	}
}

func BenchmarkAppend(b *testing.B) {
	log := New(b.TempDir())
	for b.Loop() {
		add(b, log, Entry{Kind: KindAction, Space: "default", Helper: "click", Origin: "https://a.com", Effect: wire.Committed})
	}
}
