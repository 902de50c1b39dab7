package sandbox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// resetTimeout limits each step of moving a space to a new browser context.
const resetTimeout = 20 * time.Second

// tabToReopen is a tab of a browser context that has been replaced.
type tabToReopen struct {
	url       string
	emulation Emulation
	current   bool
}

// resetIfScripted resets the space if a script's code may be running in it.
func (r *Run) resetIfScripted(ctx context.Context, sp *space) {
	unlock := r.lock()
	scripted := sp.logins.Scripted()
	unlock()
	if scripted {
		sp.resetContext(ctx, nil)
		r.Notify("login", "a script's code had run in space %q, so the space was reset: its tabs load again, with new ids and refs", sp.name)
	}
}

// resetContext disposes of the space's browser context. restoreLogins later gives the next context the same logins and
// tab addresses, except those of the ending sites. The caller must have exclusive access.
func (sp *space) resetContext(ctx context.Context, ending []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resetTimeout)
	defer cancel()
	cookies, unread := sp.syncLogins(ctx)
	l := &sp.logins
	unlock := sp.sandbox.lock()
	for _, t := range sp.tabs {
		if weburl.Site(t.main.url) != "" && t.loan == nil {
			l.reopen = append(l.reopen, tabToReopen{t.main.url, t.emulation, t == sp.current})
		}
	}
	l.reopen = slices.DeleteFunc(l.reopen, func(t tabToReopen) bool { return slices.Contains(ending, weburl.Site(t.url)) })
	carried := l.CarryOver(cookies, ending)
	unlock()
	failures := map[string]error{}
	for _, login := range carried {
		if err := sp.readStorage(ctx, login); err != nil {
			failures[login.Site] = err
		}
	}

	unlock = sp.sandbox.lock()
	for bound, login := range carried {
		bound.Pending = login
		if unread != nil {
			sp.notifyLocked("login", "the cookies of %s were lost, because the browser did not return them; sign in again", login.Site)
		}
	}
	for site, err := range failures {
		sp.notifyLocked("login", "the local storage of %s was lost: %v", site, err)
	}
	b, id, tabs := sp.browser, sp.context, slices.Clone(sp.tabs)
	sp.dropContextLocked(wire.Errorf(wire.NotFound, "the tab is gone, because the logins of space %q changed", sp.name).WithHint("See listTabs()."))
	l.ForgetContext()
	sp.dropMocksLocked()
	clear(sp.network.fileOrigins)
	unlock()
	if b == nil || b.dispose(id).Wait(ctx, nil) == nil {
		return
	}
	// The context is cut off from the proxy and from scripts, but its pages would go on running.
	defer sp.sandbox.lock()()
	for _, t := range tabs {
		if t.loan == nil {
			b.closeTarget(t.id)
		}
	}
	sp.notifyLocked("login", "the browser did not confirm that it discarded the old cookies of space %q; no script can reach them, and `run stop` removes them", sp.name)
}

// restoreLogins puts the pending logins into the space's browser context, and reopens the tabs of the previous one.
func (r *Run) restoreLogins(ctx context.Context, sp *space) error {
	unlock := r.lock()
	pending := sp.logins.Pending()
	unlock()
	for bound, login := range pending {
		if err := r.installLogin(ctx, sp, login); err != nil {
			return err
		}
		unlock := r.lock()
		bound.Pending = nil
		unlock()
	}
	r.reopenTabs(ctx, sp)
	return context.Cause(ctx)
}

func (r *Run) installLogin(ctx context.Context, sp *space, login *logins.Login) error {
	b, id, err := r.browserContext(ctx, sp)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, resetTimeout, wire.Errorf(wire.Timeout, "the browser did not accept the login of %s in time", login.Site))
	defer cancel()
	if len(login.Cookies) > 0 {
		_, err := browserCall(ctx, b, storage.SetCookies, storage.SetCookiesParams{Cookies: logins.ToCDP(login.Cookies), BrowserContextID: id})
		if err != nil {
			return err
		}
	}
	return sp.writeStorage(ctx, login)
}

// reopenTabs loads the previous context's tabs by GET, except those that would need approval.
func (r *Run) reopenTabs(ctx context.Context, sp *space) {
	unlock := r.lock()
	tabs := sp.logins.reopen
	sp.logins.reopen = nil
	unlock()
	var current Tab
	for _, previous := range tabs {
		t, err := r.reopenTab(ctx, sp, previous)
		if err != nil {
			r.Notify("login", "the tab at %s was not opened again: %s", previous.url, wire.AsError(err, wire.PageError).Message)
		} else if previous.current {
			current = t
		}
	}
	if current.tab != nil {
		current.Activate()
	}
}

func (r *Run) reopenTab(ctx context.Context, sp *space, previous tabToReopen) (Tab, error) {
	u, err := policy.ParseURL(previous.url)
	if err != nil {
		return Tab{}, err
	}
	unlock := r.lock()
	decision := sp.decideHostLocked(egress.Destination{Host: u.Hostname(), Port: policy.Port(u)}, policy.Navigation)
	unlock()
	if decision.Verdict == policy.Ask {
		return Tab{}, wire.Errorf(wire.Denied, "that needs approval")
	}
	if kind := risk.OfURL(u); kind != risk.None {
		return Tab{}, wire.Errorf(wire.Denied, "loading it might %s", kind)
	}
	t, err := r.NewTab(ctx)
	if err != nil {
		return t, err
	}
	loading, cancel := context.WithTimeout(ctx, resetTimeout)
	defer cancel()
	if e := previous.emulation; !e.IsZero() {
		err = t.Emulate(loading, false, func(fresh *Emulation) { *fresh = e })
	}
	if err == nil {
		_, err = t.Navigate(loading, loading, previous.url)
	}
	if err == nil {
		_, err = t.AwaitParsed(ctx, resetTimeout)
	}
	if err != nil {
		_ = t.Close(context.WithoutCancel(ctx))
	}
	return t, err
}

func (sp *space) openStubTab(ctx context.Context) (s *session, closeTab func(), err error) {
	unlock := sp.sandbox.lock()
	b, id := sp.browser, sp.context
	sp.opening++
	unlock()
	defer func() {
		defer sp.sandbox.lock()()
		sp.opening--
	}()
	if b == nil {
		return nil, nil, cdp.BrowserLost()
	}
	created, err := browserCall(context.WithoutCancel(ctx), b, target.CreateTarget, target.CreateTargetParams{
		URL: blankURL, BrowserContextID: id, NewWindow: new(true), Background: new(true),
	})
	if err != nil {
		return nil, nil, err
	}
	closeTab = func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), resetTimeout)
		defer cancel()
		b.closeTarget(created.TargetID)
		_ = sp.await(closing, func() bool { return sp.tabLocked(created.TargetID) == nil })
	}
	err = sp.await(ctx, func() bool {
		if t := sp.tabLocked(created.TargetID); t != nil {
			t.stub, s = true, t.main.session
		}
		return s != nil || sp.browser != b
	})
	if s == nil {
		closeTab()
		return nil, nil, cmp.Or(err, cdp.BrowserLost())
	}
	// A renderer crashes if it navigates while it is being set up.
	if err := s.awaitSetUp(ctx); err != nil {
		closeTab()
		return nil, nil, cdp.Translate(err)
	}
	return s, closeTab, nil
}
