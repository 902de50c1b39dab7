package sandbox

import (
	"slices"

	"run-browser/sandbox/policy"
)

// limitsInLocked returns the --allow lists that apply to the run in a space, which may be nil. They are the run's own
// list, and the lists of every open space that it has named or used. A script therefore can't escape a list by
// switching spaces.
func (r *Run) limitsInLocked(sp *space) []policy.HostList {
	if sp == nil {
		sp = r.nextSpaceLocked()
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

// inheritAllowlistLocked applies a space's --allow lists to the run from now on. The space may be nil.
func (r *Run) inheritAllowlistLocked(sp *space) {
	if sp != nil && len(sp.limits) > 0 && !slices.Contains(r.limited, sp) {
		r.limited = append(r.limited, sp)
	}
}

// StartingPolicy returns the policy of the space that the run will start in, without leasing that space.
func (r *Run) StartingPolicy() policy.Policy {
	defer r.lock()()
	return r.policyInLocked(r.nextSpaceLocked())
}
