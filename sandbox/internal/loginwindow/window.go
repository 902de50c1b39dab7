// Package loginwindow runs the window of `browserctl login`, in a browser of its own, and stores what the user signs in to.
package loginwindow

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/profile"
	"run-browser/sandbox/internal/targets"
	"run-browser/sandbox/internal/weburl"
)

// Window is a browser window in which the user signs in, on a profile that no script can reach.
type Window struct {
	// URL is the page that the window opens on, and Site is its site.
	URL, Site string
	// Run sets these. OtherHosts are the hosts of other sites that the sign-in passed through, and Notes say what can't be lent.
	OtherHosts, Notes []string

	store   *logins.Store
	options chrome.Options
}

// Run opens the window, and waits until the user closes it or finished is closed. It stores the logins of the sites
// that the window has shown, and returns those sites. If ctx ends first, it stores nothing.
func (w *Window) Run(ctx context.Context, finished <-chan struct{}) ([]string, error) {
	unlock, err := lockProfile(w.options.Profile)
	if err != nil {
		return nil, err
	}
	defer unlock()

	visits := NewVisits(w.URL)
	b, err := launch(ctx, w.options, visits.Follow)
	if err != nil {
		return nil, err
	}
	defer b.shutDown()
	b.Browser().Send(target.CommandSetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: target.Filter{{Type: "page"}}})
	if _, err := cdp.Call(ctx, b.Browser(), target.CreateTarget, target.CreateTargetParams{URL: w.URL, NewWindow: new(true)}); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-finished:
	case <-visits.Closed():
	case <-b.gone:
	}
	session := readSessionStorage(ctx, b)
	found, err := w.collect(ctx, b, visits)
	if err != nil {
		return nil, err
	}
	if len(session) == 0 {
		w.Notes = append(w.Notes, "Session storage ended with the window. If the site asks agents to sign in, repeat this, and press Enter while the window is open.")
	}
	w.OtherHosts, found = visits.OtherHosts(), logins.Join(append(found, logins.Login{Session: session})).BySite()
	var sites []string
	for _, login := range found {
		sites = append(sites, login.Site)
	}
	return sites, w.store.Replace(found...)
}

// collect reads the logins of the sites that the window has shown.
func (w *Window) collect(ctx context.Context, b *browser, visits *Visits) (found []logins.Login, err error) {
	sites, pages := visits.Shown()
	found, w.Notes, err = profile.Read(ctx, profile.Of(b.Attacher), sites, pages)
	if err == nil || ctx.Err() != nil {
		return found, err
	}
	// The user has quit the browser, which saved everything in the profile, so a headless browser can read it.
	b.shutDown()
	headless := w.options
	headless.Headless = true
	if b, err = launch(ctx, headless, func(cdp.Event) {}); err != nil {
		return nil, err
	}
	defer b.shutDown()
	if _, err := cdp.Call(ctx, b.Browser(), target.CreateTarget, target.CreateTargetParams{URL: targets.BlankURL}); err != nil {
		return nil, err
	}
	found, w.Notes, err = profile.Read(ctx, profile.Of(b.Attacher), sites, pages)
	return found, err
}

// readSessionStorage returns the session storage of the window's open tabs. It leaves out any that doesn't answer.
func readSessionStorage(ctx context.Context, b *browser) logins.Storage {
	stored := logins.Storage{}
	tabs, _ := b.UserPages(ctx)
	for _, info := range tabs {
		reading, cancel := context.WithTimeout(ctx, 5*time.Second)
		origin, _ := weburl.OriginAndSite(info.URL)
		if p, err := b.Attach(reading, info.TargetID); err == nil {
			if items, _ := profile.ReadStorage(reading, p, origin, "sessionStorage"); items != nil && len(items) >= len(stored[origin]) {
				stored[origin] = items
			}
		}
		cancel()
	}
	return stored
}
