package wire

import "time"

// HeldLogin is a site that a space is signed in to, and so bound to.
type HeldLogin struct {
	Site string `json:"site"`
	// Until is when the loan ends. It is zero for a login that lasts as long as its space.
	Until time.Time `json:"until,omitzero"`
}

// OpVault takes a VaultRequest, and gives a VaultState. OpRecall takes a site, and ends its loans.
const (
	OpVault  Op = "vault"
	OpRecall Op = "recall"
)

// The verbs of a VaultRequest. VaultPrepare only finds out what VaultAdd would need.
const (
	VaultList    = "list"
	VaultPrepare = "prepare"
	VaultAdd     = "add"
	VaultRemove  = "remove"
	VaultLock    = "lock"
	VaultUnlock  = "unlock"
)

// VaultRequest is what a person wants of the vault. It must never be logged.
type VaultRequest struct {
	Verb       string   `json:"verb"`
	Site       string   `json:"site,omitempty"`
	User       string   `json:"user,omitempty"`
	Password   string   `json:"password,omitempty"`
	Passphrase string   `json:"passphrase,omitempty"`
	Command    []string `json:"command,omitempty"`
}

// VaultState describes the vault, without any secret.
type VaultState struct {
	Locked  bool         `json:"locked"`
	Entries []VaultEntry `json:"entries"`
	// Passphrase is "none", "existing" or "new": what to ask for before unlocking, or after VaultPrepare before adding.
	Passphrase string `json:"passphrase,omitempty"`
}

// VaultEntry is one saved password.
type VaultEntry struct {
	Site string `json:"site"`
	User string `json:"user"`
	// Source is "keychain", "file" or "command".
	Source  string   `json:"source"`
	Command []string `json:"command,omitempty"`
}
