package sandbox

import (
	"context"
	"maps"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/targets"
	"run-browser/sandbox/policy"
)

// detachTimeout is how long we wait for an attached browser to dispose of our contexts.
const detachTimeout = 3 * time.Second

// attachment is the state of a browser that we didn't launch. Everything in it belongs to the user, except our own
// contexts and the tabs that the user has lent.
type attachment struct {
	*targets.Attacher
	endpoint chrome.Endpoint
	// remote is true if the browser can't reach this machine's loopback, and so can use neither the proxy nor our
	// files.
	remote bool

	loans []*tabLoan
	// returns has a channel for each tab that we are giving back. It is closed once we have detached from the tab.
	returns []chan struct{}
}

// dial connects to a running browser, or continues an earlier attempt. The caller must hold Sandbox.launching.
func (r *Run) dial(ctx context.Context, connect string) (cdp.Transport, chrome.Endpoint, error) {
	s := r.sandbox
	s.connecting = s.connecting.Continue(ctx, connect, r.options.Env)
	err := s.connecting.Await(ctx, r.Timeout(), func() {
		r.Notify("browser", "waiting for it to answer; if it asks whether to allow remote debugging, the user must choose Allow")
	})
	if err != nil {
		return nil, chrome.Endpoint{}, err
	}
	defer func() { s.connecting = nil }()
	return s.connecting.Result()
}

func (r *Run) attach(ctx context.Context, settings browserSettings) (*browser, error) {
	transport, endpoint, err := r.dial(ctx, settings.connect)
	if err != nil {
		return nil, err
	}
	b := r.sandbox.newBrowser(settings)
	b.attachment = &attachment{endpoint: endpoint}
	b.listen(transport, func() {})
	b.conn.Send("", target.CommandSetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: targets.AutoAttachTopLevel().Filter})
	// The version comes first, because an old browser would fail the next step with a misleading error.
	if err = b.identify(ctx); err == nil && endpoint.Profile == "" {
		err = b.detectRemote(ctx)
	}
	if err == nil {
		err = b.adopt()
	}
	if err != nil {
		b.shutDown()
		return nil, endpoint.ExplainUnusable(ctx, err)
	}
	return b, nil
}

func (b *browser) detectRemote(ctx context.Context) error {
	remote, err := b.attachment.IsRemote(ctx)
	defer b.sandbox.lock()()
	b.attachment.remote = remote
	return err
}

// detach removes our contexts from the browser and returns its tabs, and leaves it running.
func (b *browser) detach() {
	unlock := b.sandbox.lock()
	contexts := slices.Collect(maps.Keys(b.spaces))
	unlock()
	b.onDisconnect()
	var disposals []*cdp.Pending
	for _, id := range contexts {
		disposals = append(disposals, b.dispose(id))
	}
	ctx, cancel := context.WithTimeout(context.Background(), detachTimeout)
	defer cancel()
	b.awaitReturns(ctx)
	cdp.WaitAll(ctx, disposals...)
}

func (b *browser) isRemote() bool { return b != nil && b.attachment != nil && b.attachment.remote }

// contextParams returns the parameters of a space's context, which is disposed of when our connection ends.
func (b *browser) contextParams() target.CreateBrowserContextParams {
	if b.isRemote() {
		return target.CreateBrowserContextParams{DisposeOnDetach: new(true)}
	}
	return targets.ProxiedContext(b.sandbox.proxy.Port())
}

func (b *browser) dispose(id proto.BrowserContextID) *cdp.Pending {
	return targets.Dispose(b.session(), id)
}

// noteEndpoints records the configured debugging ports, so that the policy denies them even before we attach.
func (r *Run) noteEndpoints() {
	endpoints := chrome.Endpoints(r.config.Browser.Connect, r.options.Env)
	defer r.lock()()
	r.sandbox.endpoints = endpoints
}

func (s *Sandbox) withDebuggingPortsLocked(p policy.Policy) policy.Policy {
	endpoints := slices.Clip(s.endpoints)
	if s.browser != nil && s.browser.attachment != nil {
		endpoints = append(endpoints, s.browser.attachment.endpoint)
	}
	return chrome.DenyEndpoints(p, endpoints)
}
