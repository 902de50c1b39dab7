package sandbox

import "run-browser/internal/wire"

// HelpOutcome is how a request for help ended.
type HelpOutcome string

// The outcomes.
const (
	Continued    HelpOutcome = "continued"
	Completed    HelpOutcome = "completed"
	Cancelled    HelpOutcome = "cancelled"
	TimedOut     HelpOutcome = "timed_out"
	HelpDisabled HelpOutcome = "disabled"
)

// HelpResult is an outcome, with what the person wrote.
type HelpResult struct {
	Outcome HelpOutcome `json:"outcome"`
	Note    string      `json:"note"`
}

// Help is a script's open request for a person's help.
type Help struct {
	wire.HelpRequest
	// lent says that the person has the space only for this request, and has not taken it.
	lent   bool
	result HelpResult
}

func (sp *space) helpRequest() *wire.HelpRequest {
	if sp.control == nil || sp.control.help == nil {
		return nil
	}
	return new(sp.control.help.HelpRequest)
}
