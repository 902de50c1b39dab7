package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/profile"
	"run-browser/sandbox/internal/spacelogins"
	"run-browser/sandbox/internal/targets"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

const (
	// bannerInterval is how often a borrowed tab's banner is renewed, and bannerLifetime is how long it stays without
	// renewal.
	bannerInterval = time.Second
	bannerLifetime = 4 * time.Second
)

//go:embed page/loan.js
var loanScript string

// tabLoan is a space's loan of one of the user's tabs, and of the tabs that it opens. Only the usertab files use its
// fields.
type tabLoan struct {
	space   *space
	browser *browser
	id      target.ID
	until   time.Time
	// sites are the sites that the user has allowed the tab to show.
	sites []string
	// bannerUpdates contains the latest renewal of the banner in each document.
	bannerUpdates map[*document]*cdp.Pending
	began         time.Time
	// warned is set once the script has been told that the loan is about to end.
	warned bool
	// endReason says why the loan ended. It is empty while the loan lasts.
	endReason string
}

// isOf reports whether a tab is the user's own tab that was lent, and not one that it has opened.
func (l *tabLoan) isOf(t *tab) bool { return l.id == t.id }

// loanOfLocked returns the loan that a tab is part of.
func (b *browser) loanOfLocked(id target.ID) *tabLoan {
	for _, loan := range b.attachment.loans {
		if loan.id == id || loan.space.tabLocked(id) != nil && loan.space.tabLocked(id).loan == loan {
			return loan
		}
	}
	return nil
}

// loanForLocked returns the loan that a new target belongs to, as the borrowed tab itself, a popup or a frame.
func (b *browser) loanForLocked(info *target.Info) *tabLoan {
	if b.attachment == nil {
		return nil
	}
	for _, loan := range b.attachment.loans {
		if f := loan.space.frameLocked(info.ParentFrameID); f != nil && f.tab.loan == loan {
			return loan
		}
	}
	if loan := b.loanOfLocked(info.TargetID); loan != nil {
		return loan
	}
	return b.loanOfLocked(info.OpenerID)
}

// spaceOfLocked returns the space that a target belongs to, if any.
func (b *browser) spaceOfLocked(info *target.Info) *space {
	if loan := b.loanForLocked(info); loan != nil {
		return loan.space
	}
	return b.spaces[info.BrowserContextID]
}

// begin attaches to the tab, and returns when the helpers can use it.
func (l *tabLoan) begin(ctx context.Context, info *target.Info) error {
	b, sp := l.browser, l.space
	unlock := b.sandbox.lock()
	if other := b.loanOfLocked(l.id); other != nil {
		unlock()
		return errLentElsewhere(other)
	}
	b.attachment.loans, l.began = append(b.attachment.loans, l), time.Now()
	l.coverLocked(info.URL)
	// The user may have opened this tab from another borrowed tab, but it has a loan of its own.
	info.OpenerID = ""
	b.attachment.AttachLocked(l.id, func(session target.SessionID, _ bool) {
		if l.endReason != "" || sp.browser != b || len(sp.tabs) >= maxTabs {
			targets.ResumeAndDetach(b.conn, session)
			l.endLocked("failed")
			return
		}
		sp.opening++
		b.attachedLocked(target.EventAttachedToTarget{SessionID: session, TargetInfo: info})
		sp.opening--
	})
	unlock()

	ready, err := sp.awaitFor(ctx, wakeTimeout, func() bool {
		t := sp.tabLocked(l.id)
		return l.endReason != "" || t != nil && t.main.document != nil
	})
	if ready {
		unlock = b.sandbox.lock()
		if t := sp.tabLocked(l.id); t != nil {
			t.checkBorrowedPageLocked()
		}
		l.renewBannerLocked()
		ending := l.endReason
		unlock()
		if ending == "" {
			return nil
		}
		return l.errEnded(ending)
	}
	defer b.sandbox.lock()()
	l.endLocked("failed")
	if err != nil {
		return err
	}
	return wire.Errorf(wire.Timeout, "the user's tab is not responding, so it was not borrowed").
		WithHint("It is asleep, or shows a dialog. Ask the user to switch to it, and borrow it again.")
}

// learnBorrowedSecrets adds the HttpOnly cookies of the borrowed tabs' sites to the space's secrets. They are in the
// user's own profile, and not in the space's browser context.
func (sp *space) learnBorrowedSecrets(ctx context.Context) error {
	var sites []string
	unlock := sp.sandbox.lock()
	b := sp.browser
	for _, t := range sp.tabs {
		if t.loan != nil {
			sites = append(sites, t.loan.sites...)
		}
	}
	secrets := sp.logins.Secrets()
	unlock()
	if b == nil || sites == nil {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cookieTimeout, errNoCookies())
	defer cancel()
	cookies, err := profile.Of(b.attachment.Attacher).Cookies(ctx)
	for _, cookie := range cookies {
		if cookie.HTTPOnly && slices.Contains(sites, cookie.Site()) {
			secrets.AddCookie(cookie)
		}
	}
	return err
}

// coverLocked extends the loan to a page's site, which then counts as a login of the space.
func (l *tabLoan) coverLocked(address string) {
	site, sp := weburl.Site(address), l.space
	l.sites = append(l.sites, site)
	if sp.logins.Of(site) == nil {
		sp.bindLoginLocked(site).FromUserTab = true
	}
	if u, err := policy.ParseURL(address); err == nil && policy.HostZone(u.Hostname()) == policy.Loopback {
		sp.network.namedPorts[policy.Port(u)] = true
	}
	sp.recordLoginLocked(site, "tab borrowed")
}

