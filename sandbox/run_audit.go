package sandbox

import (
	"errors"
	"fmt"
	"os"
	"time"

	"run-browser/internal/audit"
	"run-browser/sandbox/internal/outbox"
	"run-browser/sandbox/policy"
)

const (
	// auditStall is how long one write may delay those who wait for the audit log.
	auditStall = time.Second
	// maxQueuedEntries bounds the memory that a stalled audit log can use.
	maxQueuedEntries = 100_000
)

var (
	errAuditStalled = errors.New("the audit log is locked or slow, so its entries wait in memory")
	errAuditFull    = errors.New("the audit log can't be written, and new entries are being lost")
)

// queuedEntry is an audit entry with the run, if any, that is told if it can't be written.
type queuedEntry struct {
	audit.Entry
	run *Run
}

// newAuditQueue returns the queue through which every audit entry of a Sandbox is written, away from its mutex.
func newAuditQueue(home string) *outbox.Queue[queuedEntry] {
	log := audit.New(AuditFolder(home))
	return outbox.NewQueue(maxQueuedEntries, func(queued queuedEntry) {
		if r := queued.run; r != nil && policy.SecretInText(queued.Target, r.secretsOfOtherSites("")) != "" {
			queued.Target = "(it contains a secret)"
		}
		if err := log.Append(queued.Entry); err != nil {
			reportAuditFailure(queued.run, err)
		}
	})
}

// reportAuditFailure gives a run one notice. Without a run, it writes to the daemon's log.
func reportAuditFailure(r *Run, err error) {
	if r == nil {
		fmt.Fprintln(os.Stderr, err)
		return
	}
	r.notifyAuditFailure(err)
}

func (r *Run) notifyAuditFailure(err error) {
	r.auditFailed.Do(func() { r.Notify("audit", "%v", err) })
}

// queueAudit never blocks, so it may be called with or without the mutex. The run may be nil.
func (s *Sandbox) queueAudit(r *Run, entry audit.Entry) {
	if entry.Time = time.Now(); r != nil {
		entry.Run = r.id
	}
	if !s.audit.Add(queuedEntry{entry, r}) && r != nil {
		r.notifyAuditFailure(errAuditFull)
	}
}

// flushAudit waits until the queued entries are written. The run may be nil.
func (s *Sandbox) flushAudit(r *Run) {
	if !s.audit.Flush(auditStall) {
		reportAuditFailure(r, errAuditStalled)
	}
}

// record writes an entry that belongs to no run.
func (s *Sandbox) record(entry audit.Entry) {
	s.queueAudit(nil, entry)
	s.flushAudit(nil)
}

// recordLocked queues an entry about the space, under the run that leases it.
func (sp *space) recordLocked(entry audit.Entry) {
	entry.Space = sp.name
	sp.sandbox.queueAudit(sp.lessee, entry)
}

// recordLocked queues an entry about the run, under the space that it works in.
func (r *Run) recordLocked(entry audit.Entry) {
	if r.space != nil {
		entry.Space = r.space.name
	} else if r.next != nil {
		entry.Space = r.next.Name
	}
	r.sandbox.queueAudit(r, entry)
}

// Audit writes an entry about the run to the audit log.
func (r *Run) Audit(entry audit.Entry) {
	unlock := r.lock()
	r.recordLocked(entry)
	unlock()
	r.sandbox.flushAudit(r)
}
