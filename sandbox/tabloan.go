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
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/policy"
)

const (
	// markBeat is how often a loan's mark is renewed, and markLapse how long it outlives the last renewal.
	markBeat  = time.Second
	markLapse = 4 * time.Second
)

//go:embed page/loan.js
var loanScript string

// tabLoan is a space's hold on one of the user's tabs, and on the tabs that it opens.
type tabLoan struct {
	space   *space
	browser *browser
	id      target.ID
	until   time.Time
	// sites are those that a person has let it show.
	sites []string
	// marking holds each document's latest renewal of the mark.
	marking map[*document]*cdp.Pending
	// ending is why it is over.
	ending string
}

// loanOf returns the loan that a tab is part of.
func (b *browser) loanOf(id target.ID) *tabLoan {
	for _, loan := range b.attachment.loans {
		if loan.id == id || loan.space.tab(id) != nil && loan.space.tab(id).loan == loan {
			return loan
		}
	}
	return nil
}

// loanFor returns the loan that a new target falls under: as the lent tab, a popup or a frame.
func (b *browser) loanFor(info *target.Info) *tabLoan {
	if b.attachment == nil {
		return nil
	}
	for _, loan := range b.attachment.loans {
		if f := loan.space.frame(info.ParentFrameID); f != nil && f.tab.loan == loan {
			return loan
		}
	}
	if loan := b.loanOf(info.TargetID); loan != nil {
		return loan
	}
	return b.loanOf(info.OpenerID)
}

// spaceOf returns the space that a target belongs in, if any.
func (b *browser) spaceOf(info *target.Info) *space {
	if loan := b.loanFor(info); loan != nil {
		return loan.space
	}
	return b.spaces[info.BrowserContextID]
}

// begin attaches to the tab, and returns when the helpers can use it.
func (l *tabLoan) begin(ctx context.Context, info *target.Info) error {
	b, sp := l.browser, l.space
	jar, err := browserCall(ctx, b, storage.GetCookies, storage.GetCookiesParams{})
	if err != nil {
		return err
	}
	unlock := b.sandbox.lock()
	if other := b.loanOf(l.id); other != nil {
		unlock()
		return errLentElsewhere(other)
	}
	b.attachment.loans = append(b.attachment.loans, l)
	l.cover(info.URL)
	for _, cookie := range logins.FromCDP(jar.Cookies) {
		if cookie.HTTPOnly && cookie.Site() == l.sites[0] {
			sp.logins.secrets.addCookie(cookie)
		}
	}
	// The user may have opened it from a tab that is lent, but it is a loan of its own.
	info.OpenerID = ""
	b.claim(l.id, func(session target.SessionID) {
		if l.ending != "" || sp.browser != b || len(sp.tabs) >= maxTabs {
			b.release(session)
			l.end("failed")
			return
		}
		sp.opening++
		b.attached(target.EventAttachedToTarget{SessionID: session, TargetInfo: info})
		sp.opening--
	})
	unlock()

	ready, err := sp.awaitFor(ctx, wakePatience, func() bool {
		t := sp.tab(l.id)
		return l.ending != "" || t != nil && t.main.document != nil
	})
	if ready {
		unlock = b.sandbox.lock()
		if t := sp.tab(l.id); t != nil {
			t.checkLentPage()
		}
		l.beat()
		ending := l.ending
		unlock()
		if ending == "" {
			return nil
		}
		return l.errOver(ending)
	}
	defer b.sandbox.lock()()
	l.end("failed")
	if err != nil {
		return err
	}
	return wire.Errorf(wire.Timeout, "the user's tab does not answer, so it was not borrowed").
		WithHint("It is asleep, or shows a dialog. Ask the user to switch to it, and borrow it again.")
}

// cover extends the loan to a page's site, which is then a login of the space.
func (l *tabLoan) cover(address string) {
	site, sp := siteOfURL(address), l.space
	l.sites = append(l.sites, site)
	if sp.logins.bySite[site] == nil {
		sp.markLogin(site).ofTab = true
	}
	if u, err := policy.ParseURL(address); err == nil && policy.HostZone(u.Hostname()) == policy.Loopback {
		sp.network.namedPorts[policy.Port(u)] = true
	}
	sp.recordLogin(site, "tab borrowed")
}

