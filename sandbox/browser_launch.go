package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

	"github.com/chromedp/cdproto/target"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
)

func hasDisplay(env wire.Env) bool {
	if runtime.GOOS == "darwin" {
		return env.Get("SSH_CONNECTION") == ""
	}
	return env.Get("DISPLAY") != "" || env.Get("WAYLAND_DISPLAY") != ""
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
	b := s.newBrowser(settings)
	b.headless = settings.headless || !settings.fixed && !hasDisplay(env)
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
	return b, nil
}

// handshakeLaunched stops a browser that doesn't answer, and says why it didn't.
func (b *browser) handshakeLaunched(ctx context.Context) error {
	if b.handshake(ctx) == nil {
		return nil
	}
	b.shutDown()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return b.process.Explain()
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
