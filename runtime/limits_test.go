package runtime_test

import (
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"run-browser/internal/wire"
)

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		name, source string
		line         int
		text         string
	}{
		{"growth", `const a = []; for (;;) a.push(new ArrayBuffer(1 << 20))`, 0, "512 MB"},
		{"one allocation", `globalThis.a = new ArrayBuffer(6e8)`, 0, "512 MB"},
		{"doubling", `let s = 'x'; for (;;) s += s`, 1, "512 MB"},
		{"recursion", "function f() {\nf() }\ntry { f() } catch {}", 2, "recursion"},
		{"recursion in a job", "await null; const f = () => f(); f()", 1, "recursion"},
		{"deep JSON", `JSON.parse('['.repeat(2e7))`, 0, "nested too deeply"},
		{"deep source", strings.Repeat("(", 4<<20), 0, "nested too deeply"},
		{"deep value", `let a = []; for (let i = 0; i < 2e4; i++) a = [a]; await echo(a)`, 1, "nested too deeply"},
		{"engine panic", `let a = null; return [a?.f(...[1])]`, 0, "optional call"},
		{"long source", strings.Repeat(" ", wire.MaxSource+1), 0, "8 MB"},
		{"huge output", `cliLog('x'.repeat(1 << 10).repeat(97 << 10))`, 1, "96 MB"},
		{"huge argument", `await echo('x'.repeat(1 << 10).repeat(97 << 10))`, 1, "96 MB"},
		{"huge value", `return 'x'.repeat(1 << 10).repeat(97 << 10)`, 0, "96 MB"},
		{"huge in bytes", `await echo(Buffer.alloc(73 << 20))`, 1, "96 MB"},
		{"flood of calls", `for (;;) never()`, 1, "pending"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := startWorker(t)
			w.run(wire.Start{Source: c.source}).wantError(t, wire.Limit, c.line, c.text)
			if w.stop(); w.stderr.Len() > 0 {
				t.Errorf("stderr: %.500s", w.stderr.String())
			}
		})
	}
}

// The Go runtime dies of this one, and the daemon reads why on stderr.
func TestAllocationThatTheKernelRefuses(t *testing.T) {
	w := startWorker(t)
	w.send(wire.ToWorker{Start: &wire.Start{Source: `globalThis.a = new ArrayBuffer(1e10)`}})
	var message wire.FromWorker
	if err := w.conn.Receive(&message); err == nil {
		outcome{Done: *message.Done}.wantError(t, wire.Limit, 0, "512 MB")
		return
	}
	w.stop()
	if stderr := w.stderr.String(); !strings.Contains(stderr, "out of memory") && !strings.Contains(stderr, "allocate") {
		t.Errorf("stderr: %.500s", stderr)
	}
}

func TestGarbageIsNotHeldAgainstAScript(t *testing.T) {
	runScript(t, `for (let i = 0; i < 40; i++) new ArrayBuffer(20 << 20); return 1`).wantValue(t, "1")
}

func TestWorkerExitsWhenItsInputCloses(t *testing.T) {
	for _, source := range []string{`for (;;);`, `/^(?=a)(a+)+\1$/.test('a'.repeat(99) + 'b')`, `await never()`} {
		w := startWorker(t)
		w.send(wire.ToWorker{Start: &wire.Start{Source: "cliLog(1);" + source}})
		w.receive()
		if w.stop(); !w.cmd.ProcessState.Success() {
			t.Errorf("%s: %v", source, w.cmd.ProcessState)
		}
	}
}

func TestReadyAccountsForConfinement(t *testing.T) {
	ready := startWorker(t).ready
	if goruntime.GOOS != "linux" {
		if len(ready.Confined) != 0 || len(ready.Unconfined) == 0 {
			t.Errorf("%+v", ready)
		}
		return
	}
	if !slices.Contains(ready.Confined, "seccomp") || len(ready.Confined)+len(ready.Unconfined) != 2 {
		t.Errorf("%+v", ready)
	}
}

// BenchmarkWorker reports the CPU of a worker's whole life, and the time from
// Start to its first Call.
func BenchmarkWorker(b *testing.B) {
	var cpu, first time.Duration
	for b.Loop() {
		w := startWorker(b)
		began := time.Now()
		w.send(wire.ToWorker{Start: &wire.Start{Source: `await click('a')`}})
		w.receive()
		first += time.Since(began)
		w.stop()
		cpu += w.cmd.ProcessState.UserTime() + w.cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1e3/float64(b.N), "cpu-ms/op")
	b.ReportMetric(first.Seconds()*1e3/float64(b.N), "first-call-ms/op")
}
