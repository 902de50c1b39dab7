package sandbox

import (
	"cmp"
	"context"
	"sync/atomic"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/auditlog"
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
	// Bind checks the script's arguments.
	Bind() error
	// Classes returns the helper's classes in [tools]. It reports false for cdp(), which is checked by the method that it sends.
	Classes() (classes []policy.Class, checked bool)
	// Subject describes the call for an approval request. Its Tab is set if the call works on one.
	Subject(ctx context.Context) (Subject, error)
	// Perform does the helper's work.
	Perform(ctx context.Context) (any, error)
	// Encode turns the result of the call into its reply.
	Encode(value any, err error) wire.Reply
	// Outcome returns the call's effect, origin and control, and whether they belong in the audit log.
	// acted says that the call has sent input, page code or a writing request.
	Outcome(acted bool, failure *wire.Error) (outcome audit.Entry, isAction bool)
}

// Call runs a helper call, with everything that must happen around each one. It applies [tools], ends the
// call if the user takes over, uses up the call's grants, writes the audit entries, stores
// renewed cookies, and redacts the reply.
func (r *Run) Call(ctx context.Context, call helperCall) wire.Reply {
	ctx, trace := WithTrace(ctx)
	trace.helper = call
	startedIn := r.leasedSpaceWithLogins()
	reply := call.Encode(r.performUnlessTakenOver(ctx, call))
	paused := r.reportPaused(trace)
	if paused != nil {
		reply = wire.Reply{Error: paused}
	}
	r.AwaitSaved()
	outcome, isAction := call.Outcome(trace.Acted(), reply.Error)
	if paused != nil {
		outcome.Effect, isAction = combineEffects(outcome.Effect, wire.Committed), true
	}
	outcome.Kind, outcome.Helper = audit.KindAction, call.Name()
	if failure := reply.Error; failure != nil {
		outcome.Code, reply.Error = failure.Code, failure.WithEffect(outcome.Effect)
	}

	unlock := r.lock()
	// A call that only got as far as a second approval request gives its grants back, so that one retry can pass both.
	r.sandbox.approvals.EndCall(&trace.grants, outcome.Code == wire.ApprovalRequired && !trace.Acted())
	if outcome.Code == wire.Denied && !trace.refused {
		// Files, the vault, learnings and site tools apply their rules themselves.
		_ = r.sandbox.refuseLocked(attempt{run: r, call: trace}, policy.Decision{Verdict: policy.Deny, Rule: auditlog.RuleOf(reply.Error)})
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
		r.sandbox.audit.Flush(&r.audit)
	}
	return r.redactReply(ctx, reply, outcome.Effect, startedIn)
}

// performUnlessTakenOver fails with user_in_control if the user controls the run's space, or takes it before the call ends.
func (r *Run) performUnlessTakenOver(ctx context.Context, call helperCall) (value any, err error) {
	if !call.UsesSpace() {
		return r.Perform(ctx, call)
	}
	ctx, leave := r.Admit(ctx)
	defer leave()
	if !wire.HasCode(context.Cause(ctx), wire.UserInControl) {
		value, err = r.Perform(ctx, call)
	}
	if cause := context.Cause(ctx); wire.HasCode(cause, wire.UserInControl) {
		return nil, cause
	}
	return value, err
}

// Perform checks a call's arguments, applies [tools] to it, and does its work. Its result is
// not redacted, so only Call and a read-only observer, whose results reach no script, may use it.
func (r *Run) Perform(ctx context.Context, call helperCall) (any, error) {
	if err := call.Bind(); err != nil {
		return nil, err
	}
	if err := r.checkTool(ctx, call); err != nil {
		return nil, err
	}
	return call.Perform(ctx)
}

func (r *Run) checkTool(ctx context.Context, call helperCall) error {
	classes, checked := call.Classes()
	switch {
	case !checked:
		return nil
	case classes == nil:
		return r.Decide(ctx, r.Policy().NamedTool(call.Name()))
	}
	decision := r.Policy().Tool(call.Name(), classes...)
	if decision.Verdict != policy.Ask {
		return r.Decide(ctx, decision)
	}
	subject, err := call.Subject(ctx)
	switch {
	case err != nil:
		return err
	case subject.Tab.tab != nil:
		return subject.Tab.Decide(ctx, decision, subject)
	}
	return r.DecideOn(ctx, decision, subject)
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
	// actedIn is the space with a login that the call has acted in, and pauses is its count of pauses before that.
	actedIn *space
	pauses  int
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
	if t == nil || t.helper == nil {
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
	r.noteActing(ctx)
	return nil
}
