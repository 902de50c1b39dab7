package worker

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"run-browser/internal/wire"
)

const maxOutput = 64 << 20

// Host serves a script's helper calls and receives its output.
type Host interface {
	// Accept is called with each call in the script's order, and must not block. The work that it returns runs
	// concurrently with that of other calls.
	Accept(call wire.Call, invoke Invoker) (work func(context.Context) wire.Reply)
	// Output takes text for stdout.
	Output(text string)
}

// Invoker calls a function that the script passed to a helper.
type Invoker func(ctx context.Context, handle int, args ...json.RawMessage) (json.RawMessage, error)

// Run runs one script, and returns once it and all its calls have ended. If ctx
// ends first, the worker is killed and the error is ctx's cause, with the
// helper that was pending.
func (w *Worker) Run(ctx context.Context, script wire.Start, host Host) wire.Done {
	// The calls don't inherit ctx's cancellation, because the error must be able to name a call that is still pending.
	callsCtx, endCalls := context.WithCancel(context.WithoutCancel(ctx))
	r := &run{worker: w, host: host, calls: map[int]pendingCall{}, invokes: map[int]chan wire.Reply{}}
	defer r.working.Wait()
	defer endCalls()
	defer context.AfterFunc(ctx, w.Kill)()

	_ = w.conn.Send(wire.ToWorker{Start: &script})
	for {
		select {
		case message := <-w.messages:
			if message.Done != nil {
				return *message.Done
			}
			if err := r.handle(callsCtx, message); err != nil {
				w.Kill()
				return wire.Done{Error: err}
			}
		case <-ctx.Done():
			return wire.Done{Error: r.interrupted(ctx)}
		case <-w.exited:
			if ctx.Err() != nil {
				return wire.Done{Error: r.interrupted(ctx)}
			}
			return wire.Done{Error: w.exitError()}
		}
	}
}

// Ended reports whether the worker can no longer run scripts.
func (w *Worker) Ended() bool { return !w.alive() }

type run struct {
	worker  *Worker
	host    Host
	working sync.WaitGroup
	printed int

	mu         sync.Mutex
	calls      map[int]pendingCall
	lastInvoke int
	invokes    map[int]chan wire.Reply
}

type pendingCall struct {
	name   string
	line   int
	cancel context.CancelFunc
}

func (r *run) handle(ctx context.Context, message wire.FromWorker) *wire.Error {
	if message.Output != "" {
		if r.printed += len(message.Output); r.printed > maxOutput {
			return wire.Errorf(wire.Limit, "the script printed more than %d MB", maxOutput>>20).WithHint("Print less, or use writeFile.")
		}
		r.host.Output(message.Output)
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case message.Call != nil:
		return r.startCall(ctx, *message.Call)
	case message.Reply != nil:
		if waiter := r.invokes[message.Reply.ID]; waiter != nil {
			delete(r.invokes, message.Reply.ID)
			waiter <- *message.Reply
		}
	default:
		if call, found := r.calls[message.Abort]; found {
			call.cancel()
		}
	}
	return nil
}

func (r *run) startCall(ctx context.Context, call wire.Call) *wire.Error {
	if _, reused := r.calls[call.ID]; reused || len(r.calls) >= wire.MaxPendingCalls {
		return wire.TooManyCalls(call.Line)
	}
	ctx, cancel := context.WithCancel(ctx)
	r.calls[call.ID] = pendingCall{call.Name, call.Line, cancel}
	work := r.host.Accept(call, r.invoke)
	r.working.Go(func() {
		defer cancel()
		reply := work(ctx)
		reply.ID = call.ID
		r.mu.Lock()
		delete(r.calls, call.ID)
		r.mu.Unlock()
		if err := r.worker.conn.Send(wire.ToWorker{Reply: &reply}); errors.Is(err, wire.ErrTooLarge) {
			tooLarge := wire.Errorf(wire.Limit, "the result of %s is over %d MB", call.Name, wire.MaxMessage>>20).WithHint("Ask for less at a time.")
			_ = r.worker.conn.Send(wire.ToWorker{Reply: &wire.Reply{ID: call.ID, Error: tooLarge}})
		}
	})
	return nil
}

func (r *run) invoke(ctx context.Context, handle int, args ...json.RawMessage) (json.RawMessage, error) {
	answer := make(chan wire.Reply, 1)
	r.mu.Lock()
	r.lastInvoke++
	id := r.lastInvoke
	r.invokes[id] = answer
	r.mu.Unlock()
	if err := r.worker.conn.Send(wire.ToWorker{Invoke: &wire.Invoke{ID: id, Handle: handle, Args: args}}); err != nil {
		return nil, err
	}
	select {
	case reply := <-answer:
		if reply.Error != nil {
			return nil, reply.Error
		}
		return reply.Value, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// interrupted kills the worker, and returns an error that says what the script was doing.
func (r *run) interrupted(ctx context.Context) *wire.Error {
	r.worker.Kill()
	failure := *wire.AsError(context.Cause(ctx), wire.Cancelled)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.calls) > 0 {
		oldest := r.calls[slices.Min(slices.Collect(maps.Keys(r.calls)))]
		failure.Message += " while " + oldest.name + "() was pending"
		failure.Line = oldest.line
	} else if failure.Code == wire.Limit {
		failure.Message += " with no helper pending"
		failure.Hint = "Look for an endless loop, a slow regular expression or a long timer. " + failure.Hint
	}
	return &failure
}
