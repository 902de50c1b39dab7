// Package ctxsync provides waits that a context can cancel.
package ctxsync

import (
	"context"
	"sync"
	"time"
)

// Cond is like sync.Cond, but its waits end with a context. L must be set before its first use.
type Cond struct {
	L       sync.Locker
	changed chan struct{}
}

// BroadcastLocked wakes everything that is waiting.
func (c *Cond) BroadcastLocked() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// BroadcastAfter broadcasts after a delay, for conditions that become true as time passes.
func (c *Cond) BroadcastAfter(delay time.Duration) {
	time.AfterFunc(delay, func() {
		c.L.Lock()
		defer c.L.Unlock()
		c.BroadcastLocked()
	})
}

// NextLocked returns a channel that is closed at the next broadcast.
func (c *Cond) NextLocked() <-chan struct{} {
	if c.changed == nil {
		c.changed = make(chan struct{})
	}
	return c.changed
}

// Await returns once done returns true. It calls done under the lock, at once and after each broadcast.
func (c *Cond) Await(ctx context.Context, done func() bool) error {
	for {
		c.L.Lock()
		if done() {
			c.L.Unlock()
			return nil
		}
		changed := c.NextLocked()
		c.L.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// AwaitFor is like Await, but has a timeout. It reports whether done returned true in time.
func (c *Cond) AwaitFor(ctx context.Context, timeout time.Duration, done func() bool) (bool, error) {
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if c.Await(bounded, done) == nil {
		return true, nil
	}
	return false, context.Cause(ctx)
}
