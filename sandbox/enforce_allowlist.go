package sandbox

import (
	"slices"

	"run-browser/sandbox/policy"
)

// limitsInLocked returns the --allow lists that hold for the run in a space, which may
// be nil: its own, and those on each living space that it has named or been in.
// So what it has read under a limit can't be taken elsewhere by a switch.
func (r *Run) limitsInLocked(sp *space) []policy.HostList {
	if sp == nil && r.next != nil {
		sp = r.sandbox.findSpaceLocked(*r.next)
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

// inheritAllowlistLocked keeps the limits of a space, which may be nil, on the run.
func (r *Run) inheritAllowlistLocked(sp *space) {
	if sp != nil && len(sp.limits) > 0 && !slices.Contains(r.limited, sp) {
		r.limited = append(r.limited, sp)
	}
}

// StartingPolicy is Policy for the space that the run will start in, without taking that.
func (r *Run) StartingPolicy() policy.Policy {
	defer r.lock()()
	if r.next == nil {
		return r.policyInLocked(nil)
	}
	return r.policyInLocked(r.sandbox.findSpaceLocked(*r.next))
}
