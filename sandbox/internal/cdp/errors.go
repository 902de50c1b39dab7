package cdp

import "slices"

// Error is an error that the browser returned for a command.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    string `json:"data"`
}

func (e *Error) Error() string {
	if e.Data != "" {
		return e.Message + ": " + e.Data
	}
	return e.Message
}

// InvalidParams reports whether the browser rejected the command's parameters.
func (e *Error) InvalidParams() bool { return e.Code == -32602 }

// Interrupted reports whether the document went away after the command may have started to run.
func (e *Error) Interrupted() bool {
	return e.Message == "Execution context was destroyed." || e.Message == "Inspected target navigated or closed"
}

// DocumentGone reports whether the document had already gone, so that the command did not run.
func (e *Error) DocumentGone() bool {
	return slices.Contains([]string{
		"Cannot find context with specified id",
		"Cannot find default execution context",
		"uniqueContextId not found",
		"Not attached to an active page",
		"No frame for given id found",
		"Frame with the given id was not found.",
		"Session with given id not found.",
		"Node with given id does not belong to the document",
	}, e.Message)
}
