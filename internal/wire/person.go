package wire

import "time"

// The values of Space.Ownership.
const (
	AgentOwned = "agent"
	// Delegated means that the user has control, and is expected to give it back.
	Delegated = "agentDelegatedToUser"
	// UserOwned means that the agent has finished with the space, and has left it to the user.
	UserOwned = "user"
)

// HelpRequest is a script's request for the user's help. The script wrote its prompt.
type HelpRequest struct {
	Prompt string `json:"prompt"`
	// Deadline is when the script stops waiting.
	Deadline time.Time `json:"deadline"`
}

// OpControl takes a Control. Only browserctl sends it.
const OpControl Op = "control"

// Control takes over a space for the user or, if Take is false, gives it back to the agent.
type Control struct {
	Space int  `json:"space"`
	Take  bool `json:"take,omitempty"`
	// Cancel declines the space's open help request.
	Cancel bool   `json:"cancel,omitempty"`
	Note   string `json:"note,omitempty"`
}
