package daemon

import (
	"context"
	"time"

	"run-browser/helpers"
	"run-browser/internal/audit"
	"run-browser/internal/trace"
	"run-browser/internal/wire"
	"run-browser/internal/worker"
	"run-browser/sandbox"
)

// execution is one client's script, with the run and the worker that it uses.
type execution struct {
	peer    *peer
	script  wire.Script
	run     *sandbox.Run
	worker  *worker.Worker
	session *helpers.Session
	// columns is nil without --columns.
	columns  *columns
	progress progress
	// trace and writeTrace are nil without --trace.
	trace      *trace.Trace
	writeTrace func(context.Context, []byte) (string, error)
}

func (d *daemon) runScript(ctx context.Context, p *peer, request wire.Request) {
	e, err := d.prepare(p, request)
	if err != nil {
		p.emit(wire.Event{Result: &wire.Result{Error: wire.AsError(err, wire.Usage), Effect: wire.None, Ended: true}})
		return
	}
	// Start the next worker when this script has ended or has run for a while, so that the two don't compete for the
	// CPU.
	const refillAfter = 100 * time.Millisecond
	refill := time.AfterFunc(refillAfter, d.workers.Refill)
	defer d.workers.Refill()
	defer refill.Stop()
	defer e.worker.Kill()

	result := e.execute(ctx, e.script.Source, request.Waited)
	if result.Error == nil {
		d.learner.Succeeded(ctx, e.session)
	}
	for e.script.Interactive && !e.worker.Ended() {
		e.run.Yield()
		e.answer(result)
		select {
		case line := <-p.lines:
			p.emit(wire.Event{Taken: true})
			if err := e.run.Reload(); err != nil {
				result = wire.Result{Error: wire.AsError(err, wire.Usage), Effect: wire.None}
				continue
			}
			result = e.execute(ctx, line, 0)
		case <-ctx.Done():
			e.run.End()
			return
		case <-d.current.Done():
			e.run.End()
			return
		}
	}
	// Release the space before the client learns that the run has ended.
	e.run.End()
	result.Ended = true
	e.answer(result)
}

func (d *daemon) prepare(p *peer, request wire.Request) (e *execution, err error) {
	e = &execution{peer: p, script: *request.Script}
	e.script.Source = withoutFence(e.script.Source)
	if len(e.script.Columns) > 0 {
		e.columns = &columns{names: e.script.Columns}
	}
	if e.script.Trace != "" && !e.script.CheckOnly && !e.script.Interactive {
		e.trace = trace.New(e.script)
	}
	emit := e.columns.filter(e.emit)
	e.run, err = d.sandbox.Begin(sandbox.RunOptions{
		Script: e.script, Dir: request.Dir, Env: request.Env,
		Notice: func(line string) { emit(wire.Event{Notice: line}) },
		Acting: e.announceActing,
	})
	if err != nil {
		return nil, err
	}
	if e.worker, err = d.workers.Take(); err != nil {
		e.run.End()
		return nil, err
	}
	e.session = helpers.NewSession(e.run, emit)
	e.session.Trace(e.script, e.trace)
	d.learner.Attach(e.session, e.script)
	return e, nil
}

// announceActing tells the client that the run is about to act. It fails if the client can't be told, so that nothing
// happens without its knowledge.
func (e *execution) announceActing(ctx context.Context) error {
	e.progress.acted.Store(true)
	if err := e.peer.conn.Send(wire.Event{Acting: true}); err != nil {
		return wire.Errorf(wire.Cancelled, "the script was cancelled")
	}
	if !e.script.AwaitAck {
		return nil
	}
	select {
	case <-e.peer.acks:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (e *execution) execute(ctx context.Context, source string, waited time.Duration) wire.Result {
	if len(source) > wire.MaxSource {
		return wire.Result{Error: wire.SourceTooLong(), Effect: wire.None}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := e.run.StartClock(waited)
	defer time.AfterFunc(e.run.TimeLeft(), func() { cancel(e.timedOut(timeout)) }).Stop()
	defer e.peer.limitWritesAfter(ctx)()
	e.answerWhenOverdue(timeout)

	e.run.Audit(audit.Entry{Kind: audit.KindRun, Detail: "start"})
	failure := e.checkPreflight(ctx)
	if failure == nil {
		failure = e.checkOutputs(ctx)
	}
	if failure != nil {
		e.worker.Kill()
		return wire.Result{Error: failure, Effect: e.run.Conclude(failure)}
	}
	stopVideo := e.startVideo()
	done := e.worker.Run(ctx, wire.Start{Source: source, Args: e.script.Args, Interactive: e.script.Interactive, CheckOnly: e.script.CheckOnly}, e.columns.watch(e.session))
	stopVideo()
	if e.trace != nil && (done.Error != nil || !e.script.TraceFailure) {
		e.session.TraceEnd(ctx)
	}
	if done.Error != nil {
		explainFence(done.Error, source)
	}
	if done.Notice != "" {
		e.run.Notify("script", "%s", done.Notice)
	}
	if done.Ended {
		e.worker.Kill()
	}
	if e.columns.refuses(done) {
		e.run.Audit(audit.Entry{Kind: audit.KindDenial, Target: "the returned value", Rule: "--columns", Code: wire.Denied})
	}
	effect := e.run.Conclude(done.Error)
	rule, ask := e.run.LastRefusal()
	done = e.columns.apply(done, rule, ask)
	if failure := done.Error; failure != nil {
		if failure.Code == wire.Timeout || failure.Code == wire.Limit && ctx.Err() != nil {
			e.blameStalledBrowser(failure)
		}
		if done.Undefined != "" && failure.Hint == "" {
			failure.Hint = helpers.Suggestion(done.Undefined)
		}
		// An error that didn't come from a helper has no effect of its own, so report that of the run.
		if failure.Effect == "" && (effect != wire.None || failure.Code == wire.Limit) {
			failure.Effect = effect
		}
	}
	result := wire.Result{Value: done.Value, Error: done.Error, Effect: effect, Incomplete: done.Incomplete}
	e.saveTrace(ctx, &result)
	e.progress.result.Store(&result)
	return result
}

func (e *execution) timedOut(timeout time.Duration) *wire.Error {
	failure := wire.Errorf(wire.Limit, "the script exceeded its time limit of %v", timeout)
	if space := e.run.Queued(); space != "" {
		return failure.WithHint("It was queued for space %q, which another run is using. Use another space, or run again later.", space)
	}
	return failure.WithHint("Do less in one run, or pass --timeout SECONDS.")
}
