package sandbox

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
)

func (s *Sandbox) launch(ctx context.Context, settings browserSettings, env wire.Env) (*browser, error) {
	executable, err := chrome.Find(settings.executable, env)
	if err != nil {
		return nil, err
	}
	data := chrome.DataFolder(executable, s.options.Home, env)
	profile, err := chrome.FreshProfile(data)
	if err != nil {
		return nil, wire.Errorf(wire.BrowserUnavailable, "the browser's profile can't be made: %v", err)
	}
	b := s.newBrowser(settings)
	if data != s.options.Home {
		b.dataFolder = data
	}
	b.headless = settings.headless || !settings.fixed && !chrome.HasDisplay(env)
	b.process, err = chrome.Launch(chrome.Options{
		Executable: executable, Profile: profile, Headless: b.headless, ProxyPort: s.proxy.Port(), Env: env,
	})
	if err != nil {
		return nil, err
	}
	b.listen(b.process.Transport, func() {
		b.process.Stop()
		_ = os.RemoveAll(profile)
	})
	b.conn.Send("", target.CommandSetAutoAttach, autoAttach("page", sharedWorker, serviceWorker))
	if err := b.handshakeLaunched(ctx); err != nil {
		return nil, err
	}
	b.lastNeeded = time.Now()
	return b, nil
}

// handshakeLaunched adopts a browser that we launched. If the browser doesn't answer, it stops it and explains why.
func (b *browser) handshakeLaunched(ctx context.Context) error {
	err := b.identify(ctx)
	if err == nil {
		return b.adopt()
	}
	b.shutDown()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if b.version != "" {
		// The browser answered, but we refused it.
		return err
	}
	return b.process.Explain()
}

// closeUnneededBrowser ends the user's everyday browser app once no space has pages
// or cookies in it, so that macOS stops sending it their links. Any other browser stays warm.
func (s *Sandbox) closeUnneededBrowser() {
	const grace = 3 * time.Second
	if !s.launching.TryAcquire() {
		return
	}
	defer s.launching.Release()
	unlock := s.lock()
	b := s.browser
	needed := b != nil && len(b.spaces) > 0 || slices.ContainsFunc(s.spaces, func(sp *space) bool { return sp.lessee != nil })
	unlock()
	switch {
	case b == nil || b.process == nil || !b.process.IsEverydayApp():
	case needed:
		b.lastNeeded = time.Now()
	case time.Since(b.lastNeeded) > grace:
		b.shutDown()
	}
}

// checkAttachable explains a new tab that has not been attached to. A managed
// browser can create pages and yet hide them from us, without an error.
func (b *browser) checkAttachable(ctx context.Context, id target.ID) error {
	found, err := browserCall(ctx, b, target.GetTargetInfo, target.GetTargetInfoParams{TargetID: id})
	if err != nil || found.TargetInfo.Attached {
		return err
	}
	b.conn.Send("", target.CommandCloseTarget, target.CloseTargetParams{TargetID: id})
	return chrome.DevToolsDisabled()
}
