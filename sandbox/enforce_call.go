package sandbox

import (
	"cmp"
	"context"
	"sync/atomic"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/policy"
)

// helperCall is one call of a helper, as Run.Call sees it.
type helperCall interface {
	// Name returns the helper's name.
	Name() string
	// Target returns the file, origin or method that the call is about, for the audit log. It must not call the sandbox.
	Target() string
	// UsesSpace reports whether the call works in the run's space, so that the user's taking over must end it.
	UsesSpace() bool
	// Perform does the helper's work.
	Perform(ctx context.Context) wire.Reply
	// Outcome returns the call's effect, origin and control, and whether they belong in the audit log.
	// acted says that the call has sent input, page code or a writing request.
	Outcome(acted bool, failure *wire.Error) (outcome audit.Entry, isAction bool)
}

// Call runs a helper call, with everything that must happen around each one. It ends the
// call if the user takes over, uses up the call's grants, writes the audit entries, stores
// renewed cookies, and redacts the reply.
func (r *Run) Call(ctx context.Context, call helperCall) wire.Reply {
	ctx, trace := WithTrace(ctx)
	trace.helper = call
	startedIn := r.leasedSpaceWithLogins()
	reply := r.perform(ctx, call)
	r.AwaitSaved()
	outcome, isAction := call.Outcome(trace.Acted(), reply.Error)
	outcome.Kind, outcome.Helper = audit.KindAction, call.Name()
	if failure := reply.Error; failure != nil {
		outcome.Code, reply.Error = failure.Code, failure.WithEffect(outcome.Effect)
	}

	unlock := r.lock()
	// A call that only got as far as a second approval request gives its grants back, so that one retry can pass both.
	r.sandbox.approvals.EndCall(&trace.grants, outcome.Code == wire.ApprovalRequired && !trace.Acted())
	if outcome.Code == wire.Denied && !trace.refused && reply.Error.Rule != "" {
		// The packages for files and the vault apply their rules themselves.
		r.sandbox.refuseLocked(attempt{run: r, call: trace}, policy.Decision{Verdict: policy.Deny, Rule: reply.Error.Rule})
	}
	r.effect = combineEffects(r.effect, outcome.Effect)
	if outcome.Code == wire.UserInControl {
		r.interruptedEffect = combineEffects(r.interruptedEffect, outcome.Effect)
	}
	if isAction {
		r.recordLocked(outcome)
	}
	wrote := isAction || trace.refused
	unlock()
	if wrote {
		r.sandbox.flushAudit(r)
	}
	return r.redactReply(ctx, reply, outcome.Effect, startedIn)
}

// perform fails with user_in_control if the user controls the run's space, or takes it before the call ends.
func (r *Run) perform(ctx context.Context, call helperCall) (reply wire.Reply) {
	if !call.UsesSpace() {
		return call.Perform(ctx)
	}
	ctx, leave := r.Admit(ctx)
	defer leave()
	if !wire.HasCode(context.Cause(ctx), wire.UserInControl) {
		reply = call.Perform(ctx)
	}
	if cause := context.Cause(ctx); wire.HasCode(cause, wire.UserInControl) {
		return wire.Reply{Error: wire.AsError(cause, wire.UserInControl)}
	}
	return reply
}

// combineEffects returns the effect of two steps together: unknown outweighs committed, and committed outweighs none.
func combineEffects(earlier, later wire.Effect) wire.Effect {
	if earlier == wire.Unknown || later == wire.None {
		return earlier
	}
	return cmp.Or(later, earlier)
}

// Trace follows one helper call through the sandbox.
type Trace struct {
	helper helperCall
	acted  atomic.Bool

	// The sandbox's mutex guards the fields below.
	grants approval.Call
	// refused is set once the call has had a refusal.
	refused bool
}

type traceKey struct{}

// WithTrace returns the context for all the work of one helper call.
func WithTrace(ctx context.Context) (context.Context, *Trace) {
	trace := &Trace{}
	return context.WithValue(ctx, traceKey{}, trace), trace
}

// traceOf returns nil outside a helper call.
func traceOf(ctx context.Context) *Trace {
	trace, _ := ctx.Value(traceKey{}).(*Trace)
	return trace
}

// Acted reports whether the call got as far as sending input, page code or a writing request.
func (t *Trace) Acted() bool { return t.acted.Load() }

func (t *Trace) helperName() string {
	if t.helper == nil {
		return ""
	}
	return t.helper.Name()
}

// grantHolder returns nil for a nil trace.
func (t *Trace) grantHolder() *approval.Call {
	if t == nil {
		return nil
	}
	return &t.grants
}

type codeKey struct{}

// WithCode returns a context whose approval requests show the script's code, and cover only that code.
func WithCode(ctx context.Context, code string) context.Context {
	return context.WithValue(ctx, codeKey{}, code)
}

func codeOf(ctx context.Context) string {
	code, _ := ctx.Value(codeKey{}).(string)
	return code
}

// WillAct must be called before anything that may have an effect. The first time in
// a run, it waits until the run's caller has been told.
func (r *Run) WillAct(ctx context.Context) error {
	r.acting.Lock()
	defer r.acting.Unlock()
	if !r.announced {
		if err := r.options.Acting(ctx); err != nil {
			return err
		}
		r.announced = true
	}
	if trace := traceOf(ctx); trace != nil {
		trace.acted.Store(true)
	}
	r.expectDownload(true)
	return nil
}
