package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/loginadmin"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/spacelogins"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// loginSource returns the source that the run's config names.
func (r *Run) loginSource() spacelogins.Source {
	if r.config.Browser.Connect != "" {
		return spacelogins.Source{Login: r.attachedLogin}
	}
	store := loginadmin.Store(r.sandbox.options.Home)
	return spacelogins.Source{Stored: true, Login: func(_ context.Context, site string) (logins.Login, error) { return store.Lendable(site) }}
}

// SiteOf returns the site of a host or a URL that a user or a script wrote.
func SiteOf(given string) (string, error) { return weburl.ParseSite(given) }

// UseLogins lends the logins of the given sites to the run's space: all of them, or none. A zero duration means the
// longest allowed. For a site that the space has already borrowed, only the duration changes.
func (r *Run) UseLogins(ctx context.Context, given []string, duration time.Duration) ([]wire.HeldLogin, error) {
	longest := r.config.LongestLoan
	wanted, err := spacelogins.ParseLoans(given, duration, longest)
	if err != nil {
		return nil, err
	}
	if duration > longest {
		r.Notify("login", "a loan lasts %v at most [logins.minutes in %s]", longest, policy.ConfigFile)
	}
	// The tabs of a lost space are restored only after the loan, or they would load signed out.
	sp, err := r.acquireWithoutRestoring(ctx)
	if err != nil {
		return nil, err
	}
	var loans []wire.HeldLogin
	err = sp.exclusive.Do(ctx, func(ctx context.Context) error {
		if err := r.lend(ctx, sp, wanted); err != nil {
			return err
		}
		defer r.lock()()
		loans = slices.DeleteFunc(sp.logins.Info(), func(info wire.HeldLogin) bool { return !slices.Contains(wanted.Sites, info.Site) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	return loans, r.restore(ctx, sp)
}

func (r *Run) lend(ctx context.Context, sp *space, loans *spacelogins.Loans) error {
	unlock := r.lock()
	loans.Plan(&sp.logins.State)
	unlock()
	source := r.loginSource()
	copies, err := loans.Collect(ctx, r.Policy(), source, func(site string, decision policy.Decision) error {
		return r.decideLoan(ctx, decision, Subject{}, site, loans.Length)
	})
	if err != nil {
		return err
	}
	if len(copies) > 0 {
		r.resetIfScripted(ctx, sp)
	}

	unlock = r.lock()
	if sp.leaseholder != r {
		unlock()
		return errLeft(sp)
	}
	var fresh []string
	for _, login := range copies {
		sp.addLoanLocked(login, source.Stored)
		fresh = append(fresh, login.Site)
	}
	for _, login := range loans.Starting(&sp.logins.State) {
		sp.setLoginExpiryLocked(login, loans.Length)
	}
	unlock()
	if err := r.restoreLogins(ctx, sp); err != nil {
		_ = sp.endLogins(context.WithoutCancel(ctx), "failed", fresh...)
		return err
	}
	sp.applyPolicy(ctx)
	return nil
}

func errLeft(sp *space) error {
	return wire.Errorf(wire.BadArgument, "the script left space %q while this call was pending", sp.name).
		WithHint("Await each call before you switch spaces.")
}

// addLoanLocked binds the space to a login. It is called before the login's first cookie enters the browser context.
func (sp *space) addLoanLocked(login logins.Login, fromStore bool) {
	sp.bindLoginLocked(login.Site)
	sp.logins.Lend(login, fromStore)
	for _, t := range sp.tabs {
		for _, s := range t.sessions {
			s.lendSessionStorageLocked(sp.logins.Of(login.Site))
		}
	}
	sp.recordLoginLocked(login.Site, "lent")
	if slices.ContainsFunc(sp.tabs, func(t *tab) bool { return weburl.Site(t.main.url) == login.Site }) {
		sp.notifyLocked("login", "the open pages of %s were loaded without the login; reload() them", login.Site)
	}
}

// setLoginExpiryLocked ends the login after the given time, whether or not a run is using the space.
func (sp *space) setLoginExpiryLocked(login *spacelogins.Login, length time.Duration) {
	login.ExpireAfter(length, func() { _ = sp.endExpiredLogins(context.Background(), login) })
}

// endExpiredLogins ends the logins that have expired. fired is the login whose timer called it, or nil.
func (sp *space) endExpiredLogins(ctx context.Context, fired *spacelogins.Login) error {
	return sp.exclusive.Do(ctx, func(ctx context.Context) error {
		unlock := sp.sandbox.lock()
		expired := sp.logins.ExpiredAfter(fired)
		for _, site := range expired {
			sp.notifyLocked("login", "the loan of %s has ended, and its pages are closed; useLogin(%q) borrows it again", site, site)
		}
		unlock()
		return sp.endLogins(ctx, "expired", expired...)
	})
}

// ReturnLogin ends the space's login for a site, and reports whether it had one.
func (r *Run) ReturnLogin(ctx context.Context, given string) (had bool, err error) {
	site, err := SiteOf(given)
	if err != nil {
		return false, err
	}
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return false, err
	}
	unlock := r.lock()
	had = sp.logins.Of(site) != nil
	unlock()
	return had, sp.endLogins(ctx, "returned", site)
}

// endLogins resets the space without the given logins. Only disposing of the browser context is certain to remove every
// cookie, cache, worker and page of a site.
func (sp *space) endLogins(ctx context.Context, why string, sites ...string) error {
	return sp.exclusive.Do(ctx, func(ctx context.Context) error {
		unlock := sp.sandbox.lock()
		sites = slices.DeleteFunc(slices.Clone(sites), func(site string) bool { return sp.logins.Of(site) == nil })
		unlock()
		if len(sites) == 0 {
			return nil
		}
		sp.resetContext(ctx, sites)
		defer sp.sandbox.lock()()
		for _, site := range sites {
			sp.unbindLoginLocked(site)
			sp.recordLoginLocked(site, why)
		}
		if len(sp.logins.reopen) > 0 {
			sp.notifyLocked("login", "space %q was reset to remove %s; its other tabs load again, with new ids and refs", sp.name, strings.Join(sites, ", "))
		}
		return nil
	})
}

// refreshLogins is called before each use of a space. It ends the logins that have expired or that the config now
// denies, and restores the remaining logins and tabs after a reset.
func (r *Run) refreshLogins(ctx context.Context, sp *space) error {
	if sp.exclusive.BelongsTo(ctx) {
		return nil
	}
	var denied []string
	due, l := false, &sp.logins
	err := sp.await(ctx, func() bool {
		denied, due = l.Denied(sp.policy), len(l.reopen)+len(l.Expired())+len(l.Pending()) > 0
		sp.notifyEachLocked("login", l.TakeWarnings(time.Now()))
		return !sp.exclusive.TakenLocked()
	})
	if err != nil || !due && len(denied) == 0 {
		return err
	}
	for _, site := range denied {
		r.Notify("login", "the loan of %s has ended, because [logins] in %s now denies it", site, policy.ConfigFile)
	}
	return sp.exclusive.Do(ctx, func(ctx context.Context) error {
		if err := cmp.Or(sp.endExpiredLogins(ctx, nil), sp.endLogins(ctx, "denied", denied...)); err != nil {
			return err
		}
		return r.restoreLogins(ctx, sp)
	})
}
