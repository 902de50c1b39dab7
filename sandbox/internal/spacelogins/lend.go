package spacelogins

import (
	"context"
	"fmt"
	"slices"
	"time"

	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// Source supplies the logins that spaces borrow.
type Source struct {
	// Login returns a site's cookies and storage, or a not_found error that says how to sign in.
	Login func(ctx context.Context, site string) (logins.Login, error)
	// Stored is set for our own login store. No other source is written back to, or read before the user approves.
	Stored bool
}

// Loans is a script's request for the logins of some sites.
type Loans struct {
	// Sites are sorted, and each is there once.
	Sites  []string
	Length time.Duration
	// timed is set if the script chose the length, which then also applies to a site that is already borrowed.
	timed bool
	// fresh are the sites that the space has yet to borrow. widened also has those whose loans would get longer.
	fresh, widened []string
}

// ParseLoans reads the sites and the duration that a script gave. A zero duration means the longest.
func ParseLoans(given []string, duration, longest time.Duration) (*Loans, error) {
	l := &Loans{Length: longest, timed: duration > 0}
	if l.timed {
		l.Length = min(duration, longest)
	}
	for _, name := range given {
		site, err := weburl.ParseSite(name)
		if err != nil {
			return nil, err
		}
		l.Sites = append(l.Sites, site)
	}
	slices.Sort(l.Sites)
	l.Sites = slices.Compact(l.Sites)
	return l, nil
}

// Plan works out what the loans add to the logins of a space.
func (l *Loans) Plan(s *State) {
	for _, site := range l.Sites {
		login := s.Of(site)
		fresh := login == nil || !login.Lent
		if fresh {
			l.fresh = append(l.fresh, site)
		}
		if fresh || l.timed && login.TimeLeft() < l.Length {
			l.widened = append(l.widened, site)
		}
	}
}

// Collect has decide check each loan that Plan found to be new or longer, and then returns the new logins.
// The user is not asked to approve a call that would fail anyway.
func (l *Loans) Collect(ctx context.Context, p policy.Policy, source Source, decide func(site string, d policy.Decision) error) ([]logins.Login, error) {
	asks := false
	for _, site := range l.widened {
		decision := p.Login(site)
		if asks = asks || !decision.Allowed(); decision.Verdict == policy.Deny {
			return nil, decide(site, decision)
		}
	}
	if asks && source.Stored {
		if _, err := l.read(ctx, source); err != nil {
			return nil, err
		}
	}
	for _, site := range l.widened {
		if err := decide(site, p.Login(site)); err != nil {
			return nil, err
		}
	}
	return l.read(ctx, source)
}

func (l *Loans) read(ctx context.Context, source Source) (copies []logins.Login, err error) {
	for _, site := range l.fresh {
		login, err := source.Login(ctx, site)
		if err != nil {
			return nil, err
		}
		login.Site = site
		copies = append(copies, login)
	}
	return copies, nil
}

// Starting returns the logins whose time starts with these loans.
func (l *Loans) Starting(s *State) (starting []*Login) {
	for _, site := range l.Sites {
		if login := s.Of(site); login != nil && (l.timed || slices.Contains(l.fresh, site)) {
			starting = append(starting, login)
		}
	}
	return starting
}

// Denied returns the sites whose logins the rules allowed once, and deny now.
func (s *State) Denied(p policy.Policy) []string {
	return slices.DeleteFunc(s.Sites(), func(site string) bool { return !s.bySite[site].Approved || p.Login(site).Verdict != policy.Deny })
}

// TakeWarnings returns a notice, once, for each login that is about to expire.
func (s *State) TakeWarnings(now time.Time) (notices []string) {
	for _, login := range s.bySite {
		if login.NeedsWarning(now) {
			notices = append(notices, fmt.Sprintf("the loan of %s ends in %v, and its pages close then; useLogin(%[1]q, { seconds }) extends it",
				login.Site, login.until.Sub(now).Round(time.Second)))
		}
	}
	return notices
}
