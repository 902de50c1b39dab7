package wire

import "time"

// HeldLogin is a site that a space is signed in to, and so bound to.
type HeldLogin struct {
	Site string `json:"site"`
	// Until is when the loan ends. It is zero for a login that lasts as long as its space.
	Until time.Time `json:"until,omitzero"`
}
