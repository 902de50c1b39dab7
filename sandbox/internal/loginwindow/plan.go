package loginwindow

import (
	"net/netip"
	"path/filepath"
	"strings"

	"run-browser/internal/config"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/loginadmin"
	"run-browser/sandbox/internal/pin"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// New checks that a window can be opened on the address, with the pinned browser. It does not open it yet.
func New(home string, loaded *config.Config, env wire.Env, address string) (*Window, error) {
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
	if !chrome.HasDisplay(env) {
		return nil, wire.Errorf(wire.BrowserUnavailable, "there is no display for a window to sign in").
			WithHint("Export the site's cookies from a browser elsewhere and run `browserctl logins import FILE`, " +
				"store a password with `browserctl vault add SITE --user NAME`, or connect with `ssh -X`.")
	}
	if proxy := loaded.Proxy.URL; proxy != nil && proxy.Scheme == "socks5" && proxy.User != nil {
		return nil, wire.Errorf(wire.Usage, "network.proxy is a SOCKS proxy with a password, which Chromium can't use for the sign-in window").
			WithHint("Set network.proxy to an HTTP proxy, or run `browserctl logins import FILE` with cookies from another browser.")
	}
	if err := pin.CheckBeforeLaunch(loaded.Browser, env); err != nil {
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
	return &Window{URL: u.String(), Site: site, options: options, store: loginadmin.Store(home)}, nil
}
