// Package batch runs one script for each row of an input, and records the
// results so that no kill can make a row act twice.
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

// heldLimit is how many rows in a row may be held before the batch gives up:
// by then it isn't the rows that are at fault.
const heldLimit = 3

// RunRow runs the script once. It calls acting before the run first sends
// input, and sends none if ctx has ended by then.
type RunRow func(ctx context.Context, row int, args json.RawMessage, acting func()) Outcome

// Batch is the work to do.
type Batch struct {
	Rows   *Rows
	Shard  Shard
	Jobs   int
	RunRow RunRow

	// Out is the results file. Without one, results go to Stdout.
	Out    string
	Stdout io.Writer
	// Resume goes on from Out's journal. Overwrite discards it.
	Resume, Overwrite bool
	// RetryFailed resumes failed rows that sent nothing; RetryActed, those that may have.
	RetryFailed, RetryActed bool

	Report *Report
}

// group names a batch by its script and rows, so that its shards, and its
// next attempt after a person has answered an ask, count as the same batch.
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

	mu         sync.Mutex
	summary    Summary
	heldInARow int
	failure    error
}

type task struct {
	row  int
	args json.RawMessage
}

// Run runs the rows. Ending ctx leaves none half done: those that have acted
// finish, and the others are left for a resume. An error is about the files,
// never about a row.
func (b *Batch) Run(ctx context.Context) (Summary, error) {
	r := &runner{Batch: b, summary: Summary{Total: b.Shard.share(b.Rows.count), out: b.Out}}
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
		err = wire.Errorf(wire.Usage, "The results can't be written: %v.", err).WithHint("Mend that, then run again with --resume.")
	}
	return r.summary, err
}

func (r *runner) open() (settled map[int]past, err error) {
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

func (r *runner) runAll(ctx context.Context, settled map[int]past) error {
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
			return errEnough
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

// The states of a running row. It leaves harmless once, for one of the others.
const (
	harmless int32 = iota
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
		if state.CompareAndSwap(harmless, withdrawn) {
			cancel()
		}
	})()
	outcome := r.RunRow(running, t.row, t.args, sync.OnceFunc(func() {
		if !state.CompareAndSwap(harmless, acted) {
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
	if done.standing() != held {
		r.heldInARow = 0
	} else if r.heldInARow++; r.heldInARow >= heldLimit {
		r.halt()
	}
	if !done.OK {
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
