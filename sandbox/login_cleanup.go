package sandbox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/cdprules"
	"run-browser/sandbox/internal/redact"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// This file removes a password from a space's pages at the end of a sign-in. It talks to the browser directly, and
// not through a run, because it must also work after the run was cancelled, left the space or lost it to the user.

const (
	// inspectTimeout is how long a page may take to show that it does not contain the password.
	inspectTimeout = 5 * time.Second
	// replaceTimeout is how long a page that may contain it has to load again, and then to close.
	replaceTimeout = 10 * time.Second
)

// cleanUp removes the password from the form, the pages, the history and the logs, and writes the audit entry.
// The caller has exclusive access to the space. failure is the error that the sign-in ended with, if any.
func (s *SignIn) cleanUp(ctx context.Context, failure error) {
	sp := s.tab.tab.space
	unlock := sp.sandbox.lock()
	if d := s.filled; !d.gone {
		// This runs before any later command to the page, even if it has to wait behind a dialog.
		sendInternal(d.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "dispatch('clearSignIn')", UniqueContextID: d.uniqueID})
	}
	exposed := slices.DeleteFunc(slices.Clone(sp.tabs), func(t *tab) bool { return !s.mayHaveReachedLocked(t) })
	unlock()

	var stuck atomic.Bool
	var tabs sync.WaitGroup
	for _, t := range exposed {
		tabs.Go(func() {
			if !s.cleanTab(ctx, t, failure != nil) {
				stuck.Store(true)
			}
		})
	}
	tabs.Wait()
	if stuck.Load() {
		sp.resetContext(ctx, nil)
	}

	unlock = sp.sandbox.lock()
	if stuck.Load() {
		sp.notifyLocked("login", "a tab that may contain the password did not close, so space %q was reset: its tabs load again, with new ids and refs", sp.name)
	}
	for _, t := range sp.tabs {
		if t == s.tab.tab || !slices.Contains(s.tabsBefore, t) {
			t.forgetHistoryLocked()
		}
	}
	sp.logins.password.endLocked(sp)
	unlock()

	entry := audit.Entry{Kind: audit.KindLogin, Helper: "login", Origin: s.origin, Target: s.entry.Site, Detail: strings.TrimSpace("password used " + s.Outcome)}
	if failure != nil {
		entry.Code = wire.AsError(failure, wire.PageError).Code
	}
	s.tab.run.Audit(entry)
}

// mayHaveReachedLocked reports whether the password may have reached a tab. That is so for a tab that shows the
// password's site in any frame, and for a new tab without a page, which may be waiting for the form's response.
func (s *SignIn) mayHaveReachedLocked(t *tab) bool {
	if t.loan != nil {
		return false
	}
	for _, f := range t.frames {
		if s.Covers(f.url) {
			return true
		}
	}
	return !slices.Contains(s.tabsBefore, t) && weburl.Site(t.main.url) == ""
}

// cleanTab reloads a tab that may contain the password, or closes it if it does not reload.
// It returns false if the tab is still there.
func (s *SignIn) cleanTab(ctx context.Context, t *tab, failed bool) bool {
	if s.isClean(ctx, t, failed) {
		return true
	}
	sp := t.space
	if s.reload(ctx, t) {
		defer sp.sandbox.lock()()
		t.forgetHistoryLocked()
		sp.notifyLocked("login", "the page in tab %s repeated the password or could not be checked for it, so it was loaded again", t.id)
		return true
	}
	unlock := sp.sandbox.lock()
	t.closedByScript = true
	sendInternal(t.main.session, page.StopLoading, proto.Empty{})
	t.main.session.browser.closeTarget(t.id)
	unlock()
	closed, _ := sp.awaitFor(ctx, replaceTimeout, func() bool { return t.closed != nil })
	defer sp.sandbox.lock()()
	if closed {
		sp.notifyLocked("login", "tab %s may have contained the password and could not be loaded again, so it was closed", t.id)
	} else if t.closed == nil {
		// Forgetting the tab keeps the reset from reopening its address.
		t.closeLocked(tabClosed(t))
	}
	return closed
}

// isClean reports whether a tab is known not to contain the password. A page that can't be inspected is not clean:
// one that is frozen, has crashed or shows a dialog. Nor is one that may still receive the form's response.
func (s *SignIn) isClean(ctx context.Context, t *tab, failed bool) bool {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	sp := t.space
	for {
		var pages map[*frame]proto.LoaderID
		var closed, unreadable bool
		err := sp.await(ctx, func() bool {
			pages, closed = s.pagesOfSiteLocked(t), t.closed != nil
			unreadable = t.dialog != nil || failed && sp.logins.password.awaitsResponseLocked(t)
			loading := false
			for f := range pages {
				unreadable = unreadable || f.session.root.crashed
				loading = loading || f.navigation.InProgress() || !f.session.root.navigation.Parsed
			}
			return closed || unreadable || !loading
		})
		if closed || err != nil || unreadable {
			return closed
		}
		found, err := s.inspect(ctx, t, pages)
		unlock := sp.sandbox.lock()
		changed := t.closed != nil || !maps.Equal(pages, s.pagesOfSiteLocked(t))
		unlock()
		if !changed || ctx.Err() != nil {
			return !changed && err == nil && !found
		}
	}
}

// pagesOfSiteLocked identifies the page in each frame of the password's site, and in a main frame without a site.
func (s *SignIn) pagesOfSiteLocked(t *tab) map[*frame]proto.LoaderID {
	pages := map[*frame]proto.LoaderID{}
	for _, f := range t.frames {
		if s.Covers(f.url) || f == t.main && weburl.Site(f.url) == "" {
			pages[f] = f.navigation.Loader
		}
	}
	return pages
}

