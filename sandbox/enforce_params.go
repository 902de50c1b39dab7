package sandbox

import (
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/policy"
)

// checkWorld keeps a script out of our isolated world, where it could forge
// what the helpers see. It may name only contexts and objects of a page's own.
func checkWorld(o *outgoing) error {
	if o.by == byHelper {
		return nil
	}
	var params struct {
		ContextID          runtime.ExecutionContextID `json:"contextId"`
		ExecutionContextID runtime.ExecutionContextID `json:"executionContextId"`
		UniqueContextID    string                     `json:"uniqueContextId"`
		ObjectID           string                     `json:"objectId"`
		PromiseObjectID    string                     `json:"promiseObjectId"`
		WorldName          string                     `json:"worldName"`
		CommandLineAPI     bool                       `json:"includeCommandLineAPI"`
		Arguments          []struct {
			ObjectID string `json:"objectId"`
		} `json:"arguments"`
	}
	if err := o.decode(&params); err != nil {
		return err
	}
	if params.WorldName != "" || params.CommandLineAPI {
		return o.tab.run.Decide(o.ctx, policy.Never("%s may not name a world, or use the console's own functions", o.method))
	}
	ids := []runtime.ExecutionContextID{params.ContextID, params.ExecutionContextID, contextOf(params.ObjectID), contextOf(params.PromiseObjectID)}
	for _, argument := range params.Arguments {
		ids = append(ids, contextOf(argument.ObjectID))
	}

	unlock := o.tab.run.lock()
	own := params.UniqueContextID == "" || o.session.hasWorldLocked(func(c executionContext) bool { return c.uniqueID == params.UniqueContextID })
	for _, id := range ids {
		own = own && (id == 0 || o.session.hasWorldLocked(func(c executionContext) bool { return c.id == id }))
	}
	unlock()
	if !own {
		return errForeignContext{o.tab.run.refused(policy.Never("%s names a context or an object that no page of this tab has now", o.method).Err())}
	}
	return nil
}

// errForeignContext is a refusal to cdp(). To js(), which names only contexts
// that it has just been given, it means that the page has changed.
type errForeignContext struct{ refusal error }

func (e errForeignContext) Error() string   { return e.refusal.Error() }
func (e errForeignContext) Unwrap() []error { return []error{e.refusal, ErrDocumentGone} }

// contextOf reads an object id, "isolate.context.object". One that isn't of that form is in no context.
func contextOf(objectID string) runtime.ExecutionContextID {
	if objectID == "" {
		return 0
	}
	if parts := strings.Split(objectID, "."); len(parts) == 3 {
		if id, err := strconv.ParseUint(parts[1], 10, 31); err == nil && id > 0 {
			return runtime.ExecutionContextID(id)
		}
	}
	return -1
}

func (s *session) hasWorldLocked(matches func(executionContext) bool) bool {
	for _, f := range s.tab.frames {
		if f.world.session == s && matches(f.world) && !f.foreignToLoanLocked() {
			return true
		}
	}
	return false
}

// checkMouse counts scrolling as a read.
func checkMouse(o *outgoing) error {
	var params struct {
		Type input.DispatchMouseEventType `json:"type"`
	}
	if err := o.decode(&params); err != nil {
		return err
	}
	if params.Type == "mouseWheel" {
		o.class = policy.Read
	}
	return nil
}

// checkDialogAnswer lets any mode dismiss a dialog, which would else block its page for good.
func checkDialogAnswer(o *outgoing) error {
	var params page.HandleJavaScriptDialogParams
	if err := o.decode(&params); err != nil {
		return err
	}
	if !params.Accept {
		o.class = policy.Read
	}
	return nil
}

// checkNavigate judges the URL, and sends it on as we have read it.
func checkNavigate(o *outgoing) error {
	var params page.NavigateParams
	if err := o.decode(&params); err != nil {
		return err
	}
	u, err := o.tab.run.checkURL(o.ctx, params.URL, policy.Navigation)
	if err != nil {
		return err
	}
	if u.Scheme == "data" {
		o.class = policy.Script
	}
	if u.Scheme == "http" || u.Scheme == "https" {
		params.URL = u.String()
		o.tab.admitNext(o.ctx, policy.HostKey(hostAndPort(u.Hostname(), policy.Port(u))))
	}
	o.params, err = cdp.Marshal(page.NavigateParams{URL: params.URL, FrameID: params.FrameID})
	return err
}

func checkReload(o *outgoing) error {
	var params page.ReloadParams
	if err := o.decode(&params); err != nil {
		return err
	}
	if params.ScriptToEvaluateOnLoad != "" {
		o.class = policy.Script
	}
	return nil
}