func (l *tabLoan) covers(address string) bool { return slices.Contains(l.sites, siteOfURL(address)) }

// beat renews the mark for as long as the loan lasts.
func (l *tabLoan) beat() {
	left := time.Until(l.until)
	if left <= 0 {
		l.end("expired")
	}
	if l.ending != "" {
		return
	}
	text, _ := cdp.Marshal(fmt.Sprintf("Lent to an agent (%s) until %s", plain.Line(l.space.name, 40), l.until.Format("15:04")))
	call := fmt.Sprintf("showLoan(%s, %d)", text, markLapse.Milliseconds())
	marking := map[*document]*cdp.Pending{}
	for _, t := range l.tabs() {
		for _, d := range t.documents() {
			// Behind a dialog they would pile up.
			if marking[d] = l.marking[d]; marking[d] == nil || isDone(marking[d]) {
				marking[d] = d.runLoanScript(call)
			}
		}
	}
	l.marking = marking
	time.AfterFunc(min(markBeat, left), func() {
		defer l.browser.sandbox.lock()()
		l.beat()
	})
}

func (l *tabLoan) tabs() []*tab {
	return slices.DeleteFunc(slices.Clone(l.space.tabs), func(t *tab) bool { return t.loan != l })
}

func (t *tab) documents() (all []*document) {
	for _, f := range t.frames {
		if f.document != nil {
			all = append(all, f.document)
		}
	}
	return all
}

func (d *document) runLoanScript(call string) *cdp.Pending {
	return command(d.session, runtime.Evaluate, runtime.EvaluateParams{Expression: loanScript + call, UniqueContextID: d.uniqueID, Silent: new(true)})
}

// end gives the tabs back. The site stops being a login of the space, unless something else makes it one.
func (l *tabLoan) end(why string) {
	if l.ending != "" {
		return
	}
	l.ending = why
	sp, a := l.space, l.browser.attachment
	for _, t := range l.tabs() {
		if t.closed == nil {
			t.close(l.errOver(why))
		}
	}
	a.loans = without(a.loans, l)
	for _, site := range l.sites {
		stillLent := slices.ContainsFunc(a.loans, func(other *tabLoan) bool { return other.space == sp && slices.Contains(other.sites, site) })
		if held := sp.logins.bySite[site]; held != nil && held.ofTab && !stillLent {
			sp.unmarkLogin(site)
		}
		sp.recordLogin(site, "tab loan "+why)
	}
	if why != "returned" && why != "failed" {
		sp.notify("tab", "the loan of tab %s %s", l.id, why)
	}
	sp.announce()
}

func (l *tabLoan) errOver(why string) error {
	return wire.Errorf(wire.NotFound, "the loan of tab %s is over (%s)", l.id, why).WithHint("borrowTab(id) asks the user for it again.")
}

// leaveLoan comes first in closing a tab, and its result last. For a tab of a
// loan they take all that is ours out of it, and leave it to the user.
func (t *tab) leaveLoan() (finish func()) {
	if t.loan == nil {
		return func() {}
	}
	b, documents, main := t.loan.browser, t.documents(), t.main.session
	for _, s := range t.sessions {
		// No one will answer a paused request from here on.
		command(s, fetch.Disable, proto.Empty{})
	}
	return func() {
		if t.id == t.loan.id {
			t.loan.end("ended")
		} else if t.main.url == blankURL {
			b.closeTarget(t.id)
		}
		var cleanings []*cdp.Pending
		for _, d := range documents {
			cleanings = append(cleanings, d.runLoanScript("endLoan()"))
		}
		done := make(chan struct{})
		b.attachment.returns = append(b.attachment.returns, done)
		go func() {
			// A page that doesn't answer in time cleans itself when it wakes.
			ctx, cancel := context.WithTimeout(context.Background(), detachPatience/2)
			defer cancel()
			for _, cleaning := range cleanings {
				_ = cleaning.Wait(ctx, nil)
			}
			_ = b.conn.Send("", target.CommandDetachFromTarget, target.DetachFromTargetParams{SessionID: target.SessionID(main.id)}).Wait(ctx, nil)
			defer b.sandbox.lock()()
			b.attachment.returns = without(b.attachment.returns, done)
			close(done)
		}()
	}
}

// awaitReturns waits until we have left the tabs whose loans are over.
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
