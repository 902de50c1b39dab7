package sandbox

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/policy"
)

const (
	// consentTimeout is the longest that one run waits for a browser's answer.
	consentTimeout = 60 * time.Second
	// detachTimeout is how long we wait for an attached browser to drop what is ours.
	detachTimeout = 3 * time.Second
)

// attachment is what we know of a browser that we didn't launch. All in it
// but our own contexts and the lent tabs is somebody else's.
type attachment struct {
	endpoint chrome.Endpoint
	// remote says that it can't reach this machine's loopback, and so not the proxy or our files.
	remote bool

	// attaching holds the pages that we are attaching to.
	attaching map[target.ID]*pendingAttach
	// holdUntil, unless zero, is how long new pages are held until we have seen whose they are.
	pauseUntil time.Time
	loans      []*tabLoan
	// returns holds a channel for each tab that we are leaving, which is closed once we have.
	returns []chan struct{}
	// hiddenPages takes the events of hidden pages, by session.
	hiddenPages map[string]func(cdp.Event)
}

// pendingConnection is a connection on its way. It outlives the run that began it, as
// each new one would ask the user for consent again.
type pendingConnection struct {
	connect string
	cancel  context.CancelFunc
	done    chan struct{}

	transport cdp.Transport
	endpoint  chrome.Endpoint
	err       error
}

func (d *pendingConnection) abandon() {
	if d == nil {
		return
	}
	d.cancel()
	<-d.done
	if d.transport != nil {
		_ = d.transport.Close()
	}
}

// dial needs the launching turn.
func (r *Run) dial(ctx context.Context, connect string) (cdp.Transport, chrome.Endpoint, error) {
	s := r.sandbox
	if s.connecting == nil || s.connecting.connect != connect {
		s.connecting.abandon()
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		d := &pendingConnection{connect: connect, cancel: cancel, done: make(chan struct{})}
		s.connecting = d
		go func() {
			defer close(d.done)
			defer cancel()
			d.transport, d.endpoint, d.err = chrome.Connect(lasting, connect, r.options.Env)
		}()
	}
	d := s.connecting
	notice := time.AfterFunc(time.Second, func() {
		r.Notify("browser", "waiting for it to answer; if it asks whether to allow remote debugging, the user must choose Allow")
	})
	defer notice.Stop()
	select {
	case <-d.done:
		s.connecting = nil
		return d.transport, d.endpoint, d.err
	case <-ctx.Done():
		return nil, chrome.Endpoint{}, context.Cause(ctx)
	case <-time.After(min(consentTimeout, r.Timeout()*3/4)):
		return nil, chrome.Endpoint{}, wire.Errorf(wire.BrowserUnavailable, "the browser of browser.connect has not let us in yet").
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

// detach takes all that is ours out of the browser, and leaves it running.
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
	for _, disposal := range disposals {
		_ = disposal.Wait(ctx, nil)
	}
}

func (b *browser) isRemote() bool { return b != nil && b.attachment != nil && b.attachment.remote }

// contextParams describes a space's context, which goes when our connection does.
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

// noteEndpoints puts the configured debugging ports out of reach, also before any is attached to.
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
	p.OwnPorts, p.OwnHosts = slices.Clip(p.OwnPorts), slices.Clip(p.OwnHosts)
	for _, e := range endpoints {
		// To a remote browser's pages, its port is on loopback.
		if policy.HostZone(e.Host()) == policy.Loopback || e.Port() != 80 && e.Port() != 443 {
			p.OwnPorts = append(p.OwnPorts, e.Port())
		}
		if host, err := policy.ParsePattern(net.JoinHostPort(e.Host(), strconv.Itoa(e.Port()))); err == nil {
			p.OwnHosts = append(p.OwnHosts, host)
		}
	}
	return p
}
