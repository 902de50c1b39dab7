package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// checkLoginRules applies to a command what follows from the logins of its run and its space.
func (o *outgoing) checkLoginRules() error {
	t, sp := o.tab, o.tab.tab.space
	unlock := t.run.lock()
	bound, remembered := len(t.run.bound) > 0, sp.logins.password.knownToPageLocked(t.tab)
	unlock()
	switch {
	case o.method == page.CommandNavigate:
		return o.checkDestination()
	case o.method == page.CommandHandleJavaScriptDialog && o.class == policy.Input && o.by == byHelper:
		if err := t.checkDialogAccept(o.ctx); err != nil || !bound {
			return err
		}
		return t.checkForeignPage(o.ctx)
	case !bound:
		return nil
	case o.method == network.CommandGetResponseBody:
		return o.checkResponseBody()
	case remembered && o.by == byScript && (o.class == policy.Script || strings.HasPrefix(o.method, "Runtime.")):
		return t.run.refused(wire.Errorf(wire.Denied, "this page's scripts have seen the password, so no code may join them").
			WithHint("Code that only reads the DOM runs. For more, reload() first."))
	case o.class == policy.Input || o.class == policy.Script:
		return t.checkForeignPage(o.ctx)
	}
	return nil
}

// checkDestination counts a local file as a script's code, since a script can write one.
func (o *outgoing) checkDestination() error {
	var params page.NavigateParams
	if err := o.decode(&params); err != nil {
		return err
	}
	u, err := policy.ParseURL(params.URL)
	if err != nil {
		return err
	}
	t, sp := o.tab, o.tab.tab.space
	unlock := t.run.lock()
	isFile, shown := sp.isFileOriginLocked(u.Hostname(), policy.Port(u)), sp.shownURLLocked(params.URL)
	unlock()
	if !isFile {
		return t.CheckVisit(o.ctx, u)
	}
	if p := t.run.Policy(); len(p.Logins) > 0 {
		if err := t.Decide(o.ctx, p.Act(policy.ChangePage), Subject{Origin: "file:", Code: shown}); err != nil {
			return err
		}
	}
	sp.willRunScriptCode()
	return nil
}

// CheckVisit asks before a login's cookies go to an address that looks as if it signs out or deletes.
func (t Tab) CheckVisit(ctx context.Context, u *url.URL) error {
	p := t.run.Policy()
	if !slices.Contains(p.Logins, policy.Site(u.Hostname())) {
		return nil
	}
	kind := risk.OfURL(u)
	if kind == risk.None {
		return nil
	}
	subject := Subject{Origin: policy.Origin(u.String()), Role: "address", Name: cmp.Or(u.RequestURI(), "/"), URL: u.String()}
	return t.Decide(ctx, decideRiskyStep(p, kind, "opening "+subject.Name), subject)
}

// decideRiskyStep is the decision on a step that seems to do that, in words that name it.
func decideRiskyStep(p policy.Policy, kind risk.Kind, step string) policy.Decision {
	decision := p.Act(policy.Consequential)
	decision.Reason = strings.Replace(decision.Reason, string(policy.Consequential), fmt.Sprintf("%.120s may %s, which", step, kind), 1)
	return decision
}

func (o *outgoing) checkResponseBody() error {
	var params network.GetResponseBodyParams
	if err := o.decode(&params); err != nil {
		return err
	}
	unlock := o.tab.run.lock()
	withheld := o.tab.tab.space.logins.password.requests[string(params.RequestID)]
	unlock()
	if withheld {
		return o.tab.run.Decide(o.ctx, policy.Never("a response that came during login() could repeat the password"))
	}
	return nil
}

// checkForeignPage keeps a bound run from handing anything to a page of another
// site, in a tab that was open before the run was bound.
func (t Tab) checkForeignPage(ctx context.Context) error {
	address := t.URL()
	u, err := policy.ParseURL(strings.TrimPrefix(address, "blob:"))
	if err != nil || siteOfURL(address) == "" {
		return nil //nolint:nilerr // Such a page has no site, and the proxy judges what it sends.
	}
	unlock := t.run.lock()
	sp := t.tab.space
	decision := sp.decideHostLocked(egress.Destination{Host: u.Hostname(), Port: policy.Port(u)}, policy.Navigation)
	passes := decision.Verdict != policy.Ask || slices.Contains(t.tab.admission.page, decision.Key)
	unlock()
	if passes {
		return nil
	}
	return t.Decide(ctx, decision, Subject{URL: address})
}

// beforeSending notes what a permitted command means for the space's logins.
func (o *outgoing) beforeSending() {
	switch {
	case o.class == policy.Script:
		o.tab.tab.space.willRunScriptCode()
		o.tab.ensureProxyAuth(o.ctx)
		if o.method == page.CommandAddScriptToEvaluateOnNewDocument {
			defer o.tab.run.lock()()
			o.tab.tab.scriptsEachPage = true
		}
	case o.class == policy.Input && o.by == byScript:
		o.tab.StopWritingBack()
	}
}

// withoutPasswordLocked takes the body from a request's event once a password has been
// used: it holds that in spellings that no redaction knows.
func (p *passwordTraces) withoutPasswordLocked(event cdp.Event) cdp.Event {
	if !p.used || event.Method != "Network.requestWillBeSent" {
		return event
	}
	var params, request map[string]json.RawMessage
	if json.Unmarshal(event.Params, &params) != nil || json.Unmarshal(params["request"], &request) != nil {
		return cdp.Event{}
	}
	delete(request, "postData")
	delete(request, "postDataEntries")
	params["request"], _ = wire.Marshal(request)
	encoded, _ := wire.Marshal(params)
	event.Params = []byte(encoded)
	return event
}
