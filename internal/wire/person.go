package wire

import "time"

// The values of Space.Ownership.
const (
	AgentOwned = "agent"
	// Delegated says that a person has control, and is expected to give it back.
	Delegated = "agentDelegatedToUser"
	// UserOwned says that the agent is done with the space, and has left it to the person.
	UserOwned = "user"
)

// HelpRequest is what a script asks of a person. Its prompt is the script's text.
type HelpRequest struct {
	Prompt string `json:"prompt"`
	// Deadline is when the script stops waiting.
	Deadline time.Time `json:"deadline"`
}

// OpControl takes a Control. Only browserctl sends it.
const OpControl Op = "control"

// Control is a person's taking of a space, or else their giving it back.
type Control struct {
	Space int  `json:"space"`
	Take  bool `json:"take,omitempty"`
	// Cancel declines the space's open help request.
	Cancel bool   `json:"cancel,omitempty"`
	Note   string `json:"note,omitempty"`
}
