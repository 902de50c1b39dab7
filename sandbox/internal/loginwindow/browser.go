package loginwindow

import (
	"context"
	"sync"

	proto "github.com/chromedp/cdproto/cdp"

	"run-browser/sandbox/internal/cdp"
	"run-browser/sandbox/internal/chrome"
	"run-browser/sandbox/internal/targets"
)

// browser is a browser that belongs to no daemon. All of its pages are the user's.
type browser struct {
	*targets.Attacher
	conn *cdp.Conn
	// gone is closed once the browser has exited.
	gone chan struct{}
}

// launch starts a browser, and passes the events of its own session to handle.
func launch(ctx context.Context, options chrome.Options, handle func(cdp.Event)) (*browser, error) {
	forgetTabs(options.Profile)
	process, err := chrome.Launch(options)
	if err != nil {
		return nil, err
	}
	b := connect(process.Transport, handle, process.Stop)
	if found, err := chrome.Identify(ctx, b.Browser()); err != nil {
		b.shutDown()
		return nil, process.ExplainUnidentified(ctx, found.Version, err)
	}
	return b, nil
}

// connect handles events in the background until the connection ends, and then calls cleanUp.
func connect(transport cdp.Transport, handle func(cdp.Event), cleanUp func()) *browser {
	var mu sync.Mutex
	b := &browser{conn: cdp.New(transport), gone: make(chan struct{})}
	b.Attacher = targets.NewAttacher(&mu, b.conn, b)
	go func() {
		defer close(b.gone)
		b.conn.Listen(func(event cdp.Event) {
			mu.Lock()
			defer mu.Unlock()
			if !b.DeliverLocked(event) && event.Session == "" {
				handle(event)
			}
		})
		cleanUp()
	}()
	return b
}

func (b *browser) shutDown() {
	b.conn.Close()
	<-b.gone
}

// OwnsContextLocked implements targets.Owner.
func (*browser) OwnsContextLocked(proto.BrowserContextID) bool { return false }

// NeedsPausingLocked implements targets.Owner.
func (*browser) NeedsPausingLocked() bool { return false }
