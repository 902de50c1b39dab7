package sandbox

import (
	"context"
	"strings"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/files"
	"run-browser/sandbox/internal/pin"
	"run-browser/sandbox/internal/spare"
	"run-browser/sandbox/internal/targets"
)

// browser is one connection to a browser, from when it is made until it is lost.
type browser struct {
	sandbox *Sandbox
	conn    *cdp.Conn
	// process is set if we launched the browser, and attachment if we connected to one that was already running.
	process    *chrome.Process
	attachment *attachment
	settings   browserSettings
	headless   bool
	// version looks like "Chrome/156.0.1.2".
	version, userAgent string
	// dataFolder is where a launched browser can read and write, if that isn't the state folder.
	dataFolder string
	// lastNeeded is when a run or a space last needed it. Sandbox.launching guards it.
	lastNeeded time.Time
	// gone is closed once the browser has exited and its files have been removed.
	gone chan struct{}

	contexts *spare.Pool
	spaces   map[proto.BrowserContextID]*space
	sessions map[string]*session
	workers  map[string]*worker
	// pageWorkers maps the session of each dedicated worker to that of its page.
	pageWorkers map[string]*session
	downloads   map[string]*download
	// downloadPaths has its own lock.
	downloadPaths files.Reservations
	// overLimit contains the rejected tabs that have not finished closing. Their requests fail.
	overLimit map[target.ID]bool
	// interception is what the browser's own session pauses, which is nothing at first.
	interception interception
}

// browserSettings is the browser section of the config, in a comparable form.
type browserSettings struct {
	executable, connect string
	headless, fixed     bool
}

func settingsOf(c config.Browser) browserSettings {
	if c.Connect != "" {
		return browserSettings{connect: c.Connect}
	}
	return browserSettings{c.Executable, "", c.Headless != nil && *c.Headless, c.Headless != nil}
}

// ensureBrowser returns the browser. It launches or attaches to one if there is none, or if the config has changed.
func (r *Run) ensureBrowser(ctx context.Context) (*browser, error) {
	s := r.sandbox
	if err := s.launching.Acquire(ctx); err != nil {
		return nil, err
	}
	defer s.launching.Release()
	unlock := s.lock()
	b, closed := s.browser, s.closed
	unlock()
	if closed {
		return nil, wire.Errorf(wire.BrowserUnavailable, "the daemon is stopping")
	}
	if err := pin.CheckBeforeLaunch(r.config.Browser, r.options.Env); err != nil {
		return nil, err
	}
	settings := settingsOf(r.config.Browser)
	if b != nil && b.settings == settings {
		b.lastNeeded = time.Now()
		return b, nil
	}
	if b != nil {
		b.shutDown()
	}
	if settings.connect != "" {
		return r.attach(ctx, settings)
	}
	return s.launch(ctx, settings, r.options.Env)
}

func (s *Sandbox) newBrowser(settings browserSettings) *browser {
	return &browser{
		sandbox: s, settings: settings, gone: make(chan struct{}),
		spaces: map[proto.BrowserContextID]*space{}, sessions: map[string]*session{}, downloads: map[string]*download{},
		overLimit: map[target.ID]bool{},
	}
}

// listen handles the browser's events in the background until the connection ends, and then calls cleanUp.
func (b *browser) listen(transport cdp.Transport, cleanUp func()) {
	if b.conn = cdp.New(transport); b.attachment != nil {
		b.attachment.Attacher = targets.NewAttacher(&b.sandbox.mu, b.conn, b)
	}
	b.sandbox.background.Go(func() {
		defer close(b.gone)
		b.conn.Listen(b.handleEvent)
		b.onDisconnect()
		cleanUp()
	})
}

// shutDown stops a browser that we launched. It only disconnects from one that we attached to.
func (b *browser) shutDown() {
	if b.attachment != nil {
		b.detach()
	}
	b.conn.Close()
	<-b.gone
}

// identify waits for the browser to answer, and refuses one that is too old.
func (b *browser) identify(ctx context.Context) error {
	found, err := chrome.Identify(ctx, b.session())
	defer b.sandbox.lock()()
	b.version, b.userAgent = found.Version, found.UserAgent
	b.headless = b.headless || strings.Contains(b.userAgent, "HeadlessChrome")
	return err
}

// adopt makes this the sandbox's browser, unless it has already gone.
func (b *browser) adopt() error {
	defer b.sandbox.lock()()
	if b.spaces == nil {
		return cdp.BrowserLost()
	}
	b.sandbox.browser = b
	b.contexts = spare.NewPool(b.conn, b.contextParams(), b.process != nil && b.headless)
	b.sandbox.background.Go(b.monitor)
	return nil
}

// onDisconnect empties the spaces of a browser that is gone. The next use of a space starts another browser and
// restores its tabs.
func (b *browser) onDisconnect() {
	defer b.sandbox.lock()()
	if b.sandbox.browser == b {
		b.sandbox.browser = nil
	}
	for _, sp := range b.spaces {
		sp.noteLossLocked()
		sp.dropContextLocked(cdp.BrowserLost())
		sp.dropLoginsLocked("ended with the browser")
	}
	b.spaces = nil
	if b.attachment != nil {
		b.attachment.StopLocked()
	}
}

// browserCall sends one of the sandbox's own commands on the browser's session, and waits for its result.
func browserCall[P, R any](ctx context.Context, b *browser, method proto.Command[P, R], params P) (R, error) {
	return cdp.Call(ctx, b.session(), method, params)
}

// session returns the browser's own session. Scripts never get it, because it can reach every context.
func (b *browser) session() cdp.Session { return cdp.SessionOf(b.conn, "") }
