// Package profile reads logins out of a user's browser profile without changing it, and prepares the profile of the sign-in window.
package profile

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/weburl"
)

// Caller sends a CDP command and decodes its result into result, which may be nil.
type Caller interface {
	Call(ctx context.Context, method string, params, result any) error
}

// Browser is a running browser that has the profile open.
type Browser interface {
	// Cookies returns all the cookies of the profile.
	Cookies(ctx context.Context) ([]logins.Cookie, error)
	// OpenURLs returns the addresses of the profile's open web pages.
	OpenURLs(ctx context.Context) ([]string, error)
	// OpenEmptyPage opens a hidden page in which every request gets an empty response,
	// so that no server is contacted and none of a site's code runs.
	OpenEmptyPage(ctx context.Context) (hidden Caller, closePage func(), err error)
}

// Read returns the profile's logins for the sites. The origins that have local storage can't be listed,
// so it looks at the given pages, the open pages, the sites themselves and the hosts that have cookies.
func Read(ctx context.Context, b Browser, sites, pages []string) ([]logins.Login, error) {
	ctx, cancel := context.WithTimeout(ctx, 45*time.Second)
	defer cancel()
	cookies, err := b.Cookies(ctx)
	if err != nil {
		return nil, err
	}
	cookies = slices.DeleteFunc(cookies, func(c logins.Cookie) bool { return !slices.Contains(sites, c.Site()) })
	open, err := b.OpenURLs(ctx)
	if err != nil {
		return nil, err
	}
	hidden, closePage, err := b.OpenEmptyPage(ctx)
	if err != nil {
		return nil, err
	}
	defer closePage()
	stored, err := readLocalStorage(ctx, hidden, likelyOrigins(sites, slices.Concat(pages, open), cookies))
	return logins.Group(cookies, stored), err
}

// likelyOrigins returns the origins of the sites that may have local storage, the most likely first.
func likelyOrigins(sites, pages []string, cookies []logins.Cookie) []string {
	const maxOrigins = 40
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
	return origins[:min(len(origins), maxOrigins)]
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

// readLocalStorage visits each origin in the hidden page, and reads its local storage.
func readLocalStorage(ctx context.Context, hidden Caller, origins []string) (logins.Storage, error) {
	stored := logins.Storage{}
	for _, origin := range origins {
		var loaded page.NavigateResult
		if err := hidden.Call(ctx, page.CommandNavigate, page.NavigateParams{URL: origin + "/"}, &loaded); err != nil {
			return nil, err
		}
		if loaded.ErrorText != "" {
			continue
		}
		// A site whose storage is blocked throws an exception, which leaves the value empty.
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
