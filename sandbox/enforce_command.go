package sandbox

import (
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/go-json-experiment/json/jsontext"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/cdprules"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// The authors of a command.
const (
	byScript = cdprules.Script
	byHelper = cdprules.Helper
)

// outgoing is a command on its way through the checks.
type outgoing struct {
	cdprules.Command
	ctx     context.Context
	tab     Tab
	session *session
	// encoded holds the parameters as they will be sent.
	encoded jsontext.Value
}

// send checks and sends every command that comes from a helper or a script. It does not wait for the reply, so that
// commands can be pipelined.
func (t Tab) send(ctx context.Context, s *session, by cdprules.Author, method string, params any) Reply {
	encoded, err := cdp.Marshal(params)
	if err != nil {
		return Reply{refusal: wire.Errorf(wire.BadArgument, "the parameters of %s can't be sent: %v", method, err)}
	}
	if encoded.Kind() == 'n' {
		encoded = jsontext.Value("{}")
	}
	if _, decision := cdprules.Decide(method, by); !decision.Allowed() {
		return Reply{refusal: t.run.Decide(ctx, decision)}
	}
	o := &outgoing{ctx: ctx, tab: t, session: s, encoded: encoded}
	if o.Command, err = cdprules.Classify(method, encoded, by); err != nil {
		return Reply{refusal: err}
	}
	generation, err := t.tab.space.exclusive.AwaitTurn(ctx)
	if err != nil {
		return Reply{refusal: err}
	}
	if err := o.check(); err != nil {
		return Reply{refusal: err}
	}
	o.beforeSending()

	defer t.run.lock()()
	if err := t.checkUsableLocked(); err != nil && (!o.InBrowser || !t.tab.main.crashed || t.checkReachableLocked() != nil) {
		return Reply{refusal: err}
	}
	if s.dead || t.tab.space.exclusive.GenerationLocked() != generation {
		return Reply{refusal: ErrDocumentGone}
	}
	reply := Reply{tab: t}
	if err := o.checkPausedLocked(&reply); err != nil {
		return Reply{refusal: err}
	}
	if !o.InBrowser {
		if reply.dialog = t.tab.dialog; reply.dialog != nil && o.Class != policy.Read {
			return Reply{refusal: reply.dialog.blocks()}
		}
		reply.blocked = t.tab.blocked
	}
	if o.Class == policy.Input || o.Class == policy.Script {
		s.browser.pauseNewTabsLocked()
	}
	if t.run.restrictsNavigationLocked() {
		s.browser.interceptAtBrowserLevelLocked()
	}
	s.retryRejectedLocked()
	reply.pending = s.browser.conn.Send(s.id, method, o.encoded)
	if o.Class == policy.Input {
		t.tab.space.sentInputLocked(reply.pending)
	}
	return reply
}

// check applies every rule to a command that the method table allows.
func (o *outgoing) check() error {
	for _, check := range [...]func() error{
		o.checkBorrowedTab, o.checkActivation, o.checkContexts, o.checkRemoval, o.checkNavigate, o.checkToolScope, o.checkLoginRules, o.checkMode,
	} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (o *outgoing) checkActivation() error {
	if !o.Activates {
		return nil
	}
	return o.tab.CheckActivation(o.ctx, o.Button, o.Modifiers)
}

// checkContexts keeps a script out of our isolated world, where it could forge what
// the helpers see. A script may name only the page's own contexts and their objects.
func (o *outgoing) checkContexts() error {
	r := o.tab.run
	switch {
	case o.By == byHelper:
		return nil
	case o.WorldName != "" || o.CommandLineAPI:
		return r.Decide(o.ctx, policy.Never("%s may not name a world, or use the console's own functions", o.Method))
	}
	unlock := r.lock()
	own := o.UniqueContextID == "" || o.session.hasPageContextLocked(func(c executionContext) bool { return c.uniqueID == o.UniqueContextID })
	for _, id := range o.Contexts {
		own = own && o.session.hasPageContextLocked(func(c executionContext) bool { return c.id == id })
	}
	unlock()
	if own {
		return nil
	}
	return foreignContextError{r.Decide(o.ctx, policy.Never("%s names a context or an object that doesn't belong to this tab's page", o.Method))}
}

func (s *session) hasPageContextLocked(matches func(executionContext) bool) bool {
	for _, f := range s.tab.frames {
		if f.world.session == s && matches(f.world) && !f.foreignToLoanLocked() {
			return true
		}
	}
	return false
}

// foreignContextError is a refusal when cdp() gets it. js() names only contexts
// that it has just been given, so there it means that the page has changed.
type foreignContextError struct{ refusal error }

func (e foreignContextError) Error() string   { return e.refusal.Error() }
func (e foreignContextError) Unwrap() []error { return []error{e.refusal, ErrDocumentGone} }

// checkNavigate checks the URL of Page.navigate, and replaces it with the canonical form that was checked.
func (o *outgoing) checkNavigate() error {
	if o.Method != page.CommandNavigate {
		return nil
	}
	t := o.tab
	u, err := t.run.checkURL(o.ctx, o.URL, policy.Navigation)
	if err != nil {
		return err
	}
	if weburl.IsWeb(u) {
		o.URL = u.String()
		unlock := t.run.lock()
		if key := policy.HostKey(weburl.Host(u)); t.run.sandbox.approvals.Spend(traceOf(o.ctx).grantHolder(), key) {
			t.tab.grants.Expect(key)
		}
		unlock()
	}
	o.encoded, err = cdp.Marshal(page.NavigateParams{URL: o.URL, FrameID: proto.FrameID(o.FrameID)})
	return err
}

// checkMode applies the mode table to input and to a script's code.
func (o *outgoing) checkMode() error {
	action, subject := policy.ChangePage, Subject{Code: codeOf(o.ctx)}
	switch {
	case o.Class == policy.Script:
	case o.Class != policy.Input:
		return nil
	case o.By == byScript:
		action = policy.RawInput
	default:
		action, subject = policy.SendInput, Subject{}
	}
	if err := o.tab.Decide(o.ctx, nameSideEffect(o.ctx, o.tab.run.Policy().Act(action)), subject); err != nil {
		return err
	}
	return o.tab.run.WillAct(o.ctx)
}

// checkReachableLocked returns an error if the run can't use the tab at all.
func (t Tab) checkReachableLocked() error {
	switch sp := t.tab.space; {
	case t.tab.closed != nil:
		return t.tab.closed
	case sp == t.run.observes:
	case sp.takeover != nil:
		return sp.errUserInControlLocked()
	case sp.leaseholder != t.run:
		return errLeft(sp)
	}
	return nil
}

// checkUsableLocked returns an error if the run can't use the tab's page.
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

// CheckMethod refuses a method that the script may not send, before any tab is opened for it.
func (r *Run) CheckMethod(ctx context.Context, method string) error {
	if decision := r.decideRawMethod(method); decision.Verdict == policy.Deny {
		return r.Decide(ctx, decision)
	}
	return nil
}

func (r *Run) decideRawMethod(method string) policy.Decision {
	class, listed := cdprules.Decide(method, byScript)
	return policy.Strictest(listed, r.Policy().Tool(method, class))
}

// Raw runs a command as the script wrote it.
func (t Tab) Raw(ctx context.Context, method string, params []byte) ([]byte, error) {
	ctx = WithCode(ctx, method+" "+string(params))
	decision := t.run.decideRawMethod(method)
	if c, _ := cdprules.Classify(method, params, byScript); c.InBrowser && c.Class == policy.Script {
		// Its parameters make this navigation run the script's code, so the rules for code apply too.
		decision = policy.Strictest(decision, t.run.decideRawMethod(runtime.CommandEvaluate))
	}
	if err := t.Decide(ctx, decision, Subject{Code: codeOf(ctx)}); err != nil {
		return nil, err
	}
	var result jsontext.Value
	if err := t.send(ctx, t.session(), byScript, method, jsontext.Value(params)).Wait(ctx, &result); err != nil {
		return nil, err
	}
	unlock := t.run.lock()
	t.tab.addedScripts.Note(method, result)
	unlock()
	return cdprules.StripAuthHeaders(result)
}
