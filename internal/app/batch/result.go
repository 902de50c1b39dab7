package batch

import (
	"encoding/json"

	"run-browser/internal/wire"
)

// Outcome is how one row's run ended.
type Outcome struct {
	Value  json.RawMessage
	Error  *wire.Error
	Effect wire.Effect
}

// result is a line of the results file. Users depend on its keys, so add new ones but never change them.
type result struct {
	Row    int             `json:"row"`
	Args   json.RawMessage `json:"args"`
	OK     bool            `json:"ok"`
	Value  json.RawMessage `json:"value"`
	Error  *wire.Error     `json:"error"`
	Effect wire.Effect     `json:"effect"`
}

// rowStatus classifies a result, to decide whether a resume runs its row again.
type rowStatus uint8

const (
	succeeded rowStatus = iota
	// blocked rows sent nothing. They failed because they needed the user, a browser or a valid config, or because the
	// daemon was stopped. The row itself isn't at fault, so a resume runs it again.
	blocked
	failed
	// failedActing rows failed after they sent, or may have sent, input.
	failedActing
)

func (r result) status() rowStatus {
	switch {
	case r.OK:
		return succeeded
	case r.Effect != wire.None || r.Error == nil:
		return failedActing
	}
	switch r.Error.Code {
	case wire.ApprovalRequired, wire.UserInControl, wire.BrowserUnavailable, wire.Usage, wire.Cancelled:
		return blocked
	}
	return failed
}

// interruptedResult returns the result of a row that was stopped after it began to act.
func interruptedResult(row int, args json.RawMessage) result {
	return result{Row: row, Args: args, Effect: wire.Unknown,
		Error: wire.Errorf(wire.EffectUnknown, "The batch was stopped after this row began to act.").
			WithHint("Check on the site whether it happened. --resume --retry-acted runs it again.").WithEffect(wire.Unknown)}
}
