// Package tail keeps the end of what a process writes.
package tail

import "sync"

// Buffer is a writer that keeps only the last bytes written to it.
type Buffer struct {
	mu   sync.Mutex
	size int
	data []byte
}

// New returns a Buffer that keeps size bytes.
func New(size int) *Buffer { return &Buffer{size: size} }

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	if excess := len(b.data) - b.size; excess > 0 {
		b.data = b.data[:copy(b.data, b.data[excess:])]
	}
	return len(p), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}
