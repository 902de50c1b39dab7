package sandbox

import (
	"context"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// HelpOutcome says how a request for help ended.
type HelpOutcome string

// The outcomes of a request for help.
const (
	Continued    HelpOutcome = "continued"
	Completed    HelpOutcome = "completed"
	Cancelled    HelpOutcome = "cancelled"
	TimedOut     HelpOutcome = "timed_out"
	HelpDisabled HelpOutcome = "disabled"
)

// HelpResult is an outcome, with the note that the user wrote.
type HelpResult struct {
	Outcome HelpOutcome `json:"outcome"`
	Note    string      `json:"note"`
}

// Help is a script's open request for the user's help.
type Help struct {
	wire.HelpRequest
	// lent is true if the user has the space only for this request, and has not taken it themselves.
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

// MayAskForHelp is false if the config says that no user is available.
func (r *Run) MayAskForHelp() bool { return r.config.Help }

// HandOff gives a space to the user, once earlier runs have finished with it. A nil key means the run's own space.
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
	sp.recordLocked(audit.Entry{Kind: audit.KindPerson, Detail: why})
	sp.handToUserLocked(c)
	where := "in its window"
	if !sp.onDesktopLocked() {
		where = "in the panel (`browserctl panel`), because it has no window"
	}
	unlock()
	sp.awaitSaved()
	r.sandbox.audit.Flush(&r.audit)
	r.Notify("person", "space %q is the user's until they give it back (`browserctl resume %d`); tell them to find it %s", sp.name, sp.id, where)
	return nil
}

// AwaitAgentControl waits until the user no longer controls the given space, and releases the run's own space
// meanwhile. A nil key means the run's own space.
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

// AskForHelp lends the run's space to the user. The caller must call End on the result.
func (r *Run) AskForHelp(ctx context.Context, prompt string, timeout time.Duration) (*Help, error) {
	h := &Help{lent: true, HelpRequest: wire.HelpRequest{Prompt: plain.Line(prompt, maxNote), Deadline: time.Now().Add(timeout)}}
	h.takeover = &takeover{ownership: wire.Delegated, help: h}
	var err error
	h.space, err = r.handToUser(ctx, h.takeover, "asked for help")
	return h, err
}

// Await waits for at most the given time for the user's answer. It returns a zero result if there is none yet.
func (h *Help) Await(ctx context.Context, longest time.Duration) (HelpResult, error) {
	sp := h.space
	_, err := sp.awaitFor(ctx, longest, func() bool { return h.result.Outcome != "" || sp.ended })
	defer sp.sandbox.lock()()
	if err == nil && h.result.Outcome == "" && sp.ended {
		err = errEndedByUser(sp)
	}
	return h.result, err
}

// Complete returns the space to the agent because the request's condition has become true, unless the user has taken
// the space themselves.
func (h *Help) Complete() {
	unlock := h.space.sandbox.lock()
	lent := h.lent
	unlock()
	if lent && h.space.returnToAgent(h.takeover, HelpResult{Outcome: Completed}, func() bool { return h.lent }) {
		h.space.auditUserAction("did what was asked")
	}
}

// End withdraws the request if it has no answer, and returns its result. The space returns to the agent only if the
// user never showed up. A user who is working in it keeps it.
func (h *Help) End() HelpResult {
	sp, c := h.space, h.takeover
	unlock := sp.sandbox.lock()
	result := h.result
	unlock()
	if result.Outcome != "" {
		return result
	}
	sp.returnToAgent(c, HelpResult{Outcome: TimedOut}, func() bool { return !c.present })
	defer sp.sandbox.lock()()
	if h.result.Outcome == "" {
		h.result.Outcome, c.help = TimedOut, nil
		sp.showControlInPlaceLocked()
		sp.broadcastLocked()
	}
	if h.result.Outcome == TimedOut {
		sp.recordLocked(audit.Entry{Kind: audit.KindPerson, Detail: "the request for help timed out"})
	}
	return h.result
}

// ReadOnlyObserver returns a run that can only read the run's space, and can do so even while the user controls it. No
// script may get that run, or anything that it reads.
func (r *Run) ReadOnlyObserver(ctx context.Context) (*Run, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return nil, err
	}
	observer := r.observerRun(sp)
	observer.options.Script.ReadOnly = true
	return observer, nil
}

// observerRun returns a run with the same rules that works in the space without a lease. It has no caller, and does not
// need End.
func (r *Run) observerRun(sp *space) *Run {
	options := r.options
	options.Notice, options.Acting = func(string) {}, func(context.Context) error { return nil }
	other := r.sandbox.newRun(options, r.config)
	other.audit.ID = r.id
	other.id, other.limits, other.space, other.observes = r.id, r.limits, sp, sp
	return other
}

// StartClock starts the script's time limit, part of which may already be spent, and returns its whole length.
func (r *Run) StartClock(spent time.Duration) time.Duration {
	defer r.lock()()
	r.deadline = time.Now().Add(r.Timeout() - spent)
	return r.Timeout()
}

// TimeLeft returns how long the script may still run.
func (r *Run) TimeLeft() time.Duration {
	defer r.lock()()
	return time.Until(r.deadline)
}
