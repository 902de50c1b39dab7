// Package auditlog builds a daemon's audit entries, and writes them in order without making their sender wait.
package auditlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"run-browser/internal/audit"
	"run-browser/sandbox/internal/outbox"
	"run-browser/sandbox/policy"
)

const (
	// maxStall is how long one write may delay those who wait for the audit log.
	maxStall = time.Second
	// maxQueuedEntries bounds the memory that a stalled audit log can use.
	maxQueuedEntries = 100_000
)

var (
	errStalled = errors.New("the audit log is locked or slow, so its entries wait in memory")
	errFull    = errors.New("the audit log can't be written, and new entries are being lost")
)

// Folder returns the folder of the audit log within a state folder.
func Folder(home string) string { return filepath.Join(home, "audit") }

// Source is the run that some entries belong to.
type Source struct {
	ID string
	// Secrets returns the values that must not appear in an entry's target.
	Secrets func() []string
	// Failed is told, once, if the log can't be written.
	Failed func(error)

	reported sync.Once
}

// report writes to the daemon's log if there is no source.
func (s *Source) report(err error) {
	if s == nil {
		fmt.Fprintln(os.Stderr, err)
		return
	}
	s.reported.Do(func() { s.Failed(err) })
}

type queued struct {
	audit.Entry
	source *Source
}

// Queue writes entries in the background. It is safe for concurrent use. In its methods, the source may be nil.
type Queue struct{ entries *outbox.Queue[queued] }

// NewQueue returns the queue of a state folder's audit log.
func NewQueue(home string) Queue {
	log := audit.New(Folder(home))
	return Queue{outbox.NewQueue(maxQueuedEntries, func(next queued) {
		if next.source != nil && policy.SecretInText(next.Target, next.source.Secrets()) != "" {
			next.Target = "(it contains a secret)"
		}
		if err := log.Append(next.Entry); err != nil {
			next.source.report(err)
		}
	})}
}

// Add queues an entry. It never blocks, so it may be called under a lock.
func (q Queue) Add(source *Source, entry audit.Entry) {
	if entry.Time = time.Now(); source != nil {
		entry.Run = source.ID
	}
	if !q.entries.Add(queued{entry, source}) && source != nil {
		source.report(errFull)
	}
}

// Flush waits until the queued entries are written.
func (q Queue) Flush(source *Source) {
	if !q.entries.Flush(maxStall) {
		source.report(errStalled)
	}
}

// Write queues an entry that belongs to no run, and waits until it is written.
func (q Queue) Write(entry audit.Entry) {
	q.Add(nil, entry)
	q.Flush(nil)
}
