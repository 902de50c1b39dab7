package helpers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"run-browser/helpers/internal/args"
	"run-browser/helpers/internal/locator"
	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/internal/worker"
	"run-browser/sandbox"
	"run-browser/sandbox/policy"
)

// Session serves one script's helper calls. It is the worker.Host of that script.
type Session struct {
	run *sandbox.Run
	// emit sends an event to the script's caller.
	emit  func(wire.Event)
	sites siteState
	race  tabRace
	// tracer is nil without --trace. hasColumns is set by --columns.
	tracer     *tracer
	hasColumns bool

	mu sync.Mutex
	// lastQueued is closed once the latest action has joined its tab's queue.
	lastQueued chan struct{}
	// lastDone maps a tab id to a channel that is closed when that tab's latest action has ended.
	lastDone map[string]chan struct{}
}

// NewSession returns the session for a run.
func NewSession(run *sandbox.Run, emit func(wire.Event)) *Session {
	return &Session{run: run, emit: emit, lastDone: map[string]chan struct{}{}}
}

// call is one call of a helper.
type call struct {
	args.Values
	helper  *helper
	session *Session
	run     *sandbox.Run
	invoke  worker.Invoker
	// given contains the arguments as the script passed them.
	given []json.RawMessage
	// tab is set for a helper that works on a tab.
	tab sandbox.Tab
	// usedCurrentTab is set when the script named no tab, so that the current one was taken.
	usedCurrentTab bool
	// action is set for an acting helper.
	action *action
	// deadline is when the call's timeout expires.
	deadline time.Time
	// lastReveal is when the call last looked for closed shadow roots.
	lastReveal time.Time
	// toolEffect is the combined effect of the calls made by the site tool that this call ran.
	toolEffect wire.Effect
	// outcome is the effect of the call, once it has ended.
	outcome wire.Effect
	// scrolled is set while the hit point is computed again after a scroll.
	scrolled bool
}

// Output forwards the script's output to its caller.
func (s *Session) Output(text string) { s.emit(wire.Event{Output: text}) }

// Accept registers a call, and returns the function that performs it. Calls must be accepted in the script's order.
func (s *Session) Accept(request wire.Call, invoke worker.Invoker) func(context.Context) wire.Reply {
	c := &call{helper: findHelper(request.Name), session: s, run: s.run, invoke: invoke, given: request.Args}
	if c.helper == nil || c.helper.run == nil {
		return func(context.Context) wire.Reply {
			return wire.Reply{Error: wire.Errorf(wire.BadArgument, "there is no helper %.40q", request.Name)}
		}
	}
	if c.helper.kind == acting {
		c.action = s.newAction(c)
	}
	ended := s.race.begin(c, request)
	return s.withSites(c, func(ctx context.Context) wire.Reply {
		defer ended(ctx)
		if c.action != nil {
			defer c.action.leaveQueue()
		}
		return s.tracer.step(ctx, c, request.Line)
	})
}

// Name returns the helper's name.
func (c *call) Name() string { return c.helper.name }

// Target returns the call's files, origin, site or CDP method, without any query.
func (c *call) Target() string {
	if origin := policy.Origin(c.Text("url")); origin != "" && origin != "file:" {
		return origin
	}
	target, _, _ := strings.Cut(cmp.Or(c.Text("url"), c.Text("path"), c.Text("method"), strings.Join(c.Texts("paths"), ", "), c.Text("site")), "?")
	return target
}

// UsesSpace reports whether the call works in the run's current space.
func (c *call) UsesSpace() bool { return !c.helper.managesSpaces && c.helper.kind != blocking }

// Bind checks the script's arguments against the helper's row.
func (c *call) Bind() (err error) {
	c.Values, err = c.helper.signature.Bind(c.given)
	return err
}

// Encode turns a helper's result into its reply.
func (c *call) Encode(value any, err error) wire.Reply {
	if err != nil {
		return wire.Reply{Error: toWireError(err)}
	}
	return replyWith(value)
}

// Perform does the helper's work. The sandbox calls it once the call has passed its checks.
func (c *call) Perform(ctx context.Context) (value any, err error) {
	h := c.helper
	if h.kind == acting {
		return c.action.perform(ctx)
	}
	if h.onTab() {
		if err := c.chooseTab(ctx); err != nil {
			return nil, err
		}
	}
	c.startClock()
	if h.kind == reading {
		value, err = c.read(ctx)
	} else {
		value, err = h.run(ctx, c)
	}
	if err == nil && (h.kind == reading || h.kind == waiting && value != false) {
		c.tab.SetUnconfirmed(false)
	}
	return value, err
}

