package wire

import "time"

// OpStates lists the saved states, and OpRemoveState takes the name of one.
const (
	OpStates      Op = "states"
	OpRemoveState Op = "removeState"
)

// SavedState describes what saveState has stored, without any of its values.
type SavedState struct {
	Name        string    `json:"name"`
	Sites       []string  `json:"sites"`
	Cookies     int       `json:"cookies"`
	StorageKeys int       `json:"storageKeys"`
	Saved       time.Time `json:"saved,omitzero"`
	// Problem says why the file can't be read.
	Problem string `json:"problem,omitempty"`
}
