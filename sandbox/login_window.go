package sandbox

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/target"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/profile"
	"run-browser/sandbox/internal/weburl"
)

// LoginWindow is a browser window in which the user signs in, on a profile that no script can reach.
type LoginWindow struct {
	// URL is the page that the window opens on, and Site is its site.
	URL, Site string
	// Run sets these. OtherHosts are the hosts of other sites that the sign-in passed through, and Notes say what can't be lent.
	OtherHosts, Notes []string

	home    string
	options chrome.Options
}

// NewLoginWindow checks that a window can be opened on the address. It does not open it yet.
func NewLoginWindow(home string, loaded *config.Config, env wire.Env, address string) (*LoginWindow, error) {
	plan, err := profile.PlanWindow(home, loaded, env, address)
	if err != nil {
		return nil, err
	}
	return &LoginWindow{URL: plan.URL, Site: plan.Site, home: home, options: plan.Options}, nil
}

// Run opens the window, and waits until the user closes it or finished is closed. It stores the logins of the sites
// that the window has shown, and returns those sites. If ctx ends first, it stores nothing.
func (in *LoginWindow) Run(ctx context.Context, finished <-chan struct{}) ([]string, error) {
	unlock, err := profile.Lock(in.options.Profile)
	if err != nil {
		return nil, err
	}
	defer unlock()

	visits := profile.NewVisits(in.URL)
	b, err := openProfile(ctx, in.options, visits.Follow)
	if err != nil {
		return nil, err
	}
	defer b.shutDown()
	b.conn.Send("", target.CommandSetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: target.Filter{{Type: "page"}}})
	if _, err := browserCall(ctx, b, target.CreateTarget, target.CreateTargetParams{URL: in.URL, NewWindow: new(true)}); err != nil {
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
	found, err := in.collect(ctx, b, visits)
	if err != nil {
		return nil, err
	}
	if len(session) == 0 {
		in.Notes = append(in.Notes, "Session storage ended with the window. If the site asks agents to sign in, repeat this, and press Enter while the window is open.")
	}
	in.OtherHosts, found = visits.OtherHosts(), logins.Join(append(found, logins.Login{Session: session})).BySite()
	var sites []string
	for _, login := range found {
		sites = append(sites, login.Site)
	}
	return sites, loginStore(in.home).Replace(found...)
}

// collect reads the logins of the sites that the window has shown.
func (in *LoginWindow) collect(ctx context.Context, b *browser, visits *profile.Visits) (found []logins.Login, err error) {
	sites, pages := visits.Shown()
	found, in.Notes, err = profile.Read(ctx, userProfile{b}, sites, pages)
	if err == nil || ctx.Err() != nil {
		return found, err
	}
	// The user has quit the browser, which saved everything in the profile, so a headless browser can read it.
	b.shutDown()
	headless := in.options
	headless.Headless = true
	if b, err = openProfile(ctx, headless, func(cdp.Event) {}); err != nil {
		return nil, err
	}
	defer b.shutDown()
	if _, err := browserCall(ctx, b, target.CreateTarget, target.CreateTargetParams{URL: blankURL}); err != nil {
		return nil, err
	}
	found, in.Notes, err = profile.Read(ctx, userProfile{b}, sites, pages)
	return found, err
}

// readSessionStorage returns the session storage of the window's open tabs. It leaves out any that doesn't answer.
func readSessionStorage(ctx context.Context, b *browser) logins.Storage {
	stored := logins.Storage{}
	tabs, _ := b.foreignTabs(ctx)
	for _, info := range tabs {
		reading, cancel := context.WithTimeout(ctx, 5*time.Second)
		origin, _ := weburl.OriginAndSite(info.URL)
		if p, err := b.attachToPage(reading, info.TargetID); err == nil {
			if items, _ := profile.ReadStorage(reading, p, origin, "sessionStorage"); items != nil && len(items) >= len(stored[origin]) {
				stored[origin] = items
			}
		}
		cancel()
	}
	return stored
}

// openProfile launches a browser that belongs to no daemon, and treats it like one that we have attached to.
func openProfile(ctx context.Context, options chrome.Options, handle func(cdp.Event)) (*browser, error) {
	profile.ForgetTabs(options.Profile)
	process, err := chrome.Launch(options)
	if err != nil {
		return nil, err
	}
	b := new(Sandbox).newBrowser(browserSettings{})
	b.process = process
	b.attachment = &attachment{attaching: map[target.ID]*pendingAttach{}, hiddenPages: map[string]func(cdp.Event){"": handle}}
	b.listen(process.Transport, process.Stop)
	return b, b.handshakeLaunched(ctx)
}
