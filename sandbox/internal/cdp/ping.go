package cdp

import (
	"time"

	"github.com/chromedp/cdproto/browser"
)

// PingInterval is how often Monitor checks on the browser.
const PingInterval = 250 * time.Millisecond

// Monitor calls tick at each PingInterval until the connection ends. While commands are waiting it also pings the
// browser, because a page may take any time to answer but the browser process itself answers at once.
func (c *Conn) Monitor(tick func()) {
	ticker := time.NewTicker(PingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-c.done:
			return
		case <-ticker.C:
		}
		c.mu.Lock()
		waiting := len(c.pending) > 0
		c.mu.Unlock()
		if waiting {
			c.Ping()
		}
		tick()
	}
}

// Ping sends a command that the browser process answers by itself, or returns the one that is still unanswered.
func (c *Conn) Ping() *Pending {
	c.pinging.Lock()
	defer c.pinging.Unlock()
	if !c.ping.unanswered() {
		c.ping, c.pingedAt = c.Send("", browser.CommandGetVersion, nil), time.Now()
	}
	return c.ping
}

// Stalled returns how long the last Ping has gone unanswered, or zero if it was answered.
func (c *Conn) Stalled() time.Duration {
	c.pinging.Lock()
	defer c.pinging.Unlock()
	if !c.ping.unanswered() {
		return 0
	}
	return time.Since(c.pingedAt)
}

func (p *Pending) unanswered() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}
