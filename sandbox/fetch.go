package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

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
