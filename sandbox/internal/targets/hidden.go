package targets

import (
	"context"
	"errors"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/egress"
)

// Page is a page that we use for ourselves, and that no script can reach.
type Page struct {
	cdp.Session
	attacher  *Attacher
	id        target.ID
	sessionID string
}

// OpenHidden opens a page that has no tab and leaves no history, in a context, or in the user's profile if that is "".
func (a *Attacher) OpenHidden(ctx context.Context, in proto.BrowserContextID) (*Page, error) {
	created, err := cdp.Call(ctx, a.browser, target.CreateTarget, target.CreateTargetParams{
		URL: BlankURL, BrowserContextID: in, Hidden: new(true), Background: new(true),
	})
	if err != nil {
		return nil, err
	}
	p, err := a.Attach(ctx, created.TargetID)
	if err != nil {
		CloseThen(a.browser, created.TargetID, func() {})
	}
	return p, err
}

// Attach attaches to a page, and waits for its session.
func (a *Attacher) Attach(ctx context.Context, id target.ID) (*Page, error) {
	p := &Page{attacher: a, id: id}
	a.mu.Lock()
	reply := a.AttachLocked(id, func(session target.SessionID, _ bool) { p.sessionID = string(session) })
	a.mu.Unlock()
	if err := reply.Wait(ctx, nil); err != nil {
		if refusal, ok := errors.AsType[*cdp.Error](err); ok && refusal.Message == "Not allowed" {
			return nil, chrome.DevToolsDisabled()
		}
		return nil, cdp.Translate(err)
	}
	p.Session = cdp.SessionOf(a.sender, p.sessionID)
	return p, nil
}

// Listen passes the page's events to handle, which must not wait.
func (p *Page) Listen(handle func(cdp.Event)) {
	p.attacher.mu.Lock()
	defer p.attacher.mu.Unlock()
	p.attacher.listeners[p.sessionID] = handle
}

// DeliverLocked passes an event to the page that listens for it, and reports whether there is one.
func (a *Attacher) DeliverLocked(event cdp.Event) bool {
	handle := a.listeners[event.Session]
	if handle != nil {
		handle(event)
	}
	return handle != nil
}

// Close starts to close the page.
func (p *Page) Close() {
	p.attacher.mu.Lock()
	defer p.attacher.mu.Unlock()
	delete(p.attacher.listeners, p.sessionID)
	CloseThen(p.attacher.browser, p.id, func() {})
}

// IsRemote tests whether the browser is unable to use a proxy on our loopback. Its address doesn't show that, because a
// tunnel or a container is also reached on loopback.
func (a *Attacher) IsRemote(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, chrome.LaunchTimeout)
	defer cancel()
	probe, err := egress.NewProbe()
	if err != nil {
		return false, err
	}
	defer probe.Close()

	created, err := cdp.Call(ctx, a.browser, target.CreateBrowserContext, ProxiedContext(probe.Port))
	if err != nil {
		return false, err
	}
	defer Dispose(a.browser, created.BrowserContextID)
	hidden, err := a.OpenHidden(ctx, created.BrowserContextID)
	if err != nil {
		return false, err
	}
	defer hidden.Close()
	if err := hidden.Call(ctx, page.CommandNavigate, page.NavigateParams{URL: probe.URL}, nil); err != nil {
		return false, err
	}
	return !probe.Reached(), nil
}