func (l *tabLoan) coversLocked(address string) bool {
	return slices.Contains(l.sites, weburl.Site(address))
}

// renewBannerLocked keeps renewing the banner while the loan lasts, and ends the loan when it expires.
func (l *tabLoan) renewBannerLocked() {
	left := time.Until(l.until)
	if left <= 0 {
		l.endLocked("expired")
	}
	if l.endReason != "" {
		return
	}
	if !l.warned && left < spacelogins.WarningTime(l.until.Sub(l.began)) {
		l.warned = true
		l.space.notifyLocked("tab", "the loan of tab %s ends at %s", l.id, l.until.Format(time.TimeOnly))
	}
	text, _ := cdp.Marshal(fmt.Sprintf("Lent to an agent (%s) until %s", plain.Line(l.space.name, 40), l.until.Format("15:04")))
	call := fmt.Sprintf("showLoan(%s, %d)", text, bannerLifetime.Milliseconds())
	updates := map[*document]*cdp.Pending{}
	for _, t := range l.tabsLocked() {
		for _, d := range t.documentsLocked() {
			// A renewal is sent only after the last one has finished, or they would pile up behind a dialog.
			if updates[d] = l.bannerUpdates[d]; updates[d] == nil || updates[d].IsDone() {
				updates[d] = d.runLoanScriptLocked(call)
			}
		}
	}
	l.bannerUpdates = updates
	time.AfterFunc(min(bannerInterval, left), func() {
		defer l.browser.sandbox.lock()()
		l.renewBannerLocked()
	})
}

func (l *tabLoan) tabsLocked() []*tab {
	return slices.DeleteFunc(slices.Clone(l.space.tabs), func(t *tab) bool { return t.loan != l })
}

func (t *tab) documentsLocked() (all []*document) {
	for _, f := range t.frames {
		if f.document != nil {
			all = append(all, f.document)
		}
	}
	return all
}

func (d *document) runLoanScriptLocked(call string) *cdp.Pending {
	return sendInternal(d.session, runtime.Evaluate, runtime.EvaluateParams{Expression: loanScript + call, UniqueContextID: d.uniqueID, Silent: new(true)})
}

// endLocked gives the tabs back. Their sites stop being logins of the space, unless the space is signed in to them in
// another way.
func (l *tabLoan) endLocked(why string) {
	if l.endReason != "" {
		return
	}
	l.endReason = why
	sp, a := l.space, l.browser.attachment
	for _, t := range l.tabsLocked() {
		if t.closed == nil {
			t.closeLocked(l.errEnded(why))
		}
	}
	a.loans = without(a.loans, l)
	for _, site := range l.sites {
		stillLent := slices.ContainsFunc(a.loans, func(other *tabLoan) bool { return other.space == sp && slices.Contains(other.sites, site) })
		if login := sp.logins.Of(site); login != nil && login.FromUserTab && !stillLent {
			sp.unbindLoginLocked(site)
		}
		sp.recordLoginLocked(site, "tab loan "+why)
	}
	if why != "returned" && why != "failed" {
		sp.notifyLocked("tab", "the loan of tab %s %s", l.id, why)
	}
	sp.broadcastLocked()
}

func (l *tabLoan) errEnded(why string) error {
	return wire.Errorf(wire.NotFound, "the loan of tab %s is over (%s)", l.id, why).WithHint("borrowTab(id) asks the user for it again.")
}

// leaveLoanLocked is the first step of closing a tab, and the function that it returns is the last. For a borrowed tab,
// they remove everything of ours from the tab and leave it open for the user.
func (t *tab) leaveLoanLocked() (finish func()) {
	if t.loan == nil {
		return func() {}
	}
	b, documents, main := t.loan.browser, t.documentsLocked(), t.main.session
	for _, s := range t.sessions {
		// Nothing will answer a paused request from here on.
		sendInternal(s, fetch.Disable, proto.Empty{})
	}
	return func() {
		if t.id == t.loan.id {
			t.loan.endLocked("ended")
		} else if t.main.url == blankURL {
			b.closeTarget(t.id)
		}
		var cleanups []*cdp.Pending
		for _, d := range documents {
			cleanups = append(cleanups, d.runLoanScriptLocked("endLoan()"))
		}
		done := make(chan struct{})
		b.attachment.returns = append(b.attachment.returns, done)
		go func() {
			// A page that does not respond in time runs the cleanup when it wakes.
			ctx, cancel := context.WithTimeout(context.Background(), detachTimeout/2)
			defer cancel()
			for _, cleanup := range cleanups {
				_ = cleanup.Wait(ctx, nil)
			}
			_ = b.conn.Send("", target.CommandDetachFromTarget, target.DetachFromTargetParams{SessionID: target.SessionID(main.id)}).Wait(ctx, nil)
			defer b.sandbox.lock()()
			b.attachment.returns = without(b.attachment.returns, done)
			close(done)
		}()
	}
}

// awaitReturns waits until we have detached from the tabs whose loans have ended.
func (b *browser) awaitReturns(ctx context.Context) {
	unlock := b.sandbox.lock()
	returns := slices.Clone(b.attachment.returns)
	unlock()
	for _, done := range returns {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}
