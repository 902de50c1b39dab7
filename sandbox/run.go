package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/auditlog"
	"run-browser/sandbox/internal/ctxsync"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/outbox"
	"run-browser/sandbox/internal/redact"
	"run-browser/sandbox/policy"
)

// RunOptions describes a run as its caller does. The caller is not trusted, so no option can widen a permission.
type RunOptions struct {
	Script wire.Script
	// Dir and Env are the caller's working folder and environment.
	Dir string
	Env wire.Env
	// Notice receives each notice. It may block.
	Notice func(line string)
	// Acting is called before the run first acts, and the run waits for it.
	Acting func(context.Context) error
}

// Run holds the permissions and the state of one script.
type Run struct {
	sandbox *Sandbox
	id      string
	options RunOptions
	config  *config.Config
	// limits holds the --allow flag.
	limits  []policy.HostList
	notices *outbox.Notices
	audit   auditlog.Source
	// switching is locked while the run waits for a space, and opening while it opens a first tab.
	switching, opening ctxsync.Mutex

	acting    sync.Mutex
	announced bool

	// The sandbox's mutex guards the fields below.

	// space is the space that the run leases, waits for, or last leased. next is the space that it will lease when it
	// next needs one. A nil next stands for throwaway, which ends with the run.
	space, throwaway *space
	next             *SpaceKey
	// left is the space that the run has completed and left to the user.
	left *space
	// observes is set for an observer run, which works in that space without a lease.
	observes *space
	deadline time.Time
	// interruptedEffect is the combined effect of the calls that the user's taking over has ended.
	interruptedEffect wire.Effect
	namedPorts        map[int]bool
	transport         *egress.Transport
	effect            wire.Effect
	// bound has the site of every login in the spaces that the run has used, and secrets has their secret values.
	bound     []string
	secrets   redact.Sets
	toolScope toolScope
	// reached has the origins that the run has visited.
	reached map[string]bool
	// lastRefusal is the audit entry of the latest denial or approval request.
	lastRefusal audit.Entry
	// limited has the spaces whose --allow lists apply to the run.
	limited []*space
}

// Begin reads the config and starts a run. The caller must call End.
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
		namedPorts: map[int]bool{}, effect: wire.None,
	}
	r.audit.ID, r.audit.Secrets = r.id, func() []string { return r.secretsOfOtherSites("") }
	r.audit.Failed = func(err error) { r.Notify("audit", "%v", err) }
	r.notices = outbox.NewNotices(func(line string) { options.Notice(r.RedactText(line)) })
	return r
}

// Conclude ends one script of the run. It delivers the remaining notices, and returns the effect of everything since
// the last call.
func (r *Run) Conclude(failure *wire.Error) wire.Effect {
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
	r.notices.Finish()
	return effect
}

// End releases the run's space, ends its throwaway space, and waits for its audit entries.
func (r *Run) End() {
	r.syncLoginsAtEnd()
	unlock := r.lock()
	r.dropRoutesLocked()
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
	r.sandbox.audit.Flush(nil)
}

// Timeout returns the script's time limit.
func (r *Run) Timeout() time.Duration {
	return time.Duration(cmp.Or(r.options.Script.Timeout, wire.DefaultTimeout) * float64(time.Second))
}

func (r *Run) lock() (unlock func()) { return r.sandbox.lock() }

// leasedSpaceLocked returns the space that the run leases, or nil.
func (r *Run) leasedSpaceLocked() *space {
	if r.space != nil && (r.space.leaseholder == r || r.space == r.observes) {
		return r.space
	}
	return nil
}

// nextSpaceLocked returns the named space that the run will lease when it next needs one, if that exists.
func (r *Run) nextSpaceLocked() *space {
	if r.next == nil {
		return nil
	}
	return r.sandbox.findSpaceLocked(*r.next)
}

// Policy returns the rules that apply to the run now.
func (r *Run) Policy() policy.Policy {
	defer r.lock()()
	return r.policyInLocked(r.leasedSpaceLocked())
}

func (r *Run) policyInLocked(sp *space) policy.Policy {
	p := policy.Policy{Rules: r.config.Rules, ReadOnly: r.options.Script.ReadOnly, Only: r.limitsInLocked(sp), Bound: slices.Clip(r.bound)}
	if sp != nil {
		p.Logins, p.Card = sp.logins.Sites(), sp.hasCardLocked()
		sp.guard.ApplyTo(&p)
	}
	return p
}
