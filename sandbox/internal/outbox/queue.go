// Package outbox delivers notices and audit entries in order, and never blocks the code that adds them.
package outbox

import (
	"sync"
	"time"
)

// Queue passes items to a function that may block. It is safe for concurrent use.
type Queue[T any] struct {
	deliver  func(T)
	capacity int

	mu      sync.Mutex
	waiting []T
	// added and delivered count the items. A goroutine delivers them while the counts differ.
	added, delivered int
	// since is when the current delivery began, and progress is closed when it ends.
	since    time.Time
	progress chan struct{}
}

// NewQueue returns a queue in which up to capacity items can wait.
func NewQueue[T any](capacity int, deliver func(T)) *Queue[T] {
	return &Queue[T]{deliver: deliver, capacity: capacity, progress: make(chan struct{})}
}

// Add queues an item. It reports false, and drops the item, if the queue is full.
func (q *Queue[T]) Add(item T) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= q.capacity {
		return false
	}
	if q.added == q.delivered {
		q.since = time.Now()
		go q.drain()
	}
	q.waiting = append(q.waiting, item)
	q.added++
	return true
}

func (q *Queue[T]) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		item := q.waiting[0]
		clear(q.waiting[:1])
		q.waiting = q.waiting[1:]
		q.mu.Unlock()
		q.deliver(item)
		q.mu.Lock()
		q.delivered++
		close(q.progress)
		q.since, q.progress = time.Now(), make(chan struct{})
	}
}

// Flush waits for the items that have been added so far. It gives up and reports false
// once a single delivery has taken longer than maxStall. The items then stay in the queue.
func (q *Queue[T]) Flush(maxStall time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for goal := q.added; q.delivered < goal; {
		progress, left := q.progress, maxStall-time.Since(q.since)
		if left <= 0 {
			return false
		}
		q.mu.Unlock()
		select {
		case <-progress:
		case <-time.After(left):
		}
		q.mu.Lock()
	}
	return true
}
