package sandbox

import (
	"context"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// HelpOutcome is how a request for help ended.
type HelpOutcome string

// The outcomes.
const (
	Continued    HelpOutcome = "continued"
	Completed    HelpOutcome = "completed"
	Cancelled    HelpOutcome = "cancelled"
	TimedOut     HelpOutcome = "timed_out"
	HelpDisabled HelpOutcome = "disabled"
)

// HelpResult is an outcome, with what the person wrote.
type HelpResult struct {
	Outcome HelpOutcome `json:"outcome"`
	Note    string      `json:"note"`
}

// Help is a script's open request for a person's help.
type Help struct {
	wire.HelpRequest
	// lent says that the person has the space only for this request, and has not taken it.
	lent     bool
	result   HelpResult
	space    *space
	takeover *takeover
}

func (sp *space) helpRequestLocked() *wire.HelpRequest {
	if sp.takeover == nil || sp.takeover.help == nil {
		return nil
	}
	return new(sp.takeover.help.HelpRequest)
}

// MayAskForHelp is false where the config says that no person is there.
func (r *Run) MayAskForHelp() bool { return r.config.Help }

// HandOff gives a space to the person, once the runs before this one are done
// with it. A nil key is the run's own space.
func (r *Run) HandOff(ctx context.Context, key *SpaceKey) error {
	if key != nil {
		if _, err := r.UseSpace(ctx, *key, MustExist); err != nil {
			return err
		}
	}
	_, err := r.handToUser(ctx, &takeover{ownership: wire.Delegated}, "handed off")
	return err
}

func (r *Run) handToUser(ctx context.Context, c *takeover, why string) (*space, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return nil, err
	}
	return sp, r.handLeasedToUser(sp, c, why)
}

func (r *Run) handLeasedToUser(sp *space, c *takeover, why string) error {
	unlock := r.lock()
	switch {
	case sp.ended:
		unlock()
		return errSpaceEnded(sp)
	case sp.takeover != nil:
		defer unlock()
		return sp.errUserInControlLocked()
	}
	if c.ownership == wire.UserOwned {
		r.left = sp
	}
	sp.handToUserLocked(c)
	where := "in its window"
	if !sp.onDesktopLocked() {
		where = "in the panel (`browserctl panel`), as it has no window"
	}
	unlock()
	sp.awaitSaved()
	r.Audit(audit.Entry{Kind: audit.KindPerson, Detail: why})
	r.Notify("person", "space %q is the user's until they give it back (`browserctl resume %d`); tell them to find it %s", sp.name, sp.id, where)
	return nil
}

// AwaitAgentControl lets go of the run's space, and waits until no person holds
// the given one, which for a nil key is the same.
func (r *Run) AwaitAgentControl(ctx context.Context, key *SpaceKey, timeout time.Duration) error {
	unlock := r.lock()
	sp, err := r.findByKeyLocked(key)
	if err == nil && sp.takeover != nil {
		r.releaseSpaceLocked()
	}
	unlock()
	if err != nil {
		return err
	}
	inTime, err := sp.awaitFor(ctx, timeout, func() bool { return sp.takeover == nil || sp.ended })
	defer r.lock()()
	switch {
	case err != nil:
	case sp.ended:
		err = errEndedByUser(sp)
	case !inTime:
		err = wire.Errorf(wire.Timeout, "the user still has control of space %q after %v", sp.name, timeout.Round(time.Second/10)).
			WithHint("Stop, and ask the user to say when they have given it back.")
	}
	return err
}

func (r *Run) findByKeyLocked(key *SpaceKey) (*space, error) {
	if key != nil {
		return r.resolveSpaceLocked(key, MustExist)
	}
	if sp := r.selectedSpaceLocked(); sp != nil {
		return sp, nil
	}
	return r.resolveSpaceLocked(r.next, MustExist)
}

// AskForHelp lends the run's space to the person. Its result must be ended.
func (r *Run) AskForHelp(ctx context.Context, prompt string, timeout time.Duration) (*Help, error) {
	h := &Help{lent: true, HelpRequest: wire.HelpRequest{Prompt: plain.Line(prompt, maxNote), Deadline: time.Now().Add(timeout)}}
	h.takeover = &takeover{ownership: wire.Delegated, help: h}
	var err error
	h.space, err = r.handToUser(ctx, h.takeover, "asked for help")
	return h, err
}

// Await waits for up to that long for the person's answer, and returns it or a zero result.
func (h *Help) Await(ctx context.Context, longest time.Duration) (HelpResult, error) {
	sp := h.space
	_, err := sp.awaitFor(ctx, longest, func() bool { return h.result.Outcome != "" || sp.ended })
	defer sp.sandbox.lock()()
	if err == nil && h.result.Outcome == "" && sp.ended {
		err = errEndedByUser(sp)
	}
	return h.result, err
}

// Complete gives the agent the space back as its condition has come true,
// unless the person has taken the space for themselves.
func (h *Help) Complete() {
	unlock := h.space.sandbox.lock()
	lent := h.lent
	unlock()
	if lent && h.space.returnToAgent(h.takeover, HelpResult{Outcome: Completed}, func() bool { return h.lent }) {
		h.space.auditUserAction("did what was asked")
	}
}

// End withdraws a request that has no answer, and returns its result. The space
// goes back to the agent only if nobody came: a person at work keeps it.
func (h *Help) End() HelpResult {
	sp, c := h.space, h.takeover
	unlock := sp.sandbox.lock()
	result := h.result
	unlock()
	if result.Outcome != "" {
		return result
	}
	if sp.returnToAgent(c, HelpResult{Outcome: TimedOut}, func() bool { return !c.present }) {
		sp.auditUserAction("didn't come")
	}
	defer sp.sandbox.lock()()
	if h.result.Outcome == "" {
		h.result.Outcome, c.help = TimedOut, nil
		sp.showControlInPlaceLocked()
		sp.broadcastLocked()
	}
	return h.result
}

// ReadOnlyObserver returns a run that can read the run's space, and only read it, also
// while a person holds it. No script may get it, or anything that it reads.
func (r *Run) ReadOnlyObserver(ctx context.Context) (*Run, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return nil, err
	}
	watcher := r.observerRun(sp)
	watcher.options.Script.ReadOnly = true
	return watcher, nil
}

// observerRun returns a run under the same rules that works in the space without
// holding it. It has no caller, and needs no End.
func (r *Run) observerRun(sp *space) *Run {
	options := r.options
	options.Notice, options.Acting = func(string) {}, func(context.Context) error { return nil }
	other := r.sandbox.newRun(options, r.config)
	other.id, other.limits, other.space, other.observes = r.id, r.limits, sp, sp
	return other
}

// StartClock begins the script's time limit, and returns it.
func (r *Run) StartClock() time.Duration {
	defer r.lock()()
	r.deadline = time.Now().Add(r.Timeout())
	return r.Timeout()
}

// TimeLeft returns how long the script may still run.
func (r *Run) TimeLeft() time.Duration {
	defer r.lock()()
	return time.Until(r.deadline)
}
