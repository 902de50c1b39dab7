package sandbox

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/policy"
)

// author says whose command it is. Both pass the same table; the code that a
// helper runs in a page is ours, and so only reads.
type author int

const (
	byScript author = iota
	byHelper
)

// outgoing is a command on its way through the checks.
type outgoing struct {
	ctx     context.Context
	tab     Tab
	session *session
	by      author
	method  string
	params  jsontext.Value
	// class starts as the table's. A check may refine it by the parameters.
	class policy.Class
}

// send is the one way from a helper or a script to a page. It doesn't wait for
// the answer, so that commands can be pipelined.
func (t Tab) send(ctx context.Context, s *session, by author, method string, params any) Reply {
	encoded, err := cdp.Marshal(params)
	if err != nil {
		return Reply{refusal: wire.Errorf(wire.BadArgument, "the parameters of %s can't be sent: %v", method, err)}
	}
	if encoded.Kind() == 'n' {
		encoded = jsontext.Value("{}")
	}
	o := &outgoing{ctx: ctx, tab: t, session: s, by: by, method: method, params: encoded}
	changes, err := t.tab.space.awaitAccess(ctx)
	if err != nil {
		return Reply{refusal: err}
	}
	rule, err := o.check()
	if err != nil {
		return Reply{refusal: err}
	}
	o.beforeSending()

	defer t.run.lock()()
	if err := t.checkUsableLocked(); err != nil && (!rule.inBrowser || !t.tab.main.crashed || t.checkReachableLocked() != nil) {
		return Reply{refusal: err}
	}
	if s.dead || t.tab.space.exclusive.generation != changes {
		return Reply{refusal: ErrDocumentGone}
	}
	reply := Reply{tab: t}
	if !rule.inBrowser {
		if reply.dialog = t.tab.dialog; reply.dialog != nil && o.class != policy.Read {
			return Reply{refusal: reply.dialog.blocks()}
		}
		reply.blocked = t.tab.blocked
	}
	if o.class == policy.Input || o.class == policy.Script {
		s.browser.pauseNewTabsLocked()
	}
	if t.run.restrictsNavigationLocked() {
		s.browser.interceptAtBrowserLevelLocked()
	}
	s.retryRejectedLocked()
	reply.pending = s.browser.conn.Send(s.id, method, o.params)
	if o.class == policy.Input {
		t.tab.space.sentInputLocked(reply.pending)
	}
	return reply
}

// check applies the method table and the policy.
func (o *outgoing) check() (method, error) {
	run := o.tab.run
	rule, err := lookUpMethod(o.method, o.by)
	if err != nil {
		return rule, run.refused(err)
	}
	o.class = rule.class
	if o.by == byHelper && o.class == policy.Script {
		o.class = policy.Read
	}
	if err := o.checkBorrowedTab(); err != nil {
		return rule, err
	}
	if err := o.checkModifiedInput(); err != nil {
		return rule, err
	}
	if rule.check != nil {
		if err := rule.check(o); err != nil {
			return rule, err
		}
	}
	if err := o.checkToolScope(rule); err != nil {
		return rule, err
	}
	if err := o.checkLoginRules(); err != nil {
		return rule, err
	}
	p := run.Policy()
	switch {
	case o.class == policy.Input && o.by == byScript:
		err = o.tab.Decide(o.ctx, p.Act(policy.RawInput), Subject{Code: codeOf(o.ctx)})
	case o.class == policy.Input:
		err = o.tab.Decide(o.ctx, p.Act(policy.SendInput), Subject{})
	case o.class == policy.Script:
		err = o.tab.Decide(o.ctx, p.Act(policy.ChangePage), Subject{Code: codeOf(o.ctx)})
	default:
		return rule, nil
	}
	if err != nil {
		return rule, err
	}
	return rule, run.WillAct(o.ctx)
}

