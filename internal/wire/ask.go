package wire

import "time"

// OpAsks lists the open approval requests, and OpAnswer takes an Answer. OpPreflight takes a Script's flags and returns
// a Preflight.
const (
	OpAsks      Op = "asks"
	OpAnswer    Op = "answer"
	OpPreflight Op = "preflight"
)

// Ask is an approval request that is waiting for the user. No field contains a control code.
type Ask struct {
	ID string `json:"id"`
	// Space is the name of the space. For runs without one, it describes those runs.
	Space string `json:"space"`
	// Action is one sentence: what needs approval, and why.
	Action string `json:"action"`
	Rule   string `json:"rule"`
	Origin string `json:"origin,omitempty"`
	// Role and Name describe the control, and come from the page.
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`
	// Detail is the script's code or the URL, truncated.
	Detail string `json:"detail,omitempty"`
	// Tab and Box locate the control.
	Tab string `json:"tab,omitempty"`
	Box *Box   `json:"box,omitempty"`
	// Shared is set if one approval covers every run of a batch.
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

// Answer is the user's answer to an Ask.
type Answer struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	// ForSpace approves until the space ends, rather than for one use.
	ForSpace bool `json:"forSpace,omitempty"`
}

// Stop contains the parameters of OpStop.
type Stop struct {
	// ByPerson is set if browserctl sent the request.
	ByPerson bool `json:"byPerson,omitempty"`
}

// NoSuchAsk returns the error for an id that matches no open Ask.
func NoSuchAsk(id string) *Error {
	return Errorf(NotFound, "there is no open approval request %.40q", id).WithHint("It was answered, or has expired; `run asks` lists the open ones.")
}
