package runtime

import (
	goruntime "runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"run-browser/internal/wire"
	"run-browser/runtime/internal/confine"
)

const (
	maxHeap = 512 << 20
	// maxNativeStack bounds recursion inside the VM: its parser, JSON.parse, flat.
	maxNativeStack = 128 << 20
	// maxData is the kernel's limit, for an allocation that is too fast for the watchdog. It is generous because it
	// counts address space, which a growing array leaves behind.
	maxData       = 8 * maxHeap
	maxCallDepth  = 10_000
	maxValueDepth = 1000
	watchInterval = 10 * time.Millisecond
)

func limitProcess() {
	debug.SetGCPercent(300)
	debug.SetMemoryLimit(maxHeap)
	debug.SetMaxStack(8 * maxNativeStack)
	confine.LimitData(maxData)
}

func outOfMemory() *wire.Error {
	return wire.Errorf(wire.Limit, "the script used more than %d MB of memory", maxHeap>>20).
		WithHint("Look for a loop that keeps adding, or work on the data in parts.")
}

func tooDeep() *wire.Error {
	return wire.Errorf(wire.Limit, "the script's code or data is nested too deeply for the stack").
		WithHint("Flatten it, or use a loop instead of recursion.")
}

func tooLarge(what string) *wire.Error {
	return wire.Errorf(wire.Limit, "%s is larger than %d MB", what, wire.MaxMessage>>20).
		WithHint("Pass on only the part that you need.")
}

// watchdog ends the worker when a script uses too much memory. It works outside the VM, which can't be interrupted
// inside a built-in. It sleeps while the script is idle.
type watchdog struct {
	link  *link
	busy  atomic.Bool
	armed atomic.Bool
}

func (w *watchdog) wake() {
	w.busy.Store(true)
	if w.armed.CompareAndSwap(false, true) {
		time.AfterFunc(watchInterval, w.tick)
	}
}

func (w *watchdog) rest() { w.busy.Store(false) }

func (w *watchdog) tick() {
	if err := checkMemory(); err != nil {
		w.link.last(&wire.Done{Error: err, Ended: true})
		return
	}
	w.armed.Store(false)
	if w.busy.Load() && w.armed.CompareAndSwap(false, true) {
		time.AfterFunc(watchInterval, w.tick)
	}
}

// checkMemory returns an error if the process is over a memory limit.
func checkMemory() *wire.Error {
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
	}
	metrics.Read(samples)
	stack, heap := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	if stack > maxNativeStack {
		return tooDeep()
	}
	if heap > maxHeap && heap < maxHeap*3/2 { // the excess may be garbage
		goruntime.GC()
		metrics.Read(samples)
		heap = samples[1].Value.Uint64()
	}
	if heap > maxHeap {
		return outOfMemory()
	}
	return nil
}
