package sandbox

import (
	"context"
	"slices"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// pageFetch is a request that a page makes for a bound run. To the proxy its
// redirects look like the page's own subresources, which may go anywhere.
type pageFetch struct {
	gate     scriptGate
	document *document
	origin   string
	// hops are the requests that may be its own: each fetch to its origin meanwhile, and their redirects.
	hops    map[fetch.RequestID]bool
	refusal error
}

// WatchFetch comes before the document fetches an address for the script, and holds each
// redirect to the rules for a script's fetch. end returns why one was refused, if one was.
func (d Document) WatchFetch(ctx context.Context, address string) (end func() error) {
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
	for _, update := range updates {
		// If this fails, so does the fetch.
		_ = update.Wait(ctx, nil)
	}
	return func() error {
		defer t.run.lock()()
		// One that the script has given up on may still be on its way, for as long as its document lives.
		if ctx.Err() == nil {
			t.tab.fetches = without(t.tab.fetches, f)
			sp.updateInterceptionLocked()
		}
		return f.refusal
	}
}

// fetchHopPausedLocked takes a redirect of a watched fetch. If that is allowed, the request comes round again.
func (s *session) fetchHopPausedLocked(paused pausedRequest) (taken bool) {
	t := s.tab
	t.fetches = slices.DeleteFunc(t.fetches, func(f *pageFetch) bool { return f.document.gone })
	if paused.Type != network.ResourceTypeXHR && paused.Type != network.ResourceTypeFetch {
		return false
	}
	if paused.Redirected == "" {
		for _, f := range t.fetches {
			if f.origin == policy.Origin(paused.Request.URL) {
				f.hops[paused.RequestID] = true
			}
		}
		return false
	}
	var owners []*pageFetch
	for _, f := range t.fetches {
		if f.hops[paused.Redirected] && !f.hops[paused.RequestID] {
			f.hops[paused.RequestID], owners = true, append(owners, f)
		}
	}
	to, leaves := destinationOf(paused)
	if owners == nil || !leaves {
		return false
	}
	go func() {
		err := owners[len(owners)-1].gate.Permit(to)
		defer s.browser.sandbox.lock()()
		switch {
		case s.dead:
		case err == nil:
			s.requestPausedLocked(paused)
		default:
			for _, f := range owners {
				// The first request has had its answer, so whatever it writes is written.
				f.refusal = wire.AsError(err, wire.Denied).WithEffect(wire.Committed)
			}
			sendInternal(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
		}
	}()
	return true
}
