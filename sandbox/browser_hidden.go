package sandbox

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

// detectRemote tests whether the browser can use a proxy on our loopback. Its address doesn't show that, because a
// tunnel or a container is also reached on loopback.
func (b *browser) detectRemote(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	probe, err := egress.NewProbe()
	if err != nil {
		return err
	}
	defer probe.Close()

	created, err := browserCall(ctx, b, target.CreateBrowserContext, proxiedContext(probe.Port))
	if err != nil {
		return err
	}
	defer b.dispose(created.BrowserContextID)
	hidden, err := b.openHiddenPage(ctx, created.BrowserContextID)
	if err != nil {
		return err
	}
	defer hidden.close()
	if err := hidden.Call(ctx, page.CommandNavigate, page.NavigateParams{URL: probe.URL}, nil); err != nil {
		return err
	}
	defer b.sandbox.lock()()
	b.attachment.remote = !probe.Reached()
	return nil
}

// hiddenPage is a page of our own in an attached browser. It has no tab and leaves no history.
type hiddenPage struct {
	browser *browser
	id      target.ID
	session string
}

// openHiddenPage opens a hidden page in a context, or in the user's profile if the context is "".
func (b *browser) openHiddenPage(ctx context.Context, in proto.BrowserContextID) (*hiddenPage, error) {
	created, err := browserCall(ctx, b, target.CreateTarget, target.CreateTargetParams{
		URL: blankURL, BrowserContextID: in, Hidden: new(true), Background: new(true),
	})
	if err != nil {
		return nil, err
	}
	p, err := b.attachToPage(ctx, created.TargetID)
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// attachToPage attaches to a page that belongs to no space. Even with an error, the result can be closed.
func (b *browser) attachToPage(ctx context.Context, id target.ID) (*hiddenPage, error) {
	p := &hiddenPage{browser: b, id: id}
	attached := make(chan string, 1)
	unlock := b.sandbox.lock()
	c := b.attachToLocked(p.id, func(session target.SessionID) { attached <- string(session) })
	unlock()
	if err := c.reply.Wait(ctx, nil); err != nil {
		if refusal, ok := errors.AsType[*cdp.Error](err); ok && refusal.Message == "Not allowed" {
			return p, chrome.DevToolsDisabled()
		}
		return p, cdp.Translate(err)
	}
	p.session = <-attached
	return p, nil
}

// Call sends a command to the page.
func (p *hiddenPage) Call(ctx context.Context, method string, params, result any) error {
	return cdp.Translate(p.browser.conn.Send(p.session, method, params).Wait(ctx, result))
}

// listen passes the page's events to handle, which must not wait.
func (p *hiddenPage) listen(handle func(cdp.Event)) {
	defer p.browser.sandbox.lock()()
	p.browser.attachment.hiddenPages[p.session] = handle
}

func (p *hiddenPage) close() {
	defer p.browser.sandbox.lock()()
	delete(p.browser.attachment.hiddenPages, p.session)
	p.browser.closeTarget(p.id)
}
