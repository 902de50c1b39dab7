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

// result is a line of the results file. Its keys are released: add, never change.
type result struct {
	Row    int             `json:"row"`
	Args   json.RawMessage `json:"args"`
	OK     bool            `json:"ok"`
	Value  json.RawMessage `json:"value"`
	Error  *wire.Error     `json:"error"`
	Effect wire.Effect     `json:"effect"`
}

// standing is what a result means for running its row again.
type standing uint8

const (
	succeeded standing = iota
	// held rows sent nothing, and failed for want of a person, a browser or a
	// valid config, or because the daemon was stopped. That is no verdict on
	// the row, so resuming runs it.
	held
	failed
	// failedActing rows failed after they sent, or may have sent, input.
	failedActing
)

func (r result) standing() standing {
	switch {
	case r.OK:
		return succeeded
	case r.Effect != wire.None || r.Error == nil:
		return failedActing
	}
	switch r.Error.Code {
	case wire.ApprovalRequired, wire.UserInControl, wire.BrowserUnavailable, wire.Usage, wire.Cancelled:
		return held
	}
	return failed
}

// cutOff is the result of a row that was stopped after it began to act.
func cutOff(row int, args json.RawMessage) result {
	return result{Row: row, Args: args, Effect: wire.Unknown,
		Error: wire.Errorf(wire.EffectUnknown, "The batch was stopped after this row began to act.").
			WithHint("Check on the site whether it happened. --resume --retry-acted runs it again.").WithEffect(wire.Unknown)}
}
