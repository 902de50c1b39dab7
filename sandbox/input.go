package sandbox

import (
	"context"

	"run-browser/sandbox/policy"
)

// PermitInput judges input that a helper makes by its page code, such as a choice
// in a list, which the method table would take for a read.
func (r *Run) PermitInput(ctx context.Context) error {
	if err := r.Decide(ctx, r.Policy().Act(policy.SendInput)); err != nil {
		return err
	}
	return r.WillAct(ctx)
}
