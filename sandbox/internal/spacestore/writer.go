package spacestore

import (
	"sync"

	"run-browser/internal/privatefile"
)

// Writer writes the file in the background. Each request gets a number, and one write serves all the requests
// made before it. The zero value ignores requests until Start. It is safe for concurrent use.
type Writer struct {
	path     string
	snapshot func() File
	failed   func(err error, written int)

	mu      sync.Mutex
	started bool
	// requested and written are the numbers of the latest request and of the latest one that was served.
	requested, written int
	// wrote is set while the goroutine runs, and is closed after each write.
	wrote chan struct{}
}

// Start makes the writer accept requests. snapshot returns what to write. failed is called when a write fails,
// with the number of the last request before it. Both are called without the writer's lock.
// The daemon's lock file keeps other writers away from the path.
func (w *Writer) Start(path string, snapshot func() File, failed func(err error, written int)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.path, w.snapshot, w.failed, w.started = path, snapshot, failed, true
}

// Request asks for a write, and returns the number to pass to Await. It does no I/O.
func (w *Writer) Request() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.started {
		return 0
	}
	w.requested++
	if w.wrote == nil {
		w.wrote = make(chan struct{})
		go w.run()
	}
	return w.requested
}

// Await returns when the write for a request has finished or failed.
func (w *Writer) Await(request int) {
	for {
		w.mu.Lock()
		written, wrote := w.written, w.wrote
		w.mu.Unlock()
		if written >= request {
			return
		}
		<-wrote
	}
}

// Stop waits for the requested writes. Later requests are ignored, so the file stays as it is.
func (w *Writer) Stop() {
	w.mu.Lock()
	w.started = false
	last := w.requested
	w.mu.Unlock()
	w.Await(last)
}

func (w *Writer) run() {
	for more := true; more; {
		w.mu.Lock()
		request, written := w.requested, w.written
		w.mu.Unlock()
		file := w.snapshot()
		file.Version = version
		if err := privatefile.WriteJSON(w.path, file); err != nil {
			w.failed(err, written)
		}

		w.mu.Lock()
		close(w.wrote)
		w.written, w.wrote = request, nil
		if more = w.requested > request; more {
			w.wrote = make(chan struct{})
		}
		w.mu.Unlock()
	}
}
