package sandbox

import (
	"context"
	"slices"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// maxNote limits the length of the user's note to the agent, and of the agent's request for help.
const maxNote = 1000

// takeover is the state of a space while the user has control of it. A space without one belongs to the agent. Only the
// operator files use its fields.
type takeover struct {
	// ownership is wire.Delegated or wire.UserOwned.
	ownership string
	// help is the request that a script is waiting on.
	help *Help
	// present is true once the user has shown up, either by taking the space or by giving input to one of its pages.
	present bool
	takeoverState
}

// The methods of Sandbox in this file are the user's operations. No script may reach them.

// Take gives the user control of a space, and ends the calls that are pending on it.
func (s *Sandbox) Take(key SpaceKey) error {
	unlock := s.lock()
	sp, err := s.findAnySpaceLocked(key)
	if err != nil {
		unlock()
		return err
	}
	sp.handToUserLocked(&takeover{ownership: wire.Delegated})
	sp.takeover.present = true
	if help := sp.takeover.help; help != nil {
		help.lent = false
	}
	sp.arrangeWindowLocked(false)
	sp.reopenForUserLocked()
	unlock()
	sp.awaitSaved()
	sp.auditUserAction("took control")
	return nil
}

// GiveBack returns a space to the agent, with a note that may be empty. An open request for help ends as continued. It
// does nothing if the agent already has the space.
func (s *Sandbox) GiveBack(key SpaceKey, note string) error {
	return s.answer(key, HelpResult{Continued, note})
}

// CancelHelp is like GiveBack, but an open request for help ends as cancelled.
func (s *Sandbox) CancelHelp(key SpaceKey, note string) error {
	return s.answer(key, HelpResult{Cancelled, note})
}

func (s *Sandbox) answer(key SpaceKey, result HelpResult) error {
	unlock := s.lock()
	sp, err := s.findAnySpaceLocked(key)
	if err != nil || sp.takeover == nil {
		unlock()
		return err
	}
	c := sp.takeover
	c.present = true
	unlock()
	sp.awaitInputs()
	result.Note = plain.Line(result.Note, maxNote)
	if sp.returnToAgent(c, result, func() bool { return true }) {
		what := "gave control back"
		if result.Outcome == Cancelled {
			what = "declined to help"
		}
		sp.auditUserAction(what)
	}
	return nil
}

// returnToAgent ends a takeover if it is still the current one and allowed, which runs under the mutex, returns true.
func (sp *space) returnToAgent(c *takeover, result HelpResult, allowed func() bool) (restored bool) {
	cookies := sp.cookiesDuring(c)
	unlock := sp.sandbox.lock()
	if sp.takeover != c || sp.ended || !allowed() {
		unlock()
		return false
	}
	if c.present {
		sp.markSignInsLocked(c, cookies)
	}
	for _, t := range sp.tabs {
		t.inputs.Drop()
	}
	sp.takeover, sp.lastUsed = nil, time.Now()
	sp.endTakeoverLocked(c)
	if c.help != nil {
		c.help.result = result
	} else if result.Note != "" {
		sp.notifyLocked("person", "the user gave space %q back, with the note: %s", sp.name, result.Note)
	}
	sp.saveBeforeReplyLocked()
	sp.broadcastLocked()
	unlock()
	sp.applyPolicy(context.Background())
	sp.awaitSaved()
	return true
}

// EndSpace closes a space, whoever has control of it, and returns when its pages are gone.
func (s *Sandbox) EndSpace(key SpaceKey) error {
	unlock := s.lock()
	sp, err := s.findAnySpaceLocked(key)
	if err != nil {
		unlock()
		return err
	}
	sp.interruptLocked(errEndedByUser(sp))
	wait := sp.endLocked()
	unlock()
	wait(context.Background())
	sp.awaitSaved()
	sp.auditUserAction("ended the space")
	return nil
}

// findAnySpaceLocked finds a space for the user, who can also see throwaway spaces.
func (s *Sandbox) findAnySpaceLocked(key SpaceKey) (*space, error) {
	if s.saving.stopped || s.closed {
		return nil, wire.Errorf(wire.BrowserUnavailable, "the daemon is stopping")
	}
	if sp := s.findSpaceLocked(key); sp != nil {
		return sp, nil
	}
	if i := slices.IndexFunc(s.spaces, func(sp *space) bool { return key.Matches(sp.name, sp.id) }); i >= 0 {
		return s.spaces[i], nil
	}
	return nil, wire.Errorf(wire.NotFound, "there is no space %v", key).WithHint("`run spaces` lists them.")
}

func (sp *space) auditUserAction(what string) {
	sp.sandbox.audit.Write(audit.Entry{Kind: audit.KindPerson, Space: sp.name, Detail: what})
}

// handToUserLocked gives the user control of the space, unless they already have it.
func (sp *space) handToUserLocked(c *takeover) {
	if sp.takeover != nil {
		return
	}
	sp.takeover, sp.own.UserHadControl = c, true
	if sp.throwaway {
		// The space must now outlive its run, so it takes over that run's limits.
		sp.throwaway, sp.limits = false, sp.policy.Only
	}
	sp.interruptLocked(sp.errUserInControlLocked())
	if sp.leaseholder != nil {
		sp.leaseholder.releaseSpaceLocked()
	}
	sp.beginTakeoverLocked()
	sp.saveBeforeReplyLocked()
	sp.broadcastLocked()
}

func (sp *space) ownershipLocked() string {
	if sp.takeover == nil {
		return wire.AgentOwned
	}
	return sp.takeover.ownership
}

// errUserInControlLocked returns the error that ends a run which needs a space that the user controls.
func (sp *space) errUserInControlLocked() *wire.Error {
	if sp.ownershipLocked() == wire.UserOwned {
		return wire.Errorf(wire.UserInControl, "space %q was left to the user, who has control of it", sp.name).
			WithHint("Stop and ask the user, who can give it back with `browserctl resume %d`. For another task, use another space: useOrCreateTaskSpace(name).", sp.id)
	}
	return wire.Errorf(wire.UserInControl, "the user has control of space %q", sp.name).
		WithHint("Stop and ask the user; don't retry or work around it. They give it back in its window, in the panel, or with `browserctl resume %d`; "+
			"waitForAgentControl(%[1]d) waits for that.", sp.id)
}

func errEndedByUser(sp *space) *wire.Error {
	return wire.Errorf(wire.UserInControl, "the user ended space %q", sp.name).WithHint("Stop and ask the user before you start the task again.")
}

// activeCall is a helper call in progress.
type activeCall struct {
	run *Run
	end context.CancelCauseFunc
}

// Admit registers a helper call that works on the run's space. The returned context ends with user_in_control if the
// user controls that space now, or takes it later.
func (r *Run) Admit(ctx context.Context) (admittedCtx context.Context, leave func()) {
	ctx, end := context.WithCancelCause(ctx)
	call, s := &activeCall{r, end}, r.sandbox
	defer r.lock()()
	if sp := r.selectedSpaceLocked(); sp != nil && sp.takeover != nil && sp != r.left {
		end(sp.errUserInControlLocked())
	}
	s.calls[call] = true
	return ctx, func() {
		defer r.lock()()
		delete(s.calls, call)
		end(nil)
	}
}

// selectedSpaceLocked returns the space that the run's next call would work in, if it exists.
func (r *Run) selectedSpaceLocked() *space {
	switch {
	case r.space != nil && (r.space.leaseholder == r || slices.Contains(r.space.waiting, r)):
		return r.space
	case r.next != nil:
		return r.sandbox.findSpaceLocked(*r.next)
	case r.throwaway != nil && !r.throwaway.ended:
		return r.throwaway
	}
	return nil
}

// interruptLocked ends the calls that are working in the space or waiting for it.
func (sp *space) interruptLocked(cause error) {
	for call := range sp.sandbox.calls {
		if call.run.selectedSpaceLocked() == sp {
			call.end(cause)
		}
	}
}

// Stop is called before Close, and ends every space permanently. Only the user may end a space that they control.
func (s *Sandbox) Stop(byUser bool) error {
	unlock := s.lock()
	for _, sp := range s.spaces {
		if sp.takeover != nil && !byUser {
			unlock()
			return wire.Errorf(wire.UserInControl, "the user has control of space %q, so nothing was stopped", sp.name).
				WithHint("Ask the user, who can give it back with `browserctl resume %d`, or end everything with `browserctl stop`.", sp.id)
		}
	}
	s.saving.stopped = true
	write := s.saving.Request()
	unlock()
	s.saving.Await(write)
	return nil
}
