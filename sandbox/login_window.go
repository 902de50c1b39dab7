package sandbox

import (
	"context"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/target"
	"github.com/gofrs/flock"

	"run-browser/internal/config"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// LoginWindow is a person's signing in, in a window on a profile that no script can reach.
type LoginWindow struct {
	// URL is the page that the window opens on, and Site its site.
	URL, Site string

	home    string
	options chrome.Options
}

// NewLoginWindow checks that a window can be opened on the address, and opens nothing yet.
func NewLoginWindow(home string, loaded *config.Config, env wire.Env, address string) (*LoginWindow, error) {
	whole := address
	if !strings.Contains(address, "://") {
		whole = "https://" + address
	}
	_, site := weburl.OriginAndSite(whole)
	if site == "" {
		return nil, wire.Errorf(wire.Usage, "%q is not the address of a web page", plain.Line(address, 100)).WithHint("Give one such as https://example.com/login.")
	}
	if loaded.Browser.Connect != "" {
		return nil, wire.Errorf(wire.Usage, "browser.connect is set, so logins come from that browser's profile").WithHint("Sign in there as you always do.")
	}
	if !hasDisplay(env) {
		return nil, wire.Errorf(wire.BrowserUnavailable, "there is no display for a window to sign in").
			WithHint("Export the site's cookies from a browser elsewhere and run `browserctl logins import FILE`, " +
				"store a password with `browserctl vault add SITE --user NAME`, or connect with `ssh -X`.")
	}
	if proxy := loaded.Proxy.URL; proxy != nil && proxy.Scheme == "socks5" && proxy.User != nil {
		return nil, wire.Errorf(wire.Usage, "network.proxy is a SOCKS proxy with a password, which Chromium can't use for the sign-in window").
			WithHint("Set network.proxy to an HTTP proxy, or run `browserctl logins import FILE` with cookies from another browser.")
	}
	if err := checkPin(loaded.Browser, env); err != nil {
		return nil, err
	}
	executable, err := chrome.Find(loaded.Browser.Executable, env)
	if err != nil {
		return nil, err
	}
	options := chrome.Options{Executable: executable, Profile: filepath.Join(chrome.DataFolder(executable, home, env), "profile"), Env: env, ForSignIn: true, Hosts: map[string]netip.Addr{}}
	options.Upstream, options.Bypass = loaded.Proxy.URL, policy.Values(loaded.Proxy.Bypass)
	for name, addr := range loaded.Rules.Hosts {
		options.Hosts[name] = addr.Value
	}
	u, _ := policy.ParseURL(whole)
	return &LoginWindow{URL: u.String(), Site: site, home: home, options: options}, nil
}

// Run opens the window, and waits until the person closes it or finished is
// closed. It stores the logins of the sites that the window has shown, and
// returns those sites. If ctx ends first it stores nothing.
func (in *LoginWindow) Run(ctx context.Context, finished <-chan struct{}) ([]string, error) {
	profile := in.options.Profile
	if err := makeProfile(profile); err != nil {
		return nil, wire.Errorf(wire.BrowserUnavailable, "the profile can't be made: %v", err)
	}
	only := flock.New(filepath.Join(profile, "signin.lock"))
	if got, _ := only.TryLock(); !got {
		return nil, wire.Errorf(wire.BrowserUnavailable, "another `browserctl login` has the profile open").WithHint("Finish that one first.")
	}
	defer only.Close()

	w := &shownPages{open: map[target.ID]bool{}, closed: make(chan struct{}), pages: []string{in.URL}}
	b, err := openProfile(ctx, in.options, w.follow)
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
	case <-w.closed:
	case <-b.gone:
	}
	unlock := b.sandbox.lock()
	pages := slices.Clone(w.pages)
	unlock()
	found, err := in.collect(ctx, b, pages)
	if err != nil {
		return nil, err
	}
	var sites []string
	for _, login := range found {
		sites = append(sites, login.Site)
	}
	return sites, loginStore(in.home).Replace(found...)
}

// makeProfile gives a profile preferences from the start. One that has none counts
// as new, and a new one drops its session cookies with its last window.
func makeProfile(folder string) error {
	preferences := filepath.Join(folder, "Default", "Preferences")
	if _, err := os.Stat(preferences); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(preferences), 0o700); err != nil {
		return err
	}
	return os.WriteFile(preferences, []byte(`{"session": {"restore_on_startup": 1}}`), 0o600)
}

func (in *LoginWindow) collect(ctx context.Context, b *browser, pages []string) ([]logins.Login, error) {
	var sites []string
	for _, address := range pages {
		if _, site := weburl.OriginAndSite(address); !slices.Contains(sites, site) {
			sites = append(sites, site)
		}
	}
	found, err := b.readProfile(ctx, sites, pages)
	if err == nil || ctx.Err() != nil {
		return found, err
	}
	// The person has quit the browser, which has saved it all in the profile.
	b.shutDown()
	unseen := in.options
	unseen.Headless = true
	if b, err = openProfile(ctx, unseen, func(cdp.Event) {}); err != nil {
		return nil, err
	}
	defer b.shutDown()
	if _, err := browserCall(ctx, b, target.CreateTarget, target.CreateTargetParams{URL: blankURL}); err != nil {
		return nil, err
	}
	return b.readProfile(ctx, sites, pages)
}

// openProfile launches a browser that belongs to no daemon, and treats it as one that we are attached to.
func openProfile(ctx context.Context, options chrome.Options, handle func(cdp.Event)) (*browser, error) {
	// The flag that keeps session cookies would also bring back the last tabs.
	_ = os.RemoveAll(filepath.Join(options.Profile, "Default", "Sessions"))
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

// shownPages follows the person's tabs without attaching to any.
type shownPages struct {
	open map[target.ID]bool
	// closed is closed with the last tab.
	closed chan struct{}
	// pages holds the origins that the tabs have shown.
	pages []string
}

func (w *shownPages) follow(event cdp.Event) {
	var params struct {
		Info *target.Info `json:"targetInfo"`
		ID   target.ID    `json:"targetId"`
	}
	if w.open == nil || cdp.Unmarshal(event.Params, &params) != nil {
		return
	}
	switch event.Method {
	case "Target.targetCreated", "Target.targetInfoChanged":
		if params.Info.Type != "page" || params.Info.Subtype != "" {
			return
		}
		w.open[params.Info.TargetID] = true
		if origin, _ := weburl.OriginAndSite(params.Info.URL); origin != "" && !slices.Contains(w.pages, origin) {
			w.pages = append(w.pages, origin)
		}
	case "Target.targetDestroyed":
		if w.open[params.ID] && len(w.open) == 1 {
			w.open = nil
			close(w.closed)
		}
		delete(w.open, params.ID)
	}
}
