package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/policy"
)

// RunOptions is what a caller says of a run. None of it is trusted, and so none of it widens anything.
type RunOptions struct {
	Script wire.Script
	// Dir and Env are the caller's working folder and environment.
	Dir string
	Env wire.Env
	// Notice takes each notice. It may block.
	Notice func(line string)
	// Acting is called before the run first acts, and the run waits for it.
	Acting func(context.Context) error
}

// Run is all that one script may do.
type Run struct {
	sandbox *Sandbox
	id      string
	options RunOptions
	config  *config.Config
	// limits holds the --allow flag.
	limits  []policy.HostList
	notices notices
	// switching is held while the run waits for a space, and opening while it opens a first tab.
	switching, opening ctxMutex

	acting    sync.Mutex
	announced bool
	// auditFailed tells just once that the log can't be written.
	auditFailed sync.Once

	// The sandbox's lock guards the rest.

	// space is the one that the run holds or waits for, or last did. next is the
	// one that it will take at its next need; nil stands for throwaway.
	space, throwaway *space
	next             *SpaceKey
	// left is the space that it has completed and left to the person.
	left *space
	// observes is set for a stand-in, which works in that space without holding it.
	observes *space
	deadline time.Time
	// interruptedEffect is the gravest effect of the calls that a person's taking over has ended.
	interruptedEffect wire.Effect
	namedPorts        map[int]bool
	transport         *egress.Transport
	effect            wire.Effect
	// bound holds the sites of every login that it has been near, and secrets their values.
	bound     []string
	secrets   []*secretSet
	toolScope toolScope
	// reached holds the origins that it has been to.
	reached map[string]bool
	// unrecorded holds audit entries that were made under the lock.
	unrecorded []audit.Entry
	// lastRefusal is the latest entry of a denial or an ask.
	lastRefusal audit.Entry
	// limited are the spaces whose --allow lists it has come under.
	limited []*space
}

// Begin reads the config and starts a run, which must End.
func (s *Sandbox) Begin(options RunOptions) (*Run, error) {
	loaded, err := config.Load(s.options.Home, s.toolNames)
	if err != nil {
		return nil, err
	}
	s.noteConfig(loaded)
	r := s.newRun(options, loaded)
	script := options.Script
	if script.Allow != nil {
		limit, err := policy.ParseHostList("--allow", script.Allow)
		if err != nil {
			return nil, wire.AsError(err, wire.Usage)
		}
		r.limits = append(r.limits, limit)
	}
	if !script.Throwaway && (script.Space != "" || script.Allow == nil) {
		r.next = &SpaceKey{Name: cmp.Or(script.Space, defaultSpace)}
	}
	r.noteEndpoints()
	if script.Space != "" {
		defer r.lock()()
		r.inheritAllowlistLocked(s.findSpaceLocked(SpaceKey{Name: script.Space}))
	}
	return r, nil
}

// Reload reads the config again, for a run that executes one script after another. No call may be under way.
func (r *Run) Reload() error {
	s := r.sandbox
	loaded, err := config.Load(s.options.Home, s.toolNames)
	if err != nil {
		return err
	}
	s.noteConfig(loaded)
	unlock := r.lock()
	transport := r.transport
	r.config, r.transport = loaded, nil
	unlock()
	if transport != nil {
		transport.Close()
	}
	r.noteEndpoints()
	return nil
}

func (s *Sandbox) newRun(options RunOptions, loaded *config.Config) *Run {
	r := &Run{
		sandbox: s, id: strings.ToLower(rand.Text()[:10]), options: options, config: loaded,
		notices:   notices{counts: map[string]int{}},
		switching: newCtxMutex(), opening: newCtxMutex(), namedPorts: map[int]bool{}, effect: wire.None,
	}
	r.notices.deliver = func(line string) { options.Notice(r.RedactText(line)) }
	return r
}

