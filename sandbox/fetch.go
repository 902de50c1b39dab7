package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/egress"
	"run-browser/sandbox/internal/httpfetch"
	"run-browser/sandbox/policy"
)

// MaxBody is the size of the largest response or file that a script can read, in bytes.
const MaxBody = httpfetch.MaxBody

// Fetch makes a request from outside the browser, without any of its cookies. The rules for addresses and methods apply
// to each hop of a redirect.
func (r *Run) Fetch(ctx context.Context, request wire.FetchRequest) (wire.FetchResponse, error) {
	method := strings.ToUpper(cmp.Or(request.Method, http.MethodGet))
	u, err := r.checkFetch(ctx, method, request.URL)
	if err != nil {
		return wire.FetchResponse{}, err
	}
	r.recordFetch(method, u)
	transport, done := r.fetchTransport(ctx)
	defer done()
	return httpfetch.Do(ctx, transport, method, u, request, func(method string, next *url.URL) error {
		err := r.checkHTTPMethod(ctx, method, next)
		if err == nil {
			r.recordFetch(method, next)
		}
		return err
	})
}

// fetchTransport returns the run's shared transport. While a one-use approval exists, it returns a transport for this
// call alone, so that the call can use the approval.
func (r *Run) fetchTransport(ctx context.Context) (transport *egress.Transport, done func()) {
	defer r.lock()()
	if r.sandbox.approvals.HasOneUseGrant() {
		transport = r.sandbox.proxy.NewTransport(scriptGate{ctx: ctx, run: r, purpose: policy.ScriptFetch, dials: true})
		return transport, transport.Close
	}
	if r.transport == nil {
		r.transport = r.sandbox.proxy.NewTransport(scriptGate{ctx: context.Background(), run: r, purpose: policy.ScriptFetch})
	}
	return r.transport, func() {}
}

// FetchWithCookies makes a GET request from outside the browser, where CORS doesn't apply. Each hop passes the rules for
// a script's fetch and for a visit, and carries the cookies that the tab has for it.
func (t Tab) FetchWithCookies(ctx context.Context, address string) (wire.FetchResponse, error) {
	r := t.run
	unlock := r.lock()
	borrowed, userAgent := t.tab.loan != nil, t.tab.main.session.browser.userAgent
	unlock()
	if borrowed {
		return wire.FetchResponse{}, r.Decide(ctx, policy.Never("the user's cookies stay in their browser, so a borrowed tab can save only what its page can fetch"))
	}
	u, err := r.checkFetch(ctx, http.MethodGet, address)
	if err != nil {
		return wire.FetchResponse{}, err
	}
	transport, done := r.fetchTransport(ctx)
	defer done()
	withCookies := httpfetch.WithCookies(transport, func(hop *url.URL) (pairs []string, err error) {
		if err := t.checkVisit(ctx, hop); err != nil {
			return nil, err
		}
		var found network.GetCookiesResult
		err = sendInternal(t.session(), network.GetCookies, network.GetCookiesParams{URLs: []string{hop.String()}}).Wait(ctx, &found)
		for _, cookie := range found.Cookies {
			// A browser doesn't send these after a redirect from another site.
			if cookie.SameSite != network.CookieSameSiteStrict || policy.Site(hop.Hostname()) == policy.Site(u.Hostname()) {
				pairs = append(pairs, cookie.Name+"="+cookie.Value)
			}
		}
		return pairs, err
	})
	request := wire.FetchRequest{Headers: [][2]string{{"User-Agent", userAgent}}}
	return httpfetch.Do(ctx, withCookies, http.MethodGet, u, request, func(method string, next *url.URL) error {
		return r.checkHTTPMethod(ctx, method, next)
	})
}
