package sandbox

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/storage"

	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// syncLogins returns the cookies of a space that has logins. It learns their
// HttpOnly values, and writes back those that a site has rotated.
func (sp *space) syncLogins(ctx context.Context) []logins.Cookie {
	unlock := sp.sandbox.lock()
	b, id, held := sp.browser, sp.context, slices.Collect(maps.Values(sp.logins.bySite))
	unlock()
	return sp.syncContext(ctx, b, id, held)
}

// detachLoginsLocked ends the logins of a space that ends, and returns their last write-back.
func (sp *space) detachLoginsLocked() (lastSync func(context.Context)) {
	b, id, held := sp.browser, sp.context, slices.Collect(maps.Values(sp.logins.bySite))
	sp.dropLoginsLocked("ended with the space")
	return func(ctx context.Context) { sp.syncContext(ctx, b, id, held) }
}

func (sp *space) syncContext(ctx context.Context, b *browser, id proto.BrowserContextID, holding []*siteLogin) []logins.Cookie {
	const maxWait = 5 * time.Second
	s, l := sp.sandbox, &sp.logins
	if b == nil || len(holding) == 0 {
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
	stored := map[*siteLogin][]logins.Cookie{}
	for _, held := range holding {
		// A person who holds the space may be signing in as someone else.
		if held.stored != nil && held.pending == nil && sp.takeover == nil {
			stored[held] = held.stored
		}
	}
	for _, cookie := range cookies {
		if cookie.HTTPOnly {
			l.secrets.AddCookie(cookie)
		}
	}
	unlock()
	for held, before := range stored {
		sp.writeBack(held, before, cookies)
	}
	return cookies
}

func (sp *space) writeBack(held *siteLogin, before, current []logins.Cookie) {
	next, _, err := loginStore(sp.sandbox.options.Home).Rotate(held.site, before, current)
	defer sp.sandbox.lock()()
	if err != nil {
		sp.notifyLocked("login", "the renewed cookies of %s can't be stored: %v", held.site, err)
		return
	}
	if held.stored != nil {
		held.stored = next
	}
	if !slices.EqualFunc(before, next, func(a, b logins.Cookie) bool { return a.Value == b.Value }) {
		sp.recordLoginLocked(held.site, "written back")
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

// stopWritingBackLocked is for when a new cookie may belong to another session than the user's.
func (l *spaceLogins) stopWritingBackLocked() {
	for _, held := range l.bySite {
		held.stored = nil
	}
}

// StopWritingBack comes before input that may sign in as someone else, or sign out.
func (t Tab) StopWritingBack() {
	defer t.run.lock()()
	t.tab.space.logins.stopWritingBackLocked()
}

// noteRequestLocked follows what the pages of a space with logins ask for.
func (l *spaceLogins) noteRequestLocked(event networkEvent) {
	if len(l.bySite) == 0 {
		return
	}
	if l.password.filled {
		l.password.requests[event.RequestID] = true
	}
	u, err := policy.ParseURL(event.Request.URL)
	if err != nil {
		return
	}
	held := l.bySite[policy.Site(u.Hostname())]
	if held == nil {
		return
	}
	const maxOrigins = 20
	page := event.Type == "Document"
	if page && len(held.origins) < maxOrigins {
		held.origins[u.Scheme+"://"+u.Host] = true
	}
	sends := event.Request.Method != http.MethodGet
	if (page || sends || event.Type == "XHR" || event.Type == "Fetch") && risk.ChangesSession(u, sends, event.Request.PostData) {
		held.stored = nil
	}
}
