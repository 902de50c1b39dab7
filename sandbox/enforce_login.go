package sandbox

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"run-browser/sandbox/internal/approval"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/guard"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// checkLoginRules applies the rules that start once a run has used a login.
func (o *outgoing) checkLoginRules() error {
	t, sp := o.tab, o.tab.tab.space
	unlock := t.run.lock()
	bound, pageKnowsPassword := len(t.run.bound) > 0, sp.logins.knowsPasswordLocked(t.tab)
	unlock()
	switch {
	case o.Method == page.CommandNavigate:
		return o.checkDestination()
	case o.Method == page.CommandHandleJavaScriptDialog && o.Class == policy.Input && o.By == byHelper:
		if err := t.checkDialogAccept(o.ctx); err != nil || !bound {
			return err
		}
		return t.checkForeignPage(o.ctx)
	case !bound:
		return nil
	case o.Method == network.CommandGetResponseBody, o.Method == page.CommandGetResourceContent:
		return o.checkResponseBody()
	case pageKnowsPassword && o.By == byScript && (o.Class == policy.Script || strings.HasPrefix(o.Method, "Runtime.")):
		return t.run.deny(o.ctx, "this page's scripts have seen the password, so no other code may run beside them",
			"Code that only reads the DOM still runs. For more, call reload() first.")
	case o.Class == policy.Input || o.Class == policy.Script:
		return t.checkForeignPage(o.ctx)
	}
	return nil
}

// checkDestination checks a navigation. A local file counts as the script's code, because the script can write one.
func (o *outgoing) checkDestination() error {
	u, err := policy.ParseURL(o.URL)
	if err != nil {
		return err
	}
	t, sp := o.tab, o.tab.tab.space
	unlock := t.run.lock()
	isFile, shown := sp.isFileOriginLocked(u.Hostname(), policy.Port(u)), sp.shownURLLocked(o.URL)
	unlock()
	if !isFile {
		return t.checkVisit(o.ctx, u)
	}
	if p := t.run.Policy(); len(p.Logins) > 0 {
		if err := t.Decide(o.ctx, p.Act(policy.ChangePage), Subject{Origin: "file:", Code: shown}); err != nil {
			return err
		}
	}
	sp.willRunScriptCode()
	return nil
}

// checkVisit asks for approval before a login's cookies go to a URL that appears to sign out or delete something.
func (t Tab) checkVisit(ctx context.Context, u *url.URL) error {
	subject := Subject{Origin: policy.Origin(u.String()), Role: approval.AddressRole, Name: u.RequestURI(), URL: u.String()}
	return t.decideRequest(ctx, guard.CheckVisit(t.run.Policy(), u), subject, u)
}

// decideRequest decides on a request that a script has asked for. Once the user has approved it, it is not paused again.
func (t Tab) decideRequest(ctx context.Context, decision policy.Decision, subject Subject, u *url.URL) error {
	if err := t.Decide(ctx, decision, subject); err != nil || decision.Allowed() {
		return err
	}
	defer t.run.lock()()
	t.tab.space.guard.AllowURL(u)
	return nil
}

func (o *outgoing) checkResponseBody() error {
	unlock := o.tab.run.lock()
	t := o.tab.tab
	withheld := t.space.logins.sentDuringSignInLocked(o.RequestID)
	if o.Method == page.CommandGetResourceContent {
		// This method names no request, so all resources of a page that was open during login() are withheld.
		withheld = t.space.logins.knowsPasswordLocked(t)
		for _, f := range t.frames {
			withheld = withheld || t.space.logins.sentDuringSignInLocked(string(f.navigation.Loader))
		}
	}
	unlock()
	if withheld {
		return o.tab.run.Decide(o.ctx, policy.Never("a response that came during login() could repeat the password"))
	}
	return nil
}

// checkForeignPage keeps a run that is bound to a login from passing anything to another site's page, in a tab that was
// already open.
func (t Tab) checkForeignPage(ctx context.Context) error {
	address := t.URL()
	u, onWeb := weburl.Parse(address)
	if !onWeb {
		// Such a page has no site, and the proxy checks what it sends.
		return nil
	}
	unlock := t.run.lock()
	sp := t.tab.space
	decision := sp.decideHostLocked(egress.Destination{Host: u.Hostname(), Port: policy.Port(u)}, policy.Navigation)
	passes := decision.Allowed() || t.tab.grants.CoversPage(decision.Key) ||
		decision.Verdict == policy.Deny && slices.Contains(t.run.bound, policy.Site(u.Hostname()))
	unlock()
	if passes {
		return nil
	}
	return t.Decide(ctx, decision, Subject{URL: address})
}

// beforeSending records that an allowed command runs a script's code or raw input, which changes the rules for logins.
func (o *outgoing) beforeSending() {
	if o.Class == policy.Script || o.Class == policy.Input && o.By == byScript {
		unlock := o.tab.run.lock()
		o.tab.tab.space.guard.NoteRawInput(o.tab.tab.guardedPageLocked())
		unlock()
	}
	switch {
	case o.Class == policy.Script:
		o.tab.tab.space.willRunScriptCode()
		o.tab.ensureProxyAuth(o.ctx)
		if o.Method == page.CommandAddScriptToEvaluateOnNewDocument {
			defer o.tab.run.lock()()
			o.tab.tab.scriptsEachPage = true
		}
	case o.Class == policy.Input && o.By == byScript:
		o.tab.StopWritingBack()
	}
}