func (c *call) timeout() time.Duration { return c.Seconds("timeout", c.helper.timeout) }
func (c *call) startClock()            { c.deadline = time.Now().Add(c.timeout()) }

// chooseTab sets c.tab to the tab in the options, or else the tab of the target's ref, or else the current tab.
func (c *call) chooseTab(ctx context.Context) (err error) {
	id := args.Text(c.ID("tab", "targetId"))
	if target, err := locator.ParseTarget(c.Named["target"]); id == "" && err == nil && target.Ref() != 0 {
		doc, _, err := c.run.Element(ctx, target.Ref())
		c.tab = doc.Frame.Tab
		return err
	}
	c.tab, err = c.run.Tab(ctx, id)
	c.usedCurrentTab = id == "" && err == nil
	return err
}

// tabOrBlank sets c.tab, and opens a blank tab if the space has none.
func (c *call) tabOrBlank(ctx context.Context) (err error) {
	c.tab, err = c.run.TabOrBlank(ctx, args.Text(c.ID("tab", "targetId")))
	return err
}

// read runs a reading helper, and runs it again if the page navigates meanwhile.
func (c *call) read(ctx context.Context) (any, error) {
	ctx, cancel := c.withDeadline(ctx)
	defer cancel()
	if _, err := c.tab.AwaitParsed(ctx, min(time.Until(c.deadline), findTimeout*time.Second)); err != nil {
		return nil, err
	}
	for {
		changed := c.tab.Changed()
		value, err := c.helper.run(ctx, c)
		if !errors.Is(err, sandbox.ErrDocumentGone) {
			return value, err
		}
		if err := pause(ctx, pollInterval, changed); err != nil {
			return nil, err
		}
	}
}

// replyGrace is how long after a deadline the page may take to reply to a command that was sent in time.
const replyGrace = time.Second

// withDeadline returns a context that ends with a timeout error at replyGrace after the call's deadline.
func (c *call) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	unanswered := wire.Errorf(wire.Timeout, "the page did not answer %s within %v", c.helper.name, c.timeout()).
		WithHint("It is busy or still loading. Pass a longer { timeout }, or reload().")
	return context.WithDeadlineCause(ctx, c.deadline.Add(replyGrace), unanswered)
}

// pause waits for a time, or until wake is closed.
func pause(ctx context.Context, longest time.Duration, wake <-chan struct{}) error {
	timer := time.NewTimer(longest)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

func toWireError(err error) *wire.Error {
	if errors.Is(err, context.Canceled) {
		return wire.Errorf(wire.Cancelled, "the call was cancelled")
	}
	if _, known := errors.AsType[*wire.Error](err); !known && errors.Is(err, sandbox.ErrDocumentGone) {
		return wire.Errorf(wire.PageError, "the page navigated before the call ended").WithHint("Call waitForLoad(), and then check the page.")
	}
	return wire.AsError(err, wire.PageError)
}

// effect returns the call's effect. An action tracks its own, and any other is inferred from the commands sent.
func (c *call) effect(acted bool, failure *wire.Error) wire.Effect {
	switch {
	case c.action != nil:
		return c.action.effect
	case c.toolEffect != "":
		return c.toolEffect
	case !acted:
		return wire.None
	case failure == nil || failure.Status != 0:
		return wire.Committed
	case failure.Effect != "":
		return failure.Effect
	case failure.Code == wire.BadArgument || failure.Code == wire.Denied:
		return wire.None
	}
	return wire.Unknown
}

// Outcome describes what the call did, for the audit log.
func (c *call) Outcome(acted bool, failure *wire.Error) (outcome audit.Entry, isAction bool) {
	outcome.Effect = c.effect(acted, failure)
	c.outcome = outcome.Effect
	switch {
	case c.action != nil:
		outcome.Origin, outcome.Target = c.action.origin, c.action.control
	case outcome.Effect == wire.None:
		return outcome, false
	case c.tab != (sandbox.Tab{}):
		outcome.Origin = policy.Origin(c.tab.URL())
	}
	return outcome, true
}

// nothing is the result of a helper that resolves to undefined.
type nothing struct{}

// replyWith encodes a result. Bytes become a Buffer.
func replyWith(value any) wire.Reply {
	if value == (nothing{}) {
		return wire.Reply{}
	}
	encoded, err := wire.Marshal(value)
	if err != nil {
		return wire.Reply{Error: wire.Errorf(wire.PageError, "the result can't be passed to the script: %v", err)}
	}
	_, binary := value.([]byte)
	return wire.Reply{Value: encoded, Binary: binary}
}
