package sandbox

import (
	"context"
	"strings"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// A borrowed tab lives in the user's profile, with all of their logins. This file limits a script to the sites that the
// user has lent it.

// checkBorrowedTab applies the rules for a borrowed tab to a command.
func (o *outgoing) checkBorrowedTab() error {
	t := o.tab
	if t.tab.loan == nil {
		return nil
	}
	never := func(what string) error { return t.run.Decide(o.ctx, policy.Never("in a borrowed tab, %s", what)) }
	unlock := t.run.lock()
	foreignFrame := o.session.root.foreignToLoanLocked()
	// The browser ignores parameters that a method doesn't have, so each method is checked by its own.
	foreignBody := o.Method == network.CommandGetResponseBody && !t.tab.loan.coversLocked(t.tab.logs.Request(o.RequestID).URL) ||
		o.Method == page.CommandGetResourceContent && !t.tab.loan.coversLocked(o.URL)
	unlock()
	switch {
	case foreignFrame && o.By == byScript:
		return never(noForeignCode)
	case foreignBody:
		return never("responses from other sites can't be read")
	case o.Method == page.CommandGetNavigationHistory && o.By == byScript:
		return never("the history is the user's; goBack() and goForward() work")
	case o.Method == page.CommandNavigate && o.FrameID != "" && o.FrameID != t.ID():
		return never("only the whole page may be navigated")
	case o.Method == page.CommandNavigate:
		return o.checkBorrowedNavigation(o.URL)
	case o.Method == page.CommandNavigateToHistoryEntry:
		return o.checkHistoryEntry(o.EntryID)
	}
	return nil
}

const noForeignCode = "no code may run in a frame of another site, whose cookies and storage are the user's"

// checkCodeInBorrowedTab checks a script's read-only code, which checkBorrowedTab misses because a helper sends it.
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
		if weburl.Site(f.url) != "" {
			return !loan.coversLocked(f.url)
		}
	}
	return false
}

// checkHistoryEntry checks a history step, which the back-forward cache may serve without any request.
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
	sp, site := l.space, weburl.Site(address)
	if site == "" || sp.shownURLLocked(address) != address {
		return policy.Never("a borrowed tab shows only web pages; openOrReuseTab opens this in one of the space's own tabs")
	}
	if d := sp.sandbox.decideUserPageLocked(sp.policy, strings.TrimPrefix(address, "blob:")); !d.Allowed() || l.coversLocked(address) {
		return d
	}
	return sp.policy.MoveTab(string(l.id), site)
}

// checkBorrowedTabLocked checks a borrowed tab's request for a page of a site that the loan doesn't cover.
func (r *pausedRequest) checkBorrowedTabLocked() requestAction {
	t, sp, address := r.tab, r.space, r.Request.URL
	if t == nil || t.loan == nil || r.Type != network.ResourceTypeDocument {
		return undecided
	}
	site := weburl.Site(address)
	switch {
	case site == "" || t.loan.coversLocked(address), !r.topLevel && !sp.logins.Scripted():
		return undecided
	case !r.topLevel:
		// A script's code could frame any site that the user is signed in to.
		_ = sp.checkSubresourceLocked(policy.Decision{Verdict: policy.Deny, Rule: "a borrowed tab, after a script's code has run"}, "a frame of "+site)
		return abort
	}
	decision := t.loan.decideNavigationLocked(address)
	if r.agentIsAwayLocked() && decision.Verdict == policy.Ask {
		// The user is going elsewhere, so the tab is theirs again.
		t.leaveToUserLocked()
		return proceed
	}
	if refusal := t.checkNavigationLocked(decision, site, policy.Origin(address)); refusal != nil {
		return r.failLocked(refusal)
	}
	t.loan.coverLocked(address)
	return undecided
}

// checkBorrowedPageLocked gives the tab back if it has reached a site that isn't lent, without a request that we could
// have checked.
func (t *tab) checkBorrowedPageLocked() {
	if t.loan != nil && t.closed == nil && t.main.url != blankURL && !t.loan.decideNavigationLocked(t.main.url).Allowed() {
		t.leaveToUserLocked()
	}
}

func (t *tab) leaveToUserLocked() {
	const why = "ended, as the tab went to another site"
	// The script must not learn where the tab went.
	t.main.url = ""
	if t.id == t.loan.id {
		t.loan.endLocked(why)
	} else {
		t.closeLocked(t.loan.errEnded(why))
	}
}