// inspect searches the processes of the given frames for the password. That covers their addresses, markup, shadow
// roots and field values, and frames without an address of their own. The password is not sent to the browser.
func (s *SignIn) inspect(ctx context.Context, t *tab, pages map[*frame]proto.LoaderID) (found bool, err error) {
	sessions := map[*session]bool{}
	unlock := t.space.sandbox.lock()
	for f := range pages {
		sessions[f.session] = true
		found = found || s.search().InURL(f.url)
	}
	unlock()
	for process := range sessions {
		inProcess, err := s.search().InProcess(func(method string, params, result any) error {
			return process.browser.conn.Send(process.id, method, params).Wait(ctx, result)
		})
		if err != nil {
			return false, err
		}
		found = found || inProcess
	}
	return found, nil
}

func (s *SignIn) search() redact.Search { return redact.Search{For: s.password.Reveal} }

// reload replaces a tab's page by a GET request for its address, and reports whether the old page is gone.
// The new page is not inspected: it was not sent the password, so a match there is a word that the page always has.
func (s *SignIn) reload(ctx context.Context, t *tab) bool {
	ctx, cancel := context.WithTimeout(ctx, replaceTimeout)
	defer cancel()
	sp, n := t.space, &t.main.navigation
	unlock := sp.sandbox.lock()
	address, _, _ := strings.Cut(t.main.url, "#")
	if s.search().InURL(address) {
		address, _, _ = strings.Cut(address, "?")
	}
	u, err := policy.ParseURL(address)
	if err != nil || !weburl.IsWeb(u) || risk.OfURL(u) != risk.None {
		unlock()
		return false
	}
	// The browser dismisses an open dialog when the navigation begins.
	old, sent := n.Loader, sendInternal(t.main.session, page.Navigate, page.NavigateParams{URL: address})
	unlock()

	// A download, a 204 response and a refusal all abort the navigation, and leave the old page in place.
	var result page.NavigateResult
	if sent.Wait(ctx, &result) != nil || result.ErrorText == "net::ERR_ABORTED" {
		return false
	}
	if sp.await(ctx, func() bool { return t.closed != nil || n.Loader != old && n.Pending != result.LoaderID }) != nil {
		return false
	}
	// The old page is gone, so a slow new one is no danger.
	_ = sp.await(ctx, func() bool { return t.closed != nil || t.dialog != nil || n.Loaded })
	return true
}

// forgetHistoryLocked empties a tab's history after a sign-in, because going back or
// forward could submit the form again or show a response that repeats the password.
func (t *tab) forgetHistoryLocked() {
	sendWithRetryLocked(t.main.session, page.ResetNavigationHistory, proto.Empty{}, t.forgetHistoryLocked)
}

// passwordTraces records where a space's pages may have left a password.
type passwordTraces struct {
	// filled is true while a password is in a form, and used is true once one has been.
	filled, used bool
	// requests contains the ids of the requests that were made while filled was true.
	requests map[string]bool
	// documents are those that received a password. Their scripts may remember it for as long as they live.
	documents []*document
}

func (p *passwordTraces) beginLocked(d *document) {
	if p.requests == nil {
		p.requests = map[string]bool{}
	}
	p.filled, p.used = true, true
	p.documents = append(slices.DeleteFunc(p.documents, func(d *document) bool { return d.gone }), d)
}

// awaitsResponseLocked reports whether a request that a tab made during a sign-in is still in flight.
func (p *passwordTraces) awaitsResponseLocked(t *tab) bool {
	for _, l := range t.allLogsLocked() {
		for id := range l.InFlight() {
			if p.requests[id] {
				return true
			}
		}
	}
	return false
}

// endLocked removes everything from the tabs' logs that could contain the password, in any encoding.
func (p *passwordTraces) endLocked(sp *space) {
	p.filled = false
	for _, t := range sp.tabs {
		for _, l := range t.allLogsLocked() {
			l.Console(true)
			l.TakeEvents()
			for _, entry := range l.Requests() {
				if p.requests[entry.ID] {
					entry.URL, _, _ = strings.Cut(strings.ReplaceAll(entry.URL, "#", "?"), "?")
				}
			}
		}
	}
}

// sentDuringSignInLocked reports whether a request was made while a password was in a form.
func (l *spaceLogins) sentDuringSignInLocked(requestID string) bool {
	return l.password.requests[requestID]
}

// passwordStateLocked reports whether a password is in a form now, and whether the space has ever used one.
func (l *spaceLogins) passwordStateLocked() (filled, used bool) {
	return l.password.filled, l.password.used
}

// withoutPasswordLocked removes the body from a request's event once a password has been used, because the body may
// encode the password in a way that redaction would miss.
func (l *spaceLogins) withoutPasswordLocked(event cdp.Event) cdp.Event {
	if !l.password.used || event.Method != "Network.requestWillBeSent" {
		return event
	}
	if event.Params = cdprules.StripPostData(event.Params); event.Params == nil {
		return cdp.Event{}
	}
	return event
}

// knowsPasswordLocked reports whether a tab could reach a page that received a password and is still open.
// Another tab of the space may reach that page's scripts as its opener or through one of its frames.
func (l *spaceLogins) knowsPasswordLocked(t *tab) bool {
	return slices.ContainsFunc(l.password.documents, func(d *document) bool {
		return !d.gone && (d.frame.tab == t || weburl.Site(d.frame.url) == weburl.Site(t.main.url) || weburl.Site(t.main.url) == "")
	})
}

// KnowsPassword reports whether the scripts of the document's page may remember a password that login() filled.
func (d Document) KnowsPassword() bool {
	t := d.Frame.Tab
	defer t.run.lock()()
	return t.tab.space.logins.knowsPasswordLocked(t.tab)
}