// Conclude delivers the notices that are still due, and returns the effect of
// all that the run has done since it was last called.
func (r *Run) Conclude(failure *wire.Error) wire.Effect {
	r.notices.finish()
	unlock := r.lock()
	effect := r.effect
	if failure != nil && failure.Code == wire.UserInControl && r.interruptedEffect != "" {
		failure.Effect = r.interruptedEffect
	}
	r.effect, r.interruptedEffect = wire.None, ""
	unlock()
	r.acting.Lock()
	r.announced = false
	r.acting.Unlock()

	entry := audit.Entry{Kind: audit.KindRun, Effect: effect, Detail: "end"}
	if failure != nil {
		entry.Code = failure.Code
	}
	r.Audit(entry)
	return effect
}

// End lets go of the run's space, and ends its throwaway one.
func (r *Run) End() {
	r.SyncLogins(context.Background())
	unlock := r.lock()
	r.releaseSpaceLocked()
	transport := r.transport
	wait := func(context.Context) {}
	if sp := r.throwaway; sp != nil && sp.throwaway && !sp.ended {
		wait = r.throwaway.endLocked()
	}
	unlock()
	wait(context.Background())
	if transport != nil {
		transport.Close()
	}
}

// Timeout returns the script's time limit.
func (r *Run) Timeout() time.Duration {
	return time.Duration(cmp.Or(r.options.Script.Timeout, wire.DefaultTimeout) * float64(time.Second))
}

func (r *Run) lock() (unlock func()) { return r.sandbox.lock() }

// leasedSpaceLocked returns the space that the run holds, or nil.
func (r *Run) leasedSpaceLocked() *space {
	if r.space != nil && (r.space.lessee == r || r.space == r.observes) {
		return r.space
	}
	return nil
}

// Policy returns the rules that hold for the run now.
func (r *Run) Policy() policy.Policy {
	defer r.lock()()
	return r.policyInLocked(r.leasedSpaceLocked())
}

func (r *Run) policyInLocked(sp *space) policy.Policy {
	p := policy.Policy{Rules: r.config.Rules, ReadOnly: r.options.Script.ReadOnly, Only: r.limitsInLocked(sp), Bound: slices.Clip(r.bound)}
	if sp != nil {
		p.Logins, p.Card = sp.logins.sitesLocked(), sp.hasCardLocked()
	}
	return p
}

// refused records a refusal that no decision stands behind.
func (r *Run) refused(err error) error {
	r.Audit(audit.Entry{Kind: audit.KindDenial, Rule: "the method table", Code: wire.Denied})
	return err
}

// Trace follows one helper call through the sandbox.
type Trace struct {
	// claimed says that the call holds a one-use grant.
	acted, claimed atomic.Bool
	// ended is guarded by the sandbox's lock.
	ended bool
}

type traceKey struct{}

// WithTrace returns the context for all the work of one helper call.
func WithTrace(ctx context.Context) (context.Context, *Trace) {
	trace := &Trace{}
	return context.WithValue(ctx, traceKey{}, trace), trace
}

func traceOf(ctx context.Context) *Trace {
	trace, _ := ctx.Value(traceKey{}).(*Trace)
	return trace
}

type codeKey struct{}

// WithCode returns a context whose asks show the script's code, and are tied to it.
func WithCode(ctx context.Context, code string) context.Context {
	return context.WithValue(ctx, codeKey{}, code)
}

func codeOf(ctx context.Context) string {
	code, _ := ctx.Value(codeKey{}).(string)
	return code
}

// Acted reports whether the call got as far as sending input, page code or a writing request.
func (t *Trace) Acted() bool { return t.acted.Load() }

// WillAct comes before anything that may change the world. The first time, it
// waits until the run's caller knows.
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
	return nil
}

// Record adds a call's effect to the run's.
func (r *Run) Record(effect wire.Effect) {
	defer r.lock()()
	if r.effect != wire.Unknown && effect != wire.None {
		r.effect = effect
	}
}
