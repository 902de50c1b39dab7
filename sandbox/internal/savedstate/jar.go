package savedstate

import (
	"context"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/storage"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/logins"
)

// Jar is the cookies of one browser context. A nil jar is that of a space without a browser.
type Jar struct {
	Browser cdp.Session
	Context proto.BrowserContextID
}

// Read returns the cookies.
func (j *Jar) Read(ctx context.Context) ([]logins.Cookie, error) {
	if j == nil {
		return nil, nil
	}
	answer, err := cdp.Call(ctx, j.Browser, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: j.Context})
	return logins.FromCDP(answer.Cookies), err
}

// Set sends the cookies without waiting. confirm waits, and returns an error unless the browser has kept them all.
func (j *Jar) Set(cookies []logins.Cookie) (confirm func(context.Context) error, err error) {
	if j == nil {
		return nil, cdp.BrowserLost()
	}
	sent := j.Browser.Send(storage.CommandSetCookies, storage.SetCookiesParams{Cookies: logins.ToCDP(cookies), BrowserContextID: j.Context})
	return func(ctx context.Context) error {
		if err := cdp.FirstError(ctx, sent); err != nil {
			return err
		}
		kept, err := j.Read(ctx)
		if err != nil {
			return err
		}
		return checkKept(cookies, kept)
	}, nil
}
