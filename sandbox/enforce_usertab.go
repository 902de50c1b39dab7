package sandbox

import (
	"cmp"
	"context"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// A borrowed tab lives in the user's profile, among all their logins. What
// follows keeps a script to the sites that a person has lent it.

// checkBorrowedTab applies to a command what follows from its tab being the user's.
func (o *outgoing) checkBorrowedTab() error {
	t := o.tab
	if t.tab.loan == nil {
		return nil
	}
	var params struct {
		URL       string `json:"url"`
		FrameID   string `json:"frameId"`
		RequestID string `json:"requestId"`
		EntryID   int64  `json:"entryId"`
	}
	if err := o.decode(&params); err != nil {
		return err
	}
	never := func(what string) error { return t.run.Decide(o.ctx, policy.Never("in a borrowed tab, %s", what)) }
	unlock := t.run.lock()
	foreignFrame := o.session.root.foreignToLoanLocked()
	foreignBody := !t.tab.loan.coversLocked(cmp.Or(t.tab.logs.Request(params.RequestID).URL, params.URL))
	unlock()
	switch {
	case foreignFrame && o.by == byScript:
		return never(noForeignCode)
	case foreignBody && (o.method == network.CommandGetResponseBody || o.method == page.CommandGetResourceContent):
		return never("what another site answered the user can't be read")
	case o.method == page.CommandGetNavigationHistory && o.by == byScript:
		return never("the history is the user's; goBack() and goForward() work")
	case o.method == page.CommandNavigate && params.FrameID != "" && params.FrameID != t.ID():
		return never("only the whole page may be navigated")
	case o.method == page.CommandNavigate:
		return o.checkBorrowedNavigation(params.URL)
	case o.method == page.CommandNavigateToHistoryEntry:
		return o.checkHistoryEntry(params.EntryID)
	}
	return nil
}

const noForeignCode = "no code may run in a frame of another site, whose cookies and storage are the user's"

// checkCodeInBorrowedTab is for a script's code that only reads, which a helper sends as its own.
func (d Document) checkCodeInBorrowedTab(ctx context.Context) error {
	r := d.Frame.Tab.run
	unlock := r.lock()
	foreign := d.document.frame.foreignToLoanLocked()
	unlock()
	if !foreign {
		return nil
	}
	return r.Decide(ctx, policy.Never("in a borrowed tab, %s", noForeignCode))
}

// foreignToLoanLocked reports whether a frame of a borrowed tab belongs to a site that isn't lent.
func (f *frame) foreignToLoanLocked() bool {
	for loan := f.tab.loan; loan != nil && f != nil; f = f.parent {
		// A blank frame belongs to the page that made it.
		if siteOfURL(f.url) != "" {
			return !loan.coversLocked(f.url)
		}
	}
	return false
}

// checkHistoryEntry judges a step that the back-forward cache may serve with no request.
func (o *outgoing) checkHistoryEntry(id int64) error {
	var history page.GetNavigationHistoryResult
	if err := o.tab.Call(o.ctx, page.CommandGetNavigationHistory, nil, &history); err != nil {
		return err
	}
	for _, entry := range history.Entries {
		if entry.ID == id {
			return o.checkBorrowedNavigation(entry.URL)
		}
	}
	return nil
}

func (o *outgoing) checkBorrowedNavigation(address string) error {
	t, loan := o.tab, o.tab.tab.loan
	unlock := t.run.lock()
	decision := loan.decideNavigationLocked(address)
	unlock()
	if decision.Allowed() {
		return nil
	}
	if err := t.Decide(o.ctx, decision, Subject{Origin: policy.Origin(address)}); err != nil {
		return err
	}
	defer t.run.lock()()
	if loan.endReason == "" {
		loan.coverLocked(address)
	}
	return nil
}

func (l *tabLoan) decideNavigationLocked(address string) policy.Decision {
	sp, site := l.space, siteOfURL(address)
	if site == "" || sp.shownURLLocked(address) != address {
		return policy.Never("a borrowed tab shows only web pages; openOrReuseTab opens this in a tab of the space's own")
	}
	if d := sp.sandbox.decideUserPageLocked(sp.policy, strings.TrimPrefix(address, "blob:")); !d.Allowed() || l.coversLocked(address) {
		return d
	}
	return sp.policy.MoveTab(string(l.id), site)
}

// borrowedDocumentPausedLocked settles a borrowed tab's request for a page of a site that
// isn't lent. It reports false if the usual rules are to go on with the request.
func (s *session) borrowedDocumentPausedLocked(paused pausedRequest, topLevel bool) (settled bool) {
	t, loan, sp, address := s.tab, s.tab.loan, s.tab.space, paused.Request.URL
	if loan == nil || paused.Type != network.ResourceTypeDocument || loan.coversLocked(address) || siteOfURL(address) == "" {
		return false
	}
	abort := fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted}
	if !topLevel {
		// A script's code could frame any site that the user is signed in to.
		if sp.logins.scripted {
			sendInternal(s, fetch.FailRequest, abort)
			sp.notifyLocked("blocked", "a frame of %s (a borrowed tab, after a script's code has run)", siteOfURL(address))
		}
		return sp.logins.scripted
	}
	decision := loan.decideNavigationLocked(address)
	byUser := sp.lessee == nil && s.browser.attachment.pauseUntil.IsZero() && !sp.logins.scripted
	if byUser && decision.Verdict == policy.Ask {
		sendInternal(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
		t.leaveToUserLocked()
		return true
	}
	refusal := t.admitLocked(decision, policy.Origin(address))
	if refusal == nil {
		loan.coverLocked(address)
		return false
	}
	t.main.refuseNavigationLocked(refusal)
	if refusal.Code == wire.ApprovalRequired {
		sp.notifyLocked("ask", "going to %s waits for `browserctl approve %s`", siteOfURL(address), refusal.Ask)
	}
	sendInternal(s, fetch.FailRequest, abort)
	return true
}

// checkBorrowedPageLocked gives back a tab that has come to show what isn't lent, by a way that makes no request.
func (t *tab) checkBorrowedPageLocked() {
	if t.loan != nil && t.closed == nil && t.main.url != blankURL && !t.loan.decideNavigationLocked(t.main.url).Allowed() {
		t.leaveToUserLocked()
	}
}

func (t *tab) leaveToUserLocked() {
	const why = "ended, as the tab went to another site"
	// Where it went is not for the script to know.
	t.main.url = ""
	if t.id == t.loan.id {
		t.loan.endLocked(why)
	} else {
		t.closeLocked(t.loan.errEnded(why))
	}
}
