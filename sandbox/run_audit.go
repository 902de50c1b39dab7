package sandbox

import (
	"context"
	"net/url"
	"strings"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/auditlog"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// recordLocked queues an entry about the space, under the run that leases it.
func (sp *space) recordLocked(entry audit.Entry) {
	entry.Space, entry.Logins = sp.name, strings.Join(sp.logins.Sites(), ",")
	var source *auditlog.Source
	if sp.leaseholder != nil {
		source = &sp.leaseholder.audit
	}
	sp.sandbox.audit.Add(source, entry)
}

// recordLocked queues an entry about the run, under the space that it works in.
func (r *Run) recordLocked(entry audit.Entry) {
	switch sp := r.space; {
	case sp != nil:
		entry.Space, entry.Logins = sp.name, strings.Join(sp.logins.Sites(), ",")
		if entry.Kind == audit.KindDenial && entry.Origin+entry.Target == "" && sp.current != nil && sp.leaseholder == r {
			entry.Origin = policy.Origin(sp.current.main.url)
		}
	case r.next != nil:
		entry.Space = r.next.Name
	}
	r.sandbox.audit.Add(&r.audit, entry)
}

// Audit writes an entry about the run to the audit log.
func (r *Run) Audit(entry audit.Entry) {
	unlock := r.lock()
	r.recordLocked(entry)
	unlock()
	r.sandbox.audit.Flush(&r.audit)
}

// recordPageLocked queues an entry that a page has caused, within the space's budget. What the user does is left out.
// The tab is nil for a worker.
func (sp *space) recordPageLocked(t *tab, entry audit.Entry) {
	byUser := sp.takeover != nil || t != nil && t.loan != nil && sp.leaseholder == nil
	if !byUser && sp.network.audited.Admit(&entry) {
		sp.recordLocked(entry)
	}
}

// recordOpenedLocked records the origin of the tab's new page, if the space has a login.
func (t *tab) recordOpenedLocked() {
	if origin, _ := weburl.OriginAndSite(t.main.url); origin != "" && !t.stub && t.space.logins.Count() > 0 {
		t.space.recordPageLocked(t, audit.Entry{Kind: audit.KindPage, Origin: origin, Detail: "opened"})
	}
}

// recordRequestLocked records a request that is leaving a space with a login, if it may write.
func (sp *space) recordRequestLocked(t *tab, method, address string) {
	if sp.logins.Count() == 0 {
		return
	}
	if entry, writes := auditlog.Request(method, address); writes {
		sp.recordPageLocked(t, entry)
	}
}

// recordFetch records a request that the daemon is about to send for the script, if it may write.
func (r *Run) recordFetch(method string, u *url.URL) {
	if entry, writes := auditlog.Request(method, u.String()); writes {
		r.Audit(entry)
	}
}

// recordRefusal records a refusal of the helper call that ctx belongs to, whose subject Run.Call would not know.
func (r *Run) recordRefusal(ctx context.Context, target, rule string, code wire.Code) {
	defer r.lock()()
	trace := traceOf(ctx)
	if trace != nil {
		trace.refused = true
	}
	r.recordLocked(audit.Entry{Kind: audit.KindDenial, Helper: trace.helperName(), Target: target, Rule: rule, Code: code})
}

// recordRefusedFile records a file that a local page asked for and may not read.
func (sp *space) recordRefusedFile(path string) {
	defer sp.sandbox.lock()()
	sp.recordPageLocked(nil, audit.Entry{Kind: audit.KindDenial, Target: path, Code: wire.Denied, Rule: "the folder of a local page", Detail: "a page's request"})
}
