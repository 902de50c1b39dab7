// Package spare creates browser contexts, and keeps one ready with a blank page, because opening a window and starting
// a renderer take longer than loading a small page. A context is given out once, and never comes back.
package spare

import (
	"context"
	"sync"
	"time"

	proto "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"run-browser/sandbox/internal/cdp"
)

const (
	// refillDelay lets a small page load in the context that was just taken, before the browser is busy with the next.
	refillDelay = 100 * time.Millisecond
	// answerTimeout is how long a spare page's renderer may take to show that it is alive.
	answerTimeout = time.Second
)

// Context is a browser context that nothing has used.
type Context struct {
	ID proto.BrowserContextID
	// Page is set if the context has a blank page, which is attached and waits for the debugger.
	Page *target.EventAttachedToTarget
}

// Pool creates the contexts of one browser.
type Pool struct {
	conn   *cdp.Conn
	params target.CreateBrowserContextParams
	// keepsSpare is false for a browser in which a user would see the spare's window.
	keepsSpare bool

	mu    sync.Mutex
	taken int
	// next is the spare, and ready is closed once it has been prepared. Both are nil if there is none.
	next  *Context
	ready chan struct{}
	// opening has the contexts whose page has been requested.
	opening map[proto.BrowserContextID]*Context
}

// NewPool returns a pool that creates contexts with those parameters.
func NewPool(conn *cdp.Conn, params target.CreateBrowserContextParams, keepsSpare bool) *Pool {
	return &Pool{conn: conn, params: params, keepsSpare: keepsSpare, opening: map[proto.BrowserContextID]*Context{}}
}

// Take returns the spare context, or else a new one. If ctx ends first, the context is disposed of when it arrives.
func (p *Pool) Take(ctx context.Context) (Context, error) {
	p.mu.Lock()
	next, ready := p.next, p.ready
	p.next, p.ready = nil, nil
	p.taken++
	p.mu.Unlock()

	type outcome struct {
		created Context
		err     error
	}
	done := make(chan outcome)
	go func() {
		created, err := p.spareOrNew(context.WithoutCancel(ctx), next, ready)
		time.AfterFunc(refillDelay, p.Refill)
		select {
		case done <- outcome{created, err}:
		case <-ctx.Done():
			p.dispose(created.ID)
		}
	}()
	select {
	case result := <-done:
		return result.created, result.err
	case <-ctx.Done():
		return Context{}, context.Cause(ctx)
	}
}

func (p *Pool) spareOrNew(ctx context.Context, next *Context, ready chan struct{}) (Context, error) {
	if next != nil {
		<-ready
		if next.Page != nil && p.answers(ctx, next.Page.SessionID) {
			return *next, nil
		}
		p.dispose(next.ID)
	}
	id, err := p.create(ctx)
	return Context{ID: id}, err
}

func (p *Pool) answers(ctx context.Context, session target.SessionID) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return p.conn.Send(string(session), page.CommandGetFrameTree, nil).Wait(ctx, nil) == nil
}

func (p *Pool) create(ctx context.Context) (proto.BrowserContextID, error) {
	var created target.CreateBrowserContextResult
	err := p.conn.Send("", target.CommandCreateBrowserContext, p.params).Wait(ctx, &created)
	return created.BrowserContextID, err
}

func (p *Pool) dispose(id proto.BrowserContextID) {
	if id != "" {
		p.conn.Send("", target.CommandDisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: id})
	}
}

// Refill prepares a spare, and returns when it is ready. Someone who has needed only one context gets none.
func (p *Pool) Refill() {
	p.mu.Lock()
	if !p.keepsSpare || p.taken < 2 || p.next != nil {
		p.mu.Unlock()
		return
	}
	next, ready := &Context{}, make(chan struct{})
	p.next, p.ready = next, ready
	p.mu.Unlock()
	defer close(ready)

	// After a failure the spare has no page, so Take tries again and reports the error.
	var err error
	if next.ID, err = p.create(context.Background()); err != nil {
		return
	}
	p.mu.Lock()
	p.opening[next.ID] = next
	p.mu.Unlock()
	params := target.CreateTargetParams{URL: "about:blank", BrowserContextID: next.ID, NewWindow: new(true)}
	_ = p.conn.Send("", target.CommandCreateTarget, params).Wait(context.Background(), nil)
	p.mu.Lock()
	delete(p.opening, next.ID)
	p.mu.Unlock()
}

// Keep reports whether a newly attached target is a spare's page, which the caller must then leave alone.
func (p *Pool) Keep(event target.EventAttachedToTarget) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := p.opening[event.TargetInfo.BrowserContextID]
	if next == nil || next.Page != nil || event.TargetInfo.Type != "page" {
		return false
	}
	next.Page = &event
	return true
}
