package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/outbox"
	"run-browser/sandbox/internal/weburl"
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
	entry.Space, entry.Logins = sp.name, strings.Join(sp.logins.Sites(), ",")
	sp.sandbox.queueAudit(sp.lessee, entry)
}

// recordLocked queues an entry about the run, under the space that it works in.
func (r *Run) recordLocked(entry audit.Entry) {
	switch sp := r.space; {
	case sp != nil:
		entry.Space, entry.Logins = sp.name, strings.Join(sp.logins.Sites(), ",")
		if entry.Kind == audit.KindDenial && entry.Origin+entry.Target == "" && sp.current != nil && sp.lessee == r {
			entry.Origin = policy.Origin(sp.current.main.url)
		}
	case r.next != nil:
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

// recordPageLocked queues an entry that a page has caused, within the space's budget. What the user does is left out.
// The tab is nil for a worker.
func (sp *space) recordPageLocked(t *tab, entry audit.Entry) {
	byUser := sp.takeover != nil || t != nil && t.loan != nil && sp.lessee == nil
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
	if entry, writes := requestEntry(method, address); writes {
		sp.recordPageLocked(t, entry)
	}
}

func requestEntry(method, address string) (entry audit.Entry, writes bool) {
	if method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions {
		return entry, false
	}
	u, onWeb := weburl.Parse(address)
	if !onWeb {
		return entry, false
	}
	return audit.Entry{Kind: audit.KindRequest, Target: u.Host, Detail: plain.Line(method, 20)}, true
}

// recordFetch records a request that the daemon is about to send for the script, if it may write.
func (r *Run) recordFetch(method string, u *url.URL) {
	if entry, writes := requestEntry(method, u.String()); writes {
		r.Audit(entry)
	}
}

// recordDownloadLocked records a download that was saved, or that a rule refused.
func (d *download) recordDownloadLocked(failure error) {
	if failure == nil {
		d.space.recordPageLocked(nil, audit.Entry{Kind: audit.KindFile, Target: d.Path, Detail: "downloaded"})
	} else if refusal := wire.AsError(failure, wire.PageError); refusal.Code == wire.Denied || refusal.Code == wire.Limit {
		d.space.recordPageLocked(nil, audit.Entry{Kind: audit.KindDenial, Target: d.Name, Code: refusal.Code, Rule: ruleOf(refusal), Detail: "a download"})
	}
}

// ruleOf names the rule behind a refusal, including one that did not come from the policy.
func ruleOf(refusal *wire.Error) string {
	if refusal.Rule == "" && refusal.Ask != "" {
		return "the user's answer to " + refusal.Ask
	}
	return cmp.Or(refusal.Rule, policy.Never("").Rule)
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
