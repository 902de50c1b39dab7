package sandbox

import (
	"fmt"
	"os"
	"time"

	"run-browser/internal/audit"
)

// record appends an entry that belongs to no run. A failure goes to the daemon's log.
func (s *Sandbox) record(entry audit.Entry) {
	if err := s.audit.Append(entry); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// recordLocked appends an entry about the space's pages, from under the lock. A run
// that holds the space writes it before its own next entry.
func (sp *space) recordLocked(entry audit.Entry) {
	s := sp.sandbox
	entry.Space, entry.Time = sp.name, time.Now()
	if sp.lessee != nil {
		sp.lessee.unrecorded = append(sp.lessee.unrecorded, entry)
	} else if !s.closed {
		s.background.Go(func() { s.record(entry) })
	}
}

// LastRefusal returns the rule behind the run's latest refusal, and its ask if it made one.
func (r *Run) LastRefusal() (rule, ask string) {
	defer r.lock()()
	return r.lastRefusal.Rule, r.lastRefusal.Ask
}

// Audit appends an entry about the run to the audit log.
func (r *Run) Audit(entry audit.Entry) {
	unlock := r.lock()
	if r.space != nil {
		entry.Space = r.space.name
	} else if r.next != nil {
		entry.Space = r.next.Name
	}
	entries := append(r.unrecorded, entry) //nolint:gocritic // The queue is given up.
	r.unrecorded = nil
	for _, entry := range entries {
		if entry.Kind == audit.KindAsk || entry.Kind == audit.KindDenial && entry.Code != "" {
			r.lastRefusal = entry
		}
	}
	unlock()
	for _, entry := range entries {
		entry.Run = r.id
		if err := r.sandbox.audit.Append(entry); err != nil {
			r.auditFailed.Do(func() { r.Notify("audit", "%v", err) })
			return
		}
	}
}
