package ctxsync

import (
	"context"
	"sync"
)

// Mutex is a mutex whose Acquire can be cancelled. The zero value is unlocked.
type Mutex struct {
	once  sync.Once
	token chan struct{}
}

func (m *Mutex) channel() chan struct{} {
	m.once.Do(func() { m.token = make(chan struct{}, 1) })
	return m.token
}

// Acquire locks the mutex, unless ctx ends first.
func (m *Mutex) Acquire(ctx context.Context) error {
	select {
	case m.channel() <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// TryAcquire locks the mutex if it is free, and reports whether it was.
func (m *Mutex) TryAcquire() bool {
	select {
	case m.channel() <- struct{}{}:
		return true
	default:
		return false
	}
}

// Release unlocks the mutex.
func (m *Mutex) Release() { <-m.channel() }
