package wire

import "time"

// OpAsks lists the open Asks, OpAnswer takes an Answer, and OpPreflight takes
// a Script's flags and returns a Preflight.
const (
	OpAsks      Op = "asks"
	OpAnswer    Op = "answer"
	OpPreflight Op = "preflight"
)

// Ask is a question that waits for a person. No field holds a control code.
type Ask struct {
	ID string `json:"id"`
	// Space is the name of the space, or says which runs it is for if they have none.
	Space string `json:"space"`
	// Action is one sentence: what needs approval, and why.
	Action string `json:"action"`
	Rule   string `json:"rule"`
	Origin string `json:"origin,omitempty"`
	// Role and Name are the page's own words for the control.
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`
	// Detail is the script's code, or the URL, cut short.
	Detail string `json:"detail,omitempty"`
	// Tab and Box say where the control was.
	Tab string `json:"tab,omitempty"`
	Box *Box   `json:"box,omitempty"`
	// Shared says that one approval serves every run of a batch.
	Shared  bool      `json:"shared,omitempty"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

// Box is a rectangle of a tab's viewport, in CSS pixels.
type Box struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Answer is a person's answer to an Ask.
type Answer struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	// ForSpace approves for the life of the space, rather than for one use.
	ForSpace bool `json:"forSpace,omitempty"`
}

// Stop holds the parameters of OpStop.
type Stop struct {
	// ByPerson says that browserctl sent it.
	ByPerson bool `json:"byPerson,omitempty"`
}

// NoSuchAsk is the error for an id that names no open Ask.
func NoSuchAsk(id string) *Error {
	return Errorf(NotFound, "there is no open ask %.40q", id).WithHint("It was answered, or has expired; `run asks` lists the open ones.")
}
