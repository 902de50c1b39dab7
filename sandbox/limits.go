package sandbox

import (
	"slices"

	"run-browser/internal/audit"
	"run-browser/sandbox/policy"
)

// limitsIn returns the --allow lists that hold for the run in a space, which may
// be nil: its own, and those on each living space that it has named or been in.
// So what it has read under a limit can't be taken elsewhere by a switch.
func (r *Run) limitsIn(sp *space) []policy.HostList {
	if sp == nil && r.next != nil {
		sp = r.sandbox.findSpace(*r.next)
	}
	var limits []policy.HostList
	if sp != nil {
		limits = slices.Clip(sp.limits)
	}
	for _, other := range r.limited {
		if other != sp && !other.ended {
			limits = append(limits, other.limits...)
		}
	}
	return append(limits, r.limits...)
}

// comeUnder keeps the limits of a space, which may be nil, on the run.
func (r *Run) comeUnder(sp *space) {
	if sp != nil && len(sp.limits) > 0 && !slices.Contains(r.limited, sp) {
		r.limited = append(r.limited, sp)
	}
}

// Outlook is Policy for the space that the run will start in, without taking that.
func (r *Run) Outlook() policy.Policy {
	defer r.lock()()
	if r.next == nil {
		return r.policyIn(nil)
	}
	return r.policyIn(r.sandbox.findSpace(*r.next))
}

// blocked tells of a page's request that was refused.
func (sp *space) blocked(host string, decision policy.Decision) {
	if sp.holder != nil && sp.holder.notices.addBlocked(host, decision.Rule) {
		sp.record(audit.Entry{Kind: audit.KindDenial, Target: host, Rule: decision.Rule, Detail: "a page's request"})
	}
}
