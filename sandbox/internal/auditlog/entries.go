package auditlog

import (
	"cmp"
	"net/http"

	"run-browser/internal/audit"
	"run-browser/internal/plain"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/weburl"
	"run-browser/sandbox/policy"
)

// ByUser returns the entry for something that the user did to a site's login.
func ByUser(site, what string) audit.Entry {
	return audit.Entry{Kind: audit.KindPerson, Target: site, Detail: what}
}

// Request returns the entry for a request, and reports whether it may write and so needs one.
func Request(method, address string) (entry audit.Entry, writes bool) {
	if method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions {
		return entry, false
	}
	u, onWeb := weburl.Parse(address)
	if !onWeb {
		return entry, false
	}
	return audit.Entry{Kind: audit.KindRequest, Target: u.Host, Detail: plain.Line(method, 20)}, true
}

// Download returns the entry for a download, and reports whether it needs one because it was saved or a rule refused it.
func Download(name, path string, failure error) (entry audit.Entry, needed bool) {
	if failure == nil {
		return audit.Entry{Kind: audit.KindFile, Target: path, Detail: "downloaded"}, true
	}
	refusal := wire.AsError(failure, wire.PageError)
	entry = audit.Entry{Kind: audit.KindDenial, Target: name, Code: refusal.Code, Rule: RuleOf(refusal), Detail: "a download"}
	return entry, refusal.Code == wire.Denied || refusal.Code == wire.Limit
}

// RuleOf names the rule behind a refusal, including one that did not come from the policy.
func RuleOf(refusal *wire.Error) string {
	if refusal.Rule == "" && refusal.Ask != "" {
		return "the user's answer to " + refusal.Ask
	}
	return cmp.Or(refusal.Rule, policy.Never("").Rule)
}
