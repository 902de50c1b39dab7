package sandbox

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/spacelogins"
	"run-browser/sandbox/internal/vault"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// loginSource supplies the logins that spaces borrow.
type loginSource interface {
	// login returns a site's cookies and storage, or a not_found error that says how to sign in.
	login(ctx context.Context, site string) (logins.Login, error)
}

// storedLogins is our own login store. It is the only source that renewed cookies are written back to.
type storedLogins struct{ store *logins.Store }

func (s storedLogins) login(_ context.Context, site string) (logins.Login, error) {
	login, found, err := s.store.Get(site)
	if err != nil || !login.IsEmpty() {
		return login, err
	}
	missing := wire.Errorf(wire.NotFound, "no login is stored for %s", site)
	if found {
		missing = wire.Errorf(wire.NotFound, "the stored login for %s has expired", site)
	}
	return login, missing.WithHint("Ask the user to sign in with `browserctl login URL`. If the vault has a password, open the sign-in page and call login().")
}

// loginSource returns the source that the run's config names.
func (r *Run) loginSource() loginSource {
	if r.config.Browser.Connect != "" {
		return attachedLogins{r}
	}
	return storedLogins{loginStore(r.sandbox.options.Home)}
}

func loginStore(home string) *logins.Store {
	return logins.Open(filepath.Join(home, "logins")).WithKeychain(vault.Keys("run-browser logins"))
}

// SiteOf returns the site of a host or a URL that a user or a script wrote.
func SiteOf(given string) (string, error) { return weburl.ParseSite(given) }

// UseLogins lends the logins of the given sites to the run's space: all of them, or none. A zero duration means the
// longest allowed. For a site that the space has already borrowed, only the duration changes.
func (r *Run) UseLogins(ctx context.Context, given []string, duration time.Duration) ([]wire.HeldLogin, error) {
	var sites []string
	for _, name := range given {
		site, err := SiteOf(name)
		if err != nil {
			return nil, err
		}
		sites = append(sites, site)
	}
	slices.Sort(sites)
	sites = slices.Compact(sites)
	// The tabs of a lost space are restored only after the loan, or they would load signed out.
	sp, err := r.acquireWithoutRestoring(ctx)
	if err != nil {
		return nil, err
	}
	var loans []wire.HeldLogin
	err = sp.exclusive.Do(ctx, func(ctx context.Context) error {
		if err := r.lend(ctx, sp, sites, duration); err != nil {
			return err
		}
		defer r.lock()()
		loans = slices.DeleteFunc(sp.logins.Info(), func(info wire.HeldLogin) bool { return !slices.Contains(sites, info.Site) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	return loans, r.restore(ctx, sp)
}

func (r *Run) lend(ctx context.Context, sp *space, sites []string, duration time.Duration) error {
	longest := r.config.LongestLoan
	if duration > longest {
		r.Notify("login", "a loan lasts %v at most [logins.minutes in %s]", longest, policy.ConfigFile)
	}
	length := min(cmp.Or(duration, longest), longest)
	var fresh, widened []string
	unlock := r.lock()
	for _, site := range sites {
		login := sp.logins.Of(site)
		if login == nil || !login.Lent {
			fresh = append(fresh, site)
		}
		if login == nil || !login.Lent || duration > 0 && login.TimeLeft() < length {
			widened = append(widened, site)
		}
	}
	unlock()
	var decisions []policy.Decision
	for _, site := range widened {
		decisions = append(decisions, r.Policy().Login(site))
	}
	// Denials are decided first, so that the user is not asked to approve a call that would fail anyway.
	if strictest := policy.Strictest(decisions...); strictest.Verdict == policy.Deny {
		return r.Decide(ctx, strictest)
	}
	source := r.loginSource()
	// The user's own browser is read only after approval.
	if _, stored := source.(storedLogins); stored && !policy.Strictest(decisions...).Allowed() {
		for _, site := range fresh {
			if _, err := source.login(ctx, site); err != nil {
				return err
			}
		}
	}
	for i, site := range widened {
		if err := r.decideLoan(ctx, decisions[i], Subject{}, site, length); err != nil {
			return err
		}
	}
	copies := make([]logins.Login, len(fresh))
	for i, site := range fresh {
		var err error
		if copies[i], err = source.login(ctx, site); err != nil {
			return err
		}
		copies[i].Site = site
	}
	if len(fresh) > 0 {
		r.resetIfScripted(ctx, sp)
	}

	unlock = r.lock()
	if sp.lessee != r {
		unlock()
		return errLeft(sp)
	}
	for _, login := range copies {
		sp.addLoanLocked(login, source)
	}
	for _, site := range sites {
		if login := sp.logins.Of(site); login != nil && (duration > 0 || slices.Contains(fresh, site)) {
			sp.setLoginExpiryLocked(login, length)
		}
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
func (sp *space) addLoanLocked(login logins.Login, source loginSource) {
	sp.bindLoginLocked(login.Site)
	_, fromStore := source.(storedLogins)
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

// endExpiredLogins ends the logins that have expired. fired is the login whose timer called it, or nil. If that timer
// fired early, it is started again.
func (sp *space) endExpiredLogins(ctx context.Context, fired *spacelogins.Login) error {
	return sp.exclusive.Do(ctx, func(ctx context.Context) error {
		unlock := sp.sandbox.lock()
		expired := sp.logins.Expired()
		if fired != nil && sp.logins.Of(fired.Site) == fired && !slices.Contains(expired, fired.Site) {
			fired.RestartTimer()
		}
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
		denied, due = nil, len(l.reopen) > 0 || len(l.Expired()) > 0
		for _, login := range l.All() {
			due = due || login.Pending != nil
			if login.NeedsWarning(time.Now()) {
				sp.notifyLocked("login", "the loan of %s ends in %v, and its pages close then; useLogin(%[1]q, { seconds }) extends it", login.Site, login.TimeLeft().Round(time.Second))
			}
			if login.Approved && sp.policy.Login(login.Site).Verdict == policy.Deny {
				denied = append(denied, login.Site)
			}
		}
		return !sp.exclusive.TakenLocked()
	})
	if err != nil || !due && denied == nil {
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
