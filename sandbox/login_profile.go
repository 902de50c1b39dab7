package sandbox

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/profile"
	"run-browser/sandbox/internal/weburl"
)

// userProfile presents the default context of a browser to profile.Read.
type userProfile struct{ browser *browser }

func (p userProfile) Cookies(ctx context.Context) ([]logins.Cookie, error) {
	jar, err := browserCall(ctx, p.browser, storage.GetCookies, storage.GetCookiesParams{})
	return logins.FromCDP(jar.Cookies), err
}

func (p userProfile) OpenURLs(ctx context.Context) (urls []string, err error) {
	tabs, err := p.browser.foreignTabs(ctx)
	for _, t := range tabs {
		urls = append(urls, t.URL)
	}
	return urls, err
}

// foreignTabs describes the browser's web pages that belong to no space. It leaves out any panel.
func (b *browser) foreignTabs(ctx context.Context) ([]*target.Info, error) {
	all, err := browserCall(ctx, b, target.GetTargets, target.GetTargetsParams{})
	defer b.sandbox.lock()()
	return slices.DeleteFunc(all.TargetInfos, func(info *target.Info) bool {
		origin, _ := weburl.OriginAndSite(info.URL)
		return info.Type != "page" || info.Subtype != "" || origin == "" || b.spaces[info.BrowserContextID] != nil || isPanel(info)
	}), err
}

func (p userProfile) OpenEmptyPage(ctx context.Context) (profile.Caller, func(), error) {
	b := p.browser
	hidden, err := b.openHiddenPage(ctx, "")
	if err != nil {
		return nil, nil, err
	}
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
		hidden.close()
		return nil, nil, err
	}
	return hidden, hidden.close, nil
}

// attachedLogin reads a site's login from the profile of the browser that browser.connect names.
func (r *Run) attachedLogin(ctx context.Context, site string) (logins.Login, error) {
	b, err := r.ensureBrowser(ctx)
	if err != nil {
		return logins.Login{}, err
	}
	found, notes, err := profile.Read(ctx, userProfile{b}, []string{site}, nil)
	if err != nil {
		return logins.Login{}, err
	}
	for _, note := range notes {
		r.Notify("login", "%s", note)
	}
	if len(found) == 0 {
		return logins.Login{}, wire.Errorf(wire.NotFound, "the user's browser has no login for %s", site).
			WithHint("Ask the user to sign in there and leave the tab open. If the vault has a password, open the sign-in page and call login().")
	}
	return found[0], nil
}
