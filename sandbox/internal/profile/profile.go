// Package profile reads logins out of a user's browser profile without changing it.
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

	"run-browser/sandbox/internal/indexeddb"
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

// Read returns the profile's logins for the sites, and notes on what can't be lent. The origins that have storage
// can't be listed, so it looks at the given pages, the open pages, the sites themselves and the hosts that have cookies.
func Read(ctx context.Context, b Browser, sites, pages []string) (found []logins.Login, notes []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 45*time.Second)
	defer cancel()
	cookies, err := b.Cookies(ctx)
	if err != nil {
		return nil, nil, err
	}
	cookies = slices.DeleteFunc(cookies, func(c logins.Cookie) bool { return !slices.Contains(sites, c.Site()) })
	open, err := b.OpenURLs(ctx)
	if err != nil {
		return nil, nil, err
	}
	hidden, closePage, err := b.OpenEmptyPage(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer closePage()
	all := logins.Login{Cookies: cookies, Storage: logins.Storage{}, Databases: logins.Databases{}}
	for _, origin := range likelyOrigins(sites, slices.Concat(pages, open), cookies) {
		more, err := readOrigin(ctx, hidden, origin, all)
		if err != nil {
			return nil, nil, err
		}
		notes = append(notes, more...)
	}
	return all.BySite(), notes, nil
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

// readOrigin visits an origin in the hidden page, and adds its local storage and databases to into.
func readOrigin(ctx context.Context, hidden Caller, origin string, into logins.Login) (notes []string, err error) {
	var loaded page.NavigateResult
	if err := hidden.Call(ctx, page.CommandNavigate, page.NavigateParams{URL: origin + "/"}, &loaded); err != nil || loaded.ErrorText != "" {
		return nil, err
	}
	if into.Storage[origin], err = ReadStorage(ctx, hidden, origin, "localStorage"); err != nil || into.Storage[origin] == nil {
		return nil, err
	}
	into.Databases[origin], notes, err = indexeddb.Read(ctx, hidden, origin)
	return notes, err
}

// ReadStorage returns a page's localStorage or sessionStorage. The result is nil if the page is of another origin, or
// its storage is blocked.
func ReadStorage(ctx context.Context, from Caller, origin, name string) (map[string]string, error) {
	var read struct {
		Result struct {
			Value logins.Storage `json:"value"`
		} `json:"result"`
	}
	source := "({ [location.origin]: Object.fromEntries(Object.entries(" + name + ")) })"
	err := from.Call(ctx, runtime.CommandEvaluate, runtime.EvaluateParams{Expression: source, ReturnByValue: new(true)}, &read)
	return read.Result.Value[origin], err
}
