package helpers

import (
	"context"
	"encoding/json"

	"run-browser/internal/wire"
)

// performAdmitted is perform, but fails with user_in_control if a person holds
// the run's space, or takes it before the call has ended.
func (c *call) performAdmitted(ctx context.Context, given []json.RawMessage) (value any, err error) {
	if c.helper.namesSpace || c.helper.kind == blocking {
		return c.perform(ctx, given)
	}
	ctx, leave := c.run.Admit(ctx)
	defer leave()
	if !wire.HasCode(context.Cause(ctx), wire.UserInControl) {
		value, err = c.perform(ctx, given)
	}
	if cause := context.Cause(ctx); wire.HasCode(cause, wire.UserInControl) {
		return nil, cause
	}
	return value, err
}
