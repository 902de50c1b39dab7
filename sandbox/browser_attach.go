package sandbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/policy"
)

const (
	// consentTimeout is the longest that one run waits for the user to allow remote debugging.
	consentTimeout = 60 * time.Second
	// detachTimeout is how long we wait for an attached browser to dispose of our contexts.
	detachTimeout = 3 * time.Second
)

// attachment is the state of a browser that we didn't launch. Everything in it belongs to the user, except our own
// contexts and the tabs that the user has lent.
type attachment struct {
	endpoint chrome.Endpoint
	// remote is true if the browser can't reach this machine's loopback, and so can use neither the proxy nor our
	// files.
	remote bool

	// attaching contains the pages that we are attaching to.
	attaching map[target.ID]*pendingAttach
	// pauseUntil, unless it is zero, is the time until which new pages are paused so that we can see whose they are.
	pauseUntil time.Time
	loans      []*tabLoan
	// returns has a channel for each tab that we are giving back. It is closed once we have detached from the tab.
	returns []chan struct{}
	// hiddenPages maps the session of each hidden page to its event handler.
	hiddenPages map[string]func(cdp.Event)
}

// dial connects to a running browser, or continues an earlier attempt. The caller must hold Sandbox.launching.
func (r *Run) dial(ctx context.Context, connect string) (cdp.Transport, chrome.Endpoint, error) {
	s := r.sandbox
	s.connecting = s.connecting.Continue(ctx, connect, r.options.Env)
	d := s.connecting
	notice := time.AfterFunc(time.Second, func() {
		r.Notify("browser", "waiting for it to answer; if it asks whether to allow remote debugging, the user must choose Allow")
	})
	defer notice.Stop()
	select {
	case <-d.Done():
		s.connecting = nil
		return d.Result()
	case <-ctx.Done():
		return nil, chrome.Endpoint{}, context.Cause(ctx)
	case <-time.After(min(consentTimeout, r.Timeout()*3/4)):
		return nil, chrome.Endpoint{}, wire.Errorf(wire.BrowserUnavailable, "the browser of browser.connect has not accepted the connection yet").
			WithHint("Ask the user to choose Allow in the browser's prompt about remote debugging, which stays open; then run again.")
	}
}

func (r *Run) attach(ctx context.Context, settings browserSettings) (*browser, error) {
	transport, endpoint, err := r.dial(ctx, settings.connect)
	if err != nil {
		return nil, err
	}
	b := r.sandbox.newBrowser(settings)
	b.attachment = &attachment{endpoint: endpoint, attaching: map[target.ID]*pendingAttach{}, hiddenPages: map[string]func(cdp.Event){}}
	b.listen(transport, func() {})
	b.conn.Send("", target.CommandSetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: autoAttach("page", sharedWorker, serviceWorker).Filter})
	// The version comes first, because an old browser would fail the next step with a misleading error.
	if err = b.identify(ctx); err == nil && endpoint.Profile == "" {
		err = b.detectRemote(ctx)
	}
	if err == nil {
		err = b.adopt()
	}
	if err == nil {
		return b, nil
	}
	b.shutDown()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cause, hint := wire.AsError(err, wire.PageError), "browser.connect must name a whole Chromium-based browser, not one of its pages, and one that allows private windows."
	if cause.Code == wire.BrowserUnavailable {
		hint = cause.Hint
	}
	return nil, wire.Errorf(wire.BrowserUnavailable, "the browser at %s can't be used: %s", endpoint, cause.Message).WithHint("%s", hint)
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
	return proxiedContext(b.sandbox.proxy.Port())
}

func proxiedContext(port int) target.CreateBrowserContextParams {
	return target.CreateBrowserContextParams{
		DisposeOnDetach: new(true), ProxyServer: fmt.Sprintf("127.0.0.1:%d", port), ProxyBypassList: "<-loopback>",
	}
}

func (b *browser) dispose(id proto.BrowserContextID) *cdp.Pending {
	return b.conn.Send("", target.CommandDisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: id})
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
