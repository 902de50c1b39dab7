package sandbox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/target"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

const (
	defaultTabLoan = 15 * time.Minute
	// wakeTimeout is how long one of the user's tabs may take to respond.
	wakeTimeout = 10 * time.Second
)

// UserTab describes one of the user's own tabs.
type UserTab struct {
	TargetID string `json:"targetId"`
	// ID repeats TargetID under the name of borrowTab's argument.
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
	// BorrowedBy names the space that has borrowed the tab.
	BorrowedBy string `json:"borrowedBy,omitempty"`
}

// UserTabs lists the user's tabs that could be borrowed, once the user has approved the listing.
func (r *Run) UserTabs(ctx context.Context) ([]UserTab, error) {
	if err := r.needUserBrowser(); err != nil {
		return nil, err
	}
	if err := r.Decide(ctx, policy.ListUserTabs()); err != nil {
		return nil, err
	}
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return nil, err
	}
	all, err := b.attachment.UserPages(ctx)
	defer r.lock()()
	p, list := r.policyInLocked(r.leasedSpaceLocked()), []UserTab{}
	for _, info := range all {
		if !r.sandbox.decideUserPageLocked(p, info.URL).Allowed() {
			continue
		}
		t := UserTab{TargetID: string(info.TargetID), ID: string(info.TargetID), Title: plain.Line(info.Title, 300), URL: plain.Line(info.URL, 2000)}
		if loan := b.loanOfLocked(info.TargetID); loan != nil {
			t.BorrowedBy = loan.space.name
		}
		list = append(list, t)
	}
	return list, err
}

func (r *Run) needUserBrowser() error {
	if r.config.Browser.Connect != "" {
		return nil
	}
	return wire.Errorf(wire.BrowserUnavailable, "the user's tabs can't be reached, because run uses its own browser").
		WithHint(`Use useLogin(site) and a tab of your own. Or the user can set connect = "auto" under [browser] in %s.`, policy.ConfigFile)
}

// decideUserPageLocked denies a page that can't be lent even with approval: our own panel, or a page whose host or
// login is denied.
func (s *Sandbox) decideUserPageLocked(p policy.Policy, address string) policy.Decision {
	u, err := policy.ParseURL(address)
	if err != nil {
		return policy.Never("the tab shows no web page")
	}
	host := s.withOwnPortsLocked(p).Host(policy.HostRequest{Host: u.Hostname(), Port: policy.Port(u), Purpose: policy.Navigation, PortNamed: true})
	if d := policy.Strictest(host, p.Login(u.Hostname())); d.Verdict == policy.Deny {
		return d
	}
	return allow
}

// BorrowTab makes one of the user's tabs the current tab of the run's space, once the user has approved that tab. It
// also returns the time at which the loan will end.
func (r *Run) BorrowTab(ctx context.Context, id string, duration time.Duration) (Tab, time.Time, error) {
	if err := r.needUserBrowser(); err != nil {
		return Tab{}, time.Time{}, err
	}
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return Tab{}, time.Time{}, err
	}
	var loan *tabLoan
	err = sp.exclusive.Do(ctx, func(ctx context.Context) (err error) {
		loan, err = r.borrow(ctx, sp, target.ID(id), duration)
		return err
	})
	if err != nil {
		return Tab{}, time.Time{}, err
	}
	t, err := r.Tab(ctx, id)
	if err != nil {
		return Tab{}, time.Time{}, err
	}
	t.Activate()
	defer r.lock()()
	return t, loan.until.UTC().Truncate(time.Second), nil
}

func (r *Run) borrow(ctx context.Context, sp *space, id target.ID, duration time.Duration) (*tabLoan, error) {
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return nil, err
	}
	all, err := b.attachment.UserPages(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(info *target.Info) bool { return info.TargetID == id })
	if i < 0 {
		return nil, wire.Errorf(wire.NotFound, "the user has no tab %q with a web page", plain.Line(string(id), 40)).WithHint("Take the id from listUserTabs().")
	}
	info, site := all[i], weburl.Site(all[i].URL)
	unlock := r.lock()
	p, loan, alone := r.policyInLocked(sp), b.loanOfLocked(id), !sp.hasBorrowedTabLocked()
	showable := r.sandbox.decideUserPageLocked(p, info.URL)
	unlock()
	if loan != nil && loan.space != sp {
		return nil, errLentElsewhere(loan)
	}
	if loan != nil && duration == 0 {
		return loan, nil
	}
	if duration > r.config.LongestLoan {
		r.Notify("tab", "a loan lasts %v at most [logins.minutes in %s]", r.config.LongestLoan, policy.ConfigFile)
	}
	length := min(cmp.Or(duration, defaultTabLoan), r.config.LongestLoan)
	subject := Subject{Origin: policy.Origin(info.URL), Code: "for " + length.String() + ":", URL: info.Title}
	if err := r.decideLoan(ctx, policy.Strictest(showable, p.BorrowTab(string(id), site, length)), subject, site, length); err != nil {
		return nil, err
	}
	// Round(0) removes the monotonic clock reading, so that time also passes while the machine sleeps.
	until := func() time.Time { return time.Now().Add(length).Round(0) }
	if loan != nil {
		defer r.lock()()
		loan.until = until()
		return loan, nil
	}
	if alone {
		r.resetIfScripted(ctx, sp)
	}
	if err := r.restoreLogins(ctx, sp); err != nil {
		return nil, err
	}
	if b, _, err = r.browserContext(ctx, sp); err != nil {
		return nil, err
	}
	loan = &tabLoan{space: sp, browser: b, id: id, until: until()}
	if err := loan.begin(ctx, info); err != nil {
		return nil, err
	}
	sp.applyPolicy(ctx)
	return loan, nil
}

func (sp *space) hasBorrowedTabLocked() bool {
	return slices.ContainsFunc(sp.tabs, func(t *tab) bool { return t.loan != nil })
}

func errLentElsewhere(loan *tabLoan) error {
	return wire.Errorf(wire.BadArgument, "space %q has borrowed that tab", loan.space.name).WithHint("Work in that space, or call returnTab(id) there first.")
}

// ReturnTab ends the loan of a tab, and reports whether the run's space had it.
func (r *Run) ReturnTab(ctx context.Context, id string) (bool, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return false, err
	}
	unlock := r.lock()
	t := sp.current
	if id != "" {
		t = sp.tabLocked(target.ID(id))
	}
	if t == nil || t.loan == nil {
		unlock()
		return false, nil
	}
	if t.id == t.loan.id {
		t.loan.endLocked("returned")
	} else {
		t.closeLocked(t.loan.errEnded("returned"))
	}
	unlock()
	t.loan.browser.awaitReturns(ctx)
	return true, nil
}
