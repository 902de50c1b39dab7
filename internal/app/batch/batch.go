// Package batch runs one script for each row of an input. It records its progress so that a row never acts twice, even
// if the process is killed.
package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"run-browser/internal/wire"
)

// blockedLimit is how many consecutive rows may be blocked before the batch stops. By then the cause isn't in the rows.
const blockedLimit = 3

// RunRow runs the script once. It calls acting before the run first sends
// input, and sends none if ctx has ended by then.
type RunRow func(ctx context.Context, row int, args json.RawMessage, acting func()) Outcome

// Batch describes the work to do.
type Batch struct {
	Rows   *Rows
	Shard  Shard
	Jobs   int
	RunRow RunRow

	// Out is the results file. Without one, results go to Stdout.
	Out    string
	Stdout io.Writer
	// Resume continues from Out's journal, and Overwrite discards that journal.
	Resume, Overwrite bool
	// RetryFailed reruns failed rows that sent nothing. RetryActed reruns failed rows that may have acted.
	RetryFailed, RetryActed bool

	Report *Report
	// Quiet leaves it to RunRow to report a row's failure.
	Quiet bool
}

// group identifies a batch by its script and rows. Its shards, and a new attempt after the user has answered an
// approval request, therefore count as the same batch.
func group(source string, rows *Rows) string {
	sum := sha256.Sum256(append([]byte(source), rows.digest...))
	return "batch-" + hex.EncodeToString(sum[:16])
}

type runner struct {
	*Batch
	recorder recorder
	// halted is done when no more rows may start.
	halted context.Context
	halt   context.CancelFunc

	mu            sync.Mutex
	summary       Summary
	blockedInARow int
	failure       error
}

type task struct {
	row  int
	args json.RawMessage
}

// Run runs the rows. If ctx ends, rows that have acted run to their end, and the others are left for a resume. The
// error is always about the files, never about a row.
func (b *Batch) Run(ctx context.Context) (Summary, error) {
	r := &runner{Batch: b, summary: Summary{Total: b.Shard.size(b.Rows.count), out: b.Out}}
	r.halted, r.halt = context.WithCancel(ctx)
	defer r.halt()
	settled, err := r.open()
	if err == nil {
		err = r.runAll(ctx, settled)
	}
	if r.recorder != nil {
		err = errors.Join(err, r.recorder.close())
	}
	if _, known := errors.AsType[*wire.Error](err); err != nil && !known {
		err = wire.Errorf(wire.Usage, "The results can't be written: %v.", err).WithHint("Fix that, then run again with --resume.")
	}
	return r.summary, err
}

func (r *runner) open() (settled map[int]priorRow, err error) {
	if r.Out == "" {
		r.recorder = &stream{out: r.Stdout}
		return nil, nil
	}
	store, resumed, err := openStore(r.Batch)
	if err != nil {
		return nil, err
	}
	r.recorder = store
	if !resumed {
		return nil, nil
	}
	return r.resume(store)
}

func (r *runner) runAll(ctx context.Context, settled map[int]priorRow) error {
	r.Report.progress(r.summary)
	defer r.Report.endProgress()
	tasks := make(chan task)
	var jobs sync.WaitGroup
	for range min(r.Jobs, r.summary.Total) {
		jobs.Go(func() {
			for next := range tasks {
				r.runOne(ctx, next)
			}
		})
	}
	err := r.Rows.each(r.Shard, func(row int, args json.RawMessage) error {
		if r.halted.Err() != nil {
			return errStopWalk
		}
		if _, done := settled[row]; !done {
			tasks <- task{row, args}
		}
		return nil
	})
	close(tasks)
	jobs.Wait()
	return errors.Join(err, r.failure)
}

// These are the states of a running row. It starts as notActed, and changes at most once.
const (
	notActed int32 = iota
	acted
	withdrawn
)

func (r *runner) runOne(ctx context.Context, t task) {
	if r.halted.Err() != nil {
		return
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var state atomic.Int32
	defer context.AfterFunc(ctx, func() {
		if state.CompareAndSwap(notActed, withdrawn) {
			cancel()
		}
	})()
	outcome := r.RunRow(running, t.row, t.args, sync.OnceFunc(func() {
		if !state.CompareAndSwap(notActed, acted) {
			cancel()
		} else if err := r.recorder.acting(t.row, t.args); err != nil {
			r.fail(err)
			state.Store(withdrawn)
			cancel()
		}
	}))

	done := result{t.row, t.args, outcome.Error == nil, outcome.Value, outcome.Error, outcome.Effect}
	switch last := state.Load(); {
	case last == withdrawn:
		return
	case done.Effect == "" && last == acted:
		done.Effect = wire.Unknown
	case done.Effect == "":
		done.Effect = wire.None
	}
	r.record(done)
}

func (r *runner) record(done result) {
	if err := r.recorder.finish(done); err != nil {
		r.fail(err)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.add(done)
	if done.status() != blocked {
		r.blockedInARow = 0
	} else if r.blockedInARow++; r.blockedInARow >= blockedLimit {
		r.halt()
	}
	if !done.OK && !r.Quiet {
		r.Report.failure(done)
	}
	r.Report.progress(r.summary)
}

func (r *runner) fail(err error) {
	r.halt()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == nil {
		r.failure = err
	}
}
