package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	protobrowser "github.com/chromedp/cdproto/browser"
	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
)

const launchTimeout = 60 * time.Second

// browser is one connection to a browser, from its start to its loss.
type browser struct {
	sandbox  *Sandbox
	conn     *cdp.Conn
	process  *chrome.Process
	settings browserSettings
	headless bool
	// version is such as "Chrome/156.0.1.2".
	version, userAgent string
	// gone is closed once the browser has exited and been cleaned up after.
	gone chan struct{}

	spaces    map[proto.BrowserContextID]*space
	sessions  map[string]*session
	downloads map[string]*download
}

// browserSettings is what the config says of the browser, in a form that can be compared.
type browserSettings struct {
	executable      string
	headless, fixed bool
}

func settingsOf(c config.Browser) browserSettings {
	return browserSettings{c.Executable, c.Headless != nil && *c.Headless, c.Headless != nil}
}

func hasDisplay(env wire.Env) bool {
	if runtime.GOOS == "darwin" {
		return env.Get("SSH_CONNECTION") == ""
	}
	return env.Get("DISPLAY") != "" || env.Get("WAYLAND_DISPLAY") != ""
}

// ensureBrowser returns the browser, and launches it if none runs, or if the
// config now asks for another.
func (r *Run) ensureBrowser(ctx context.Context) (*browser, error) {
	s := r.sandbox
	if err := s.launching.acquire(ctx); err != nil {
		return nil, err
	}
	defer s.launching.release()
	unlock := s.lock()
	b, closed := s.browser, s.closed
	unlock()
	if closed {
		return nil, wire.Errorf(wire.BrowserUnavailable, "the daemon is stopping")
	}
	settings := settingsOf(r.config.Browser)
	if b != nil && b.settings == settings {
		return b, nil
	}
	if b != nil {
		b.conn.Close()
		<-b.gone
	}
	return s.launch(ctx, settings, r.options.Env)
}

func (s *Sandbox) launch(ctx context.Context, settings browserSettings, env wire.Env) (*browser, error) {
	executable, err := chrome.Find(settings.executable, env)
	if err != nil {
		return nil, err
	}
	profile, err := s.freshProfile()
	if err != nil {
		return nil, wire.Errorf(wire.BrowserUnavailable, "the browser's profile can't be made: %v", err)
	}
	b := &browser{
		sandbox: s, settings: settings, headless: settings.headless || !settings.fixed && !hasDisplay(env),
		gone:   make(chan struct{}),
		spaces: map[proto.BrowserContextID]*space{}, sessions: map[string]*session{}, downloads: map[string]*download{},
	}
	b.process, err = chrome.Launch(chrome.Options{
		Executable: executable, Profile: profile, Headless: b.headless, ProxyPort: s.proxy.Port(), Env: env,
	})
	if err != nil {
		return nil, err
	}
	b.conn = cdp.New(b.process.Transport)
	s.background.Go(func() {
		defer close(b.gone)
		b.conn.Listen(b.handleEvent)
		b.lost()
		b.process.Stop()
		_ = os.RemoveAll(profile)
	})
	if err := b.greet(ctx); err != nil {
		b.conn.Close()
		<-b.gone
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, b.process.Explain()
	}
	return b, nil
}

// freshProfile returns an empty profile folder. Spaces keep nothing in it, and
// a new one can't be locked by the browser of a daemon that was killed.
func (s *Sandbox) freshProfile() (string, error) {
	parent := filepath.Join(s.options.Home, "browser")
	_ = os.RemoveAll(parent)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

func (b *browser) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	b.conn.Send("", target.CommandSetAutoAttach, autoAttach("page"))
	version, err := browserCall(ctx, b, protobrowser.GetVersion, proto.Empty{})
	if err != nil {
		return err
	}
	defer b.sandbox.lock()()
	if b.spaces == nil {
		return errBrowserLost()
	}
	b.version, b.userAgent = version.Product, version.UserAgent
	b.sandbox.browser = b
	return nil
}

// lost empties the spaces of a browser that is gone. Their next use starts another.
func (b *browser) lost() {
	defer b.sandbox.lock()()
	if b.sandbox.browser == b {
		b.sandbox.browser = nil
	}
	for _, d := range b.downloads {
		b.endDownload(d, errBrowserLost())
	}
	for _, sp := range b.spaces {
		if len(sp.tabs) > 0 {
			sp.notify("browser", "the browser ended, and space %q lost its tabs and cookies", sp.name)
		}
		sp.dropContext(errBrowserLost())
	}
	b.spaces = nil
}

func errBrowserLost() error {
	return wire.Errorf(wire.BrowserUnavailable, "the browser ended").WithHint("The next run starts it again.")
}

// browserCall sends one of the sandbox's own commands to the browser itself.
// No script has a way to this session: from there, every context is in reach.
func browserCall[P, R any](ctx context.Context, b *browser, method proto.Command[P, R], params P) (R, error) {
	var result R
	err := b.conn.Send("", method.Method, params).Wait(ctx, &result)
	return result, explainCall(err)
}

// explainCall turns the connection's errors into those of scripts.
func explainCall(err error) error {
	if errors.Is(err, cdp.ErrClosed) {
		return errBrowserLost()
	}
	refusal, ok := errors.AsType[*cdp.Error](err)
	switch {
	case !ok:
		return err
	case refusal.Message == "Execution context was destroyed." || refusal.Message == "Inspected target navigated or closed":
		return ErrInterrupted
	case slices.Contains(documentGoneMessages, refusal.Message):
		return ErrDocumentGone
	case refusal.Code == invalidParams:
		return wire.Errorf(wire.BadArgument, "the browser refused the parameters: %v", refusal)
	}
	return wire.Errorf(wire.PageError, "the browser answered: %v", refusal)
}

const invalidParams = -32602

var documentGoneMessages = []string{
	"Cannot find context with specified id",
	"Cannot find default execution context",
	"uniqueContextId not found",
	"Not attached to an active page",
	"No frame for given id found",
	"Frame with the given id was not found.",
	"Session with given id not found.",
	"Node with given id does not belong to the document",
}
