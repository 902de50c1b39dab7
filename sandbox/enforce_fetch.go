package sandbox

import (
	"context"
	"net/url"
	"slices"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/guard"
	"run-browser/sandbox/internal/risk"
	"run-browser/sandbox/policy"
)

// checkFetch checks a request that a script wants to make, from the daemon or from a page.
func (r *Run) checkFetch(ctx context.Context, method, address string) (*url.URL, error) {
	// The limits that stay on a space apply to a fetch too, even if it is the run's first call.
	if r.spaceHasLimits() || r.containsSecret(address) {
		if _, err := r.acquireSpace(ctx); err != nil {
			return nil, err
		}
	}
	u, err := r.checkURL(ctx, address, policy.ScriptFetch)
	if err != nil {
		return nil, err
	}
	return u, r.checkHTTPMethod(ctx, method, u)
}

func (r *Run) checkHTTPMethod(ctx context.Context, method string, u *url.URL) error {
	p := r.Policy()
	if err := r.Decide(ctx, p.Request(method, u)); err != nil || p.IsRead(method, u) {
		return err
	}
	return r.WillAct(ctx)
}

func (r *Run) spaceHasLimits() bool {
	defer r.lock()()
	sp := r.nextSpaceLocked()
	return sp != nil && len(sp.limits)+sp.logins.Count() > 0
}

// BeginFetch makes every check that must come before the document fetches an absolute URL
// for the script. Call end after the fetch: it returns the refusal of a redirect, if there was one.
func (d Document) BeginFetch(ctx context.Context, request wire.FetchRequest) (end func() error, err error) {
	t, method, address := d.Frame.Tab, request.Method, request.URL
	if u, notURL := policy.ParseURL(address); notURL == nil {
		if p := t.run.Policy(); p.IsRead(method, u) {
			err = t.checkVisit(ctx, u)
		} else {
			err = t.decideRequest(ctx, p.Act(policy.WritingFetch), t.subjectOfFetch(request, u), u)
		}
	}
	if err == nil {
		_, err = t.run.checkFetch(ctx, method, address)
	}
	if err == nil {
		err = t.willRunCode(ctx)
	}
	if err != nil {
		return nil, err
	}
	return d.watchRedirects(ctx, address), nil
}

// subjectOfFetch shows the user a script's request, and binds their approval to all of it.
func (t Tab) subjectOfFetch(request wire.FetchRequest, u *url.URL) Subject {
	a := risk.AssessFetch(request, u)
	defer t.run.lock()()
	return Subject{Code: request.Method + " " + request.URL, review: a.Review(t.tab.space.logins.Secrets().Text), values: guard.Digest(a.Method, a.Body())}
}

// pageFetch is a request that a page makes for a run that is bound to a login. To the proxy,
// its redirects look like the page's own subresources, which may go anywhere.
type pageFetch struct {
	gate     scriptGate
	document *document
	origin   string
	// hops are the requests that may be this fetch: every fetch to its origin while it runs, and their redirects.
	hops    map[fetch.RequestID]bool
	refusal error
}

// watchRedirects makes the redirects of a page's fetch obey the rules for a script's fetch.
func (d Document) watchRedirects(ctx context.Context, address string) (end func() error) {
	t, sp := d.Frame.Tab, d.Frame.Tab.tab.space
	unlock := t.run.lock()
	if len(t.run.bound) == 0 {
		unlock()
		return func() error { return nil }
	}
	f := &pageFetch{
		gate:     scriptGate{ctx: ctx, run: t.run, purpose: policy.ScriptFetch, dials: true},
		document: d.document, origin: policy.Origin(address), hops: map[fetch.RequestID]bool{},
	}
	t.tab.fetches = append(t.tab.fetches, f)
	updates := sp.updateInterceptionLocked()
	unlock()
	// If an update fails, the fetch fails for the same reason.
	cdp.WaitAll(ctx, updates...)
	return func() error {
		defer t.run.lock()()
		// A fetch that the script has given up on may go on for as long as its document lives.
		if ctx.Err() == nil {
			t.tab.fetches = without(t.tab.fetches, f)
			sp.updateInterceptionLocked()
		}
		return f.refusal
	}
}

// checkFetchRedirectLocked checks a redirect of a watched fetch as if the script had asked for it.
func (r *pausedRequest) checkFetchRedirectLocked() requestAction {
	t := r.tab
	if t == nil || r.Type != network.ResourceTypeXHR && r.Type != network.ResourceTypeFetch {
		return undecided
	}
	t.fetches = slices.DeleteFunc(t.fetches, func(f *pageFetch) bool { return f.document.gone })
	var owners []*pageFetch
	for _, f := range t.fetches {
		if f.hops[r.Redirected] || r.Redirected == "" && f.origin == policy.Origin(r.Request.URL) {
			f.hops[r.RequestID], owners = true, append(owners, f)
		}
	}
	if owners == nil || r.Redirected == "" {
		return undecided
	}
	to, usesNetwork := r.destination()
	if !usesNetwork {
		return undecided
	}
	return r.waitLocked(func() error { return owners[len(owners)-1].gate.Permit(to) }, func(refusal *wire.Error) requestAction {
		for _, f := range owners {
			// The server has answered the first request, so whatever that writes is written.
			f.refusal = refusal.WithEffect(wire.Committed)
		}
		return block
	})
}
