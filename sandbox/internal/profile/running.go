package profile

import (
	"context"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/targets"
)

// Of returns the default context of a running browser.
func Of(attacher *targets.Attacher) Browser { return running{attacher} }

type running struct{ attacher *targets.Attacher }

func (r running) Cookies(ctx context.Context) ([]logins.Cookie, error) {
	jar, err := cdp.Call(ctx, r.attacher.Browser(), storage.GetCookies, storage.GetCookiesParams{})
	return logins.FromCDP(jar.Cookies), err
}

func (r running) OpenURLs(ctx context.Context) (urls []string, err error) {
	pages, err := r.attacher.UserPages(ctx)
	for _, info := range pages {
		urls = append(urls, info.URL)
	}
	return urls, err
}

func (r running) OpenEmptyPage(ctx context.Context) (Caller, func(), error) {
	hidden, err := r.attacher.OpenHidden(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	hidden.Listen(func(event cdp.Event) {
		if event.Method == "Fetch.requestPaused" {
			hidden.Send(fetch.CommandFulfillRequest, map[string]any{
				"requestId": cdp.Field(event.Params, "requestId"), "responseCode": 200, "body": "",
				"responseHeaders": []fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}},
			})
		}
	})
	hidden.Send(network.CommandEnable, nil)
	hidden.Send(network.CommandSetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	if err := hidden.Call(ctx, fetch.CommandEnable, nil, nil); err != nil {
		hidden.Close()
		return nil, nil, err
	}
	return hidden, hidden.Close, nil
}
