package sandbox

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/weburl"
)

// readProfile returns the logins that a person's profile holds for the sites,
// and changes nothing in it. Local storage can't be listed, so it is looked for
// at the pages given, at open tabs, and at the hosts that have cookies.
func (b *browser) readProfile(ctx context.Context, sites, pages []string) ([]logins.Login, error) {
	const maxOrigins = 40
	ctx, cancel := context.WithTimeout(ctx, 45*time.Second)
	defer cancel()
	jar, err := browserCall(ctx, b, storage.GetCookies, storage.GetCookiesParams{})
	if err != nil {
		return nil, err
	}
	cookies := slices.DeleteFunc(logins.FromCDP(jar.Cookies), func(c logins.Cookie) bool { return !slices.Contains(sites, c.Site()) })
	tabs, err := b.foreignTabs(ctx)
	if err != nil {
		return nil, err
	}
	pages = slices.Clip(pages)
	for _, t := range tabs {
		pages = append(pages, t.URL)
	}
	for _, site := range sites {
		pages = append(pages, "https://"+site, "https://www."+site)
	}
	for _, c := range cookies {
		pages = append(pages, cookieOrigin(c))
	}
	var origins []string
	for _, address := range pages {
		if origin, site := weburl.OriginAndSite(address); slices.Contains(sites, site) && !slices.Contains(origins, origin) {
			origins = append(origins, origin)
		}
	}
	stored, err := b.readLocalStorage(ctx, origins[:min(len(origins), maxOrigins)])
	return logins.Group(cookies, stored), err
}

// foreignTabs describes the browser's web pages that are in no space's context, other than a panel.
func (b *browser) foreignTabs(ctx context.Context) ([]*target.Info, error) {
	all, err := browserCall(ctx, b, target.GetTargets, target.GetTargetsParams{})
	defer b.sandbox.lock()()
	return slices.DeleteFunc(all.TargetInfos, func(info *target.Info) bool {
		origin, _ := weburl.OriginAndSite(info.URL)
		return info.Type != "page" || info.Subtype != "" || origin == "" || b.spaces[info.BrowserContextID] != nil || isPanel(info)
	}), err
}

// cookieOrigin guesses which origin set a cookie.
func cookieOrigin(c logins.Cookie) string {
	scheme, host := "https://", strings.Trim(c.Domain, ".[]")
	if c.SourceScheme == string(network.CookieSourceSchemeNonSecure) {
		scheme = "http://"
	}
	if c.SourcePort <= 0 {
		return scheme + host
	}
	return scheme + net.JoinHostPort(host, strconv.FormatInt(c.SourcePort, 10))
}

// readLocalStorage visits each origin in a hidden page that we answer ourselves,
// so that no server hears of it and none of a site's code runs.
func (b *browser) readLocalStorage(ctx context.Context, origins []string) (logins.Storage, error) {
	hidden, err := b.openHiddenPage(ctx, "")
	if err != nil {
		return nil, err
	}
	defer hidden.close()
	hidden.listen(func(event cdp.Event) {
		var paused pausedEvent
		if event.Method == "Fetch.requestPaused" && cdp.Unmarshal(event.Params, &paused) == nil {
			b.conn.Send(hidden.session, fetch.CommandFulfillRequest, map[string]any{
				"requestId": paused.RequestID, "responseCode": 200, "body": "",
				"responseHeaders": []fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}},
			})
		}
	})
	b.conn.Send(hidden.session, network.CommandEnable, nil)
	b.conn.Send(hidden.session, network.CommandSetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	if err := hidden.Call(ctx, fetch.CommandEnable, nil, nil); err != nil {
		return nil, err
	}
	stored := logins.Storage{}
	for _, origin := range origins {
		var loaded page.NavigateResult
		if err := hidden.Call(ctx, page.CommandNavigate, page.NavigateParams{URL: origin + "/"}, &loaded); err != nil {
			return nil, err
		}
		if loaded.ErrorText != "" {
			continue
		}
		// A site whose storage is blocked throws, and so gives nothing.
		var read struct {
			Result struct {
				Value logins.Storage `json:"value"`
			} `json:"result"`
		}
		const source = "({ [origin]: Object.fromEntries(Object.entries(localStorage)) })"
		if err := hidden.Call(ctx, runtime.CommandEvaluate, runtime.EvaluateParams{Expression: source, ReturnByValue: new(true)}, &read); err != nil {
			return nil, err
		}
		if items := read.Result.Value[origin]; len(items) > 0 {
			stored[origin] = items
		}
	}
	return stored, nil
}

// attachedLogins is the profile of the browser that browser.connect names. Nothing is ever written to it.
type attachedLogins struct{ run *Run }

func (a attachedLogins) login(ctx context.Context, site string) (logins.Login, error) {
	b, err := a.run.ensureBrowser(ctx)
	if err != nil {
		return logins.Login{}, err
	}
	found, err := b.readProfile(ctx, []string{site}, nil)
	if err != nil {
		return logins.Login{}, err
	}
	if len(found) == 0 {
		return logins.Login{}, wire.Errorf(wire.NotFound, "the user's browser has no login for %s", site).
			WithHint("Ask the user to sign in there and leave the tab open. If the vault has a password, open the sign-in page and call login().")
	}
	return found[0], nil
}
