package sandbox

import (
	"context"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/storage"

	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/spacelogins"
)

// syncLogins returns the cookies of a space that has logins. It learns their
// HttpOnly values, and writes back those that a site has rotated.
func (sp *space) syncLogins(ctx context.Context) []logins.Cookie {
	unlock := sp.sandbox.lock()
	b, id, all := sp.browser, sp.context, sp.logins.All()
	unlock()
	return sp.syncContext(ctx, b, id, all)
}

// detachLoginsLocked ends the logins of a space that ends, and returns their last write-back.
func (sp *space) detachLoginsLocked() (lastSync func(context.Context)) {
	b, id, all := sp.browser, sp.context, sp.logins.All()
	sp.dropLoginsLocked("ended with the space")
	return func(ctx context.Context) { sp.syncContext(ctx, b, id, all) }
}

func (sp *space) syncContext(ctx context.Context, b *browser, id proto.BrowserContextID, all []*spacelogins.Login) []logins.Cookie {
	const maxWait = 5 * time.Second
	s, l := sp.sandbox, &sp.logins
	if b == nil || len(all) == 0 {
		return nil
	}
	// One at a time, or an older value could be written over a newer one.
	l.syncing.Lock()
	defer l.syncing.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxWait)
	defer cancel()
	answer, err := browserCall(ctx, b, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: id})
	if err != nil {
		return nil
	}
	cookies := logins.FromCDP(answer.Cookies)

	unlock := s.lock()
	stored := map[*spacelogins.Login][]logins.Cookie{}
	for _, login := range all {
		// A person who holds the space may be signing in as someone else.
		if login.Stored != nil && login.Pending == nil && sp.takeover == nil {
			stored[login] = login.Stored
		}
	}
	for _, cookie := range cookies {
		if cookie.HTTPOnly {
			l.Secrets().AddCookie(cookie)
		}
	}
	unlock()
	for login, before := range stored {
		sp.writeBack(login, before, cookies)
	}
	return cookies
}

func (sp *space) writeBack(login *spacelogins.Login, before, current []logins.Cookie) {
	next, _, err := loginStore(sp.sandbox.options.Home).Rotate(login.Site, before, current)
	defer sp.sandbox.lock()()
	if err != nil {
		sp.notifyLocked("login", "the renewed cookies of %s can't be stored: %v", login.Site, err)
		return
	}
	if login.Stored != nil {
		login.Stored = next
	}
	if !slices.EqualFunc(before, next, func(a, b logins.Cookie) bool { return a.Value == b.Value }) {
		sp.recordLoginLocked(login.Site, "written back")
	}
}

// syncAllLogins comes before the browser is stopped.
func (s *Sandbox) syncAllLogins() {
	unlock := s.lock()
	spaces := slices.Clone(s.spaces)
	unlock()
	for _, sp := range spaces {
		sp.syncLogins(context.Background())
	}
}

// SyncLogins comes after each helper call, so that Redact knows the values that
// the call brought about, and a rotation is stored before anything can forbid that.
func (r *Run) SyncLogins(ctx context.Context) {
	unlock := r.lock()
	sp := r.leasedSpaceLocked()
	unlock()
	if sp != nil {
		sp.syncLogins(ctx)
	}
}

// StopWritingBack comes before input that may sign in as someone else, or sign out.
func (t Tab) StopWritingBack() {
	defer t.run.lock()()
	t.tab.space.logins.StopWritingBack()
}
