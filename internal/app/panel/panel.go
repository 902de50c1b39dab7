// Package panel serves the page on which the user watches spaces, takes them over and answers approval requests. The
// page's files contain no data. Everything that it shows and does goes through one WebSocket, which requires the
// panel's key.
package panel

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"sync"
	"time"

	"run-browser/internal/endpoint"
	"run-browser/internal/wire"
	"run-browser/sandbox"
)

// Options configure a Panel.
type Options struct {
	Sandbox     *sandbox.Sandbox
	AuditFolder string
	// Enter and Leave are called when a page connects and disconnects. If Enter returns false, the page is refused.
	Enter func() bool
	Leave func()
}

// Panel is the panel of one daemon.
type Panel struct {
	options Options
	// key is the secret in the panel's link. It is only kept in memory, so it changes with each daemon.
	key      string
	running  context.Context
	stop     context.CancelFunc
	sessions sync.WaitGroup

	mu     sync.Mutex
	server *http.Server
	origin string
	// open counts the connected pages.
	open int
	// ticket can be used once in place of the key, within ticketLife of when it was issued.
	ticket string
	issued time.Time
}

const ticketLife = time.Minute

// New returns a Panel. It doesn't listen until a link is requested.
func New(options Options) *Panel {
	p := &Panel{options: options, key: rand.Text()}
	p.running, p.stop = context.WithCancel(context.Background())
	options.Sandbox.OnAsk(func(wire.Ask) { p.openOnDesktop() })
	return p
}

// Link returns the secret address of the panel.
func (p *Panel) Link() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.linkWith(p.key)
}

func (p *Panel) linkWith(key string) (string, error) {
	if p.running.Err() != nil {
		return "", wire.Errorf(wire.BrowserUnavailable, "the daemon is stopping")
	}
	if p.server == nil {
		listener, err := p.options.Sandbox.ListenForPanel()
		if err != nil {
			return "", endpoint.Blocked("the panel can't listen on loopback", err)
		}
		p.origin = "http://" + listener.Addr().String()
		p.server = &http.Server{Handler: p.handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
		// Serve returns when the server is closed.
		p.sessions.Go(func() { _ = p.server.Serve(listener) })
	}
	return p.origin + "/?key=" + key, nil
}

// Close disconnects every page, and stops listening.
func (p *Panel) Close() {
	p.mu.Lock()
	p.stop()
	if p.server != nil {
		_ = p.server.Close()
	}
	p.mu.Unlock()
	p.sessions.Wait()
}

func (p *Panel) isTicket(given string) bool {
	return p.ticket != "" && time.Since(p.issued) < ticketLife && same(given, p.ticket)
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// knows reports whether admit would accept the given key or ticket.
func (p *Panel) knows(given string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return same(given, p.key) || p.isTicket(given)
}

// admit registers a page that has the key or the ticket, and uses the ticket up. It returns nil for any other page.
func (p *Panel) admit(given string) (leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.running.Err() != nil:
		return nil
	case p.isTicket(given):
		p.ticket = ""
	case !same(given, p.key):
		return nil
	}
	p.open++
	p.sessions.Add(1)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.open--
		p.sessions.Done()
	}
}