// decode reads the parameters that a check cares about.
func (o *outgoing) decode(params any) error {
	if err := cdp.Unmarshal(o.params, params); err != nil {
		return wire.Errorf(wire.BadArgument, "the parameters of %s are not as the protocol has them: %s", o.method, plain.Line(err.Error(), 200))
	}
	return nil
}

// checkReachableLocked says why the run can't use the tab at all.
func (t Tab) checkReachableLocked() error {
	switch sp := t.tab.space; {
	case t.tab.closed != nil:
		return t.tab.closed
	case sp == t.run.observes:
	case sp.takeover != nil:
		return sp.errUserInControlLocked()
	case sp.lessee != t.run:
		return errLeft(sp)
	}
	return nil
}

// checkUsableLocked says why the tab's page can't be used.
func (t Tab) checkUsableLocked() error {
	if err := t.checkReachableLocked(); err != nil {
		return err
	}
	if t.tab.main.crashed {
		return errCrashed()
	}
	if isBrowserPage(t.tab.main.url) {
		return errBrowserPage()
	}
	return nil
}

// Reply is the answer to come of a command.
type Reply struct {
	tab     Tab
	refusal error
	pending *cdp.Pending
	// dialog was open when the command was sent; blocked is closed when one opens later.
	dialog  *Dialog
	blocked <-chan struct{}
}

// Refusal returns why the command was not sent, or nil if it was.
func (r Reply) Refusal() error { return r.refusal }

// Wait decodes the answer into result, which may be nil. It fails with
// dialog_open rather than wait behind a dialog.
func (r Reply) Wait(ctx context.Context, result any) error {
	if r.refusal != nil {
		return r.refusal
	}
	if r.dialog != nil {
		return r.dialog.blocks()
	}
	select {
	case <-r.pending.Done():
	case <-ctx.Done():
	case <-r.blocked:
		if err := r.tab.Blocked(); err != nil && !isDone(r.pending) {
			return err
		}
	}
	err := translateError(r.pending.Wait(ctx, result))
	if errors.Is(err, ErrDocumentGone) {
		defer r.tab.run.lock()()
		if unusable := r.tab.checkUsableLocked(); unusable != nil {
			return unusable
		}
	}
	return err
}

func isDone(pending *cdp.Pending) bool {
	select {
	case <-pending.Done():
		return true
	default:
		return false
	}
}

// Send sends a helper's command to the tab, without waiting for its answer.
func (t Tab) Send(ctx context.Context, method string, params any) Reply {
	return t.send(ctx, t.session(), byHelper, method, params)
}

// Call sends a helper's command to the tab, and decodes its answer.
func (t Tab) Call(ctx context.Context, method string, params, result any) error {
	return t.Send(ctx, method, params).Wait(ctx, result)
}

// CallForScript is Call for a command that carries a script's own code.
func (d Document) CallForScript(ctx context.Context, method string, params, result any) error {
	return d.Frame.Tab.send(ctx, d.document.session, byScript, method, params).Wait(ctx, result)
}

// CheckMethod refuses a method that the script may not name, before any tab is opened for it.
func (r *Run) CheckMethod(ctx context.Context, method string) error {
	rule, err := lookUpMethod(method, byScript)
	if err != nil {
		return r.refused(err)
	}
	if decision := r.Policy().Tool(method, rule.class); decision.Verdict == policy.Deny {
		return r.Decide(ctx, decision)
	}
	return nil
}

// Raw runs a command as the script wrote it, once PermitMethod has passed it.
func (t Tab) Raw(ctx context.Context, method string, params []byte) ([]byte, error) {
	ctx = WithCode(ctx, method+" "+string(params))
	if err := t.Decide(ctx, t.run.Policy().Tool(method, methods()[method].class), Subject{Code: codeOf(ctx)}); err != nil {
		return nil, err
	}
	var result jsontext.Value
	if err := t.send(ctx, t.session(), byScript, method, jsontext.Value(params)).Wait(ctx, &result); err != nil {
		return nil, err
	}
	return stripAuthHeaders(result)
}
