package sandbox

import (
	"context"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/storage"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/loginadmin"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/spacelogins"
)

// cookieTimeout is how long the browser may take to return its cookies.
const cookieTimeout = 5 * time.Second

func errNoCookies() error {
	return wire.Errorf(wire.BrowserUnavailable, "the browser is not responding")
}

// syncLogins returns the cookies of a space that has logins. It adds the HttpOnly values to the space's secrets, and
// writes back the cookies that a site has renewed.
func (sp *space) syncLogins(ctx context.Context) ([]logins.Cookie, error) {
	unlock := sp.sandbox.lock()
	b, id, all := sp.browser, sp.context, sp.logins.All()
	unlock()
	return sp.syncContext(ctx, b, id, all)
}

// detachLoginsLocked ends the logins of a space that is ending, and returns a function that does their last write-back.
func (sp *space) detachLoginsLocked() (lastSync func(context.Context)) {
	b, id, all := sp.browser, sp.context, sp.logins.All()
	sp.dropLoginsLocked("ended with the space")
	return func(ctx context.Context) {
		ctx, cancel := sp.sandbox.whileResponsive(context.WithoutCancel(ctx))
		defer cancel()
		_, _ = sp.syncContext(ctx, b, id, all)
	}
}

func (sp *space) syncContext(ctx context.Context, b *browser, id proto.BrowserContextID, all []*spacelogins.Login) ([]logins.Cookie, error) {
	s, l := sp.sandbox, &sp.logins
	if b == nil || len(all) == 0 {
		return nil, nil
	}
	// Only one sync runs at a time, so that an older value is never written over a newer one.
	l.syncing.Lock()
	defer l.syncing.Unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, cookieTimeout, errNoCookies())
	defer cancel()
	answer, err := browserCall(ctx, b, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: id})
	if err != nil {
		return nil, err
	}
	cookies := logins.FromCDP(answer.Cookies)

	unlock := s.lock()
	l.LearnCookies(cookies)
	// While the user has control, they may be signing in as someone else.
	userInControl := sp.takeover != nil
	if unlock(); userInControl {
		return cookies, nil
	}
	changed, notices := spacelogins.WriteBack(loginadmin.Store(s.options.Home), all, cookies, &s.mu)
	defer s.lock()()
	for _, site := range changed {
		sp.recordLoginLocked(site, "written back")
	}
	sp.notifyEachLocked("login", notices)
	return cookies, nil
}

// syncAllLogins is called before the browser is stopped.
func (s *Sandbox) syncAllLogins() {
	unlock := s.lock()
	spaces := slices.Clone(s.spaces)
	unlock()
	ctx, cancel := s.whileResponsive(context.Background())
	defer cancel()
	for _, sp := range spaces {
		_, _ = sp.syncLogins(ctx)
	}
}

// syncLoginsAtEnd writes back the cookies that were renewed after the run's last call.
func (r *Run) syncLoginsAtEnd() {
	if sp := r.leasedSpaceWithLogins(); sp != nil {
		ctx, cancel := r.sandbox.whileResponsive(context.Background())
		defer cancel()
		_, _ = sp.syncLogins(ctx)
	}
}

// leasedSpaceWithLogins returns the space that the run is working in, or nil if there is none or it has no login.
func (r *Run) leasedSpaceWithLogins() *space {
	defer r.lock()()
	if sp := r.leasedSpaceLocked(); sp != nil && sp.logins.Count() > 0 {
		return sp
	}
	return nil
}

// learnSecrets is syncLogins for the redaction of a reply. A browser context that was replaced
// meanwhile is no error, because its cookies were read before it ended.
func (sp *space) learnSecrets(ctx context.Context) error {
	unlock := sp.sandbox.lock()
	before := sp.context
	unlock()
	_, err := sp.syncLogins(ctx)
	if err == nil {
		err = sp.learnBorrowedSecrets(ctx)
	}
	defer sp.sandbox.lock()()
	if sp.context != before && sp.lost == nil {
		return nil
	}
	return err
}

// StopWritingBack must be called before input that may sign out, or sign in as someone else.
func (t Tab) StopWritingBack() {
	defer t.run.lock()()
	t.tab.space.logins.StopWritingBack()
}
