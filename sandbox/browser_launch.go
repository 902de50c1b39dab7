package sandbox

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/targets"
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
	b.conn.Send("", target.CommandSetAutoAttach, targets.AutoAttachTopLevel())
	if err := b.identify(ctx); err != nil {
		b.shutDown()
		return nil, b.process.ExplainUnidentified(ctx, b.version, err)
	}
	if err := b.adopt(); err != nil {
		return nil, err
	}
	b.lastNeeded = time.Now()
	return b, nil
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
	needed := b != nil && len(b.spaces) > 0 || slices.ContainsFunc(s.spaces, func(sp *space) bool { return sp.leaseholder != nil })
	unlock()
	switch {
	case b == nil || b.process == nil || !b.process.IsEverydayApp():
	case needed:
		b.lastNeeded = time.Now()
	case time.Since(b.lastNeeded) > grace:
		b.shutDown()
	}
}
