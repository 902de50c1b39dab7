package sandbox

import "run-browser/sandbox/internal/outbox"

// notifyLocked gives a notice to the run that leases the space, or keeps it for the next run.
func (sp *space) notifyLocked(kind, format string, args ...any) {
	if sp.takeover != nil && revealsUserActivity(kind) {
		return
	}
	notice := outbox.NewNotice(kind, format, args...)
	if sp.leaseholder != nil {
		sp.leaseholder.notices.Add(notice)
	} else if len(sp.notices) < outbox.MaxNotices {
		sp.notices = append(sp.notices, notice)
	}
}

// Notify gives the caller of `run` one line on stderr.
func (r *Run) Notify(kind, format string, args ...any) {
	r.notices.Add(outbox.NewNotice(kind, format, args...))
}
