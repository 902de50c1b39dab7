package wire

import "time"

// HeldLogin is a site that a space is signed in to, and is therefore bound to.
type HeldLogin struct {
	Site string `json:"site"`
	// Until is when a borrowed login must be returned. It is zero for a login that lasts as long as its space.
	Until time.Time `json:"until,omitzero"`
}

// OpVault takes a VaultRequest and returns a VaultState. OpRecall takes a site, and takes its login back from every
// space that borrowed it.
const (
	OpVault  Op = "vault"
	OpRecall Op = "recall"
)

// These are the verbs of a VaultRequest. VaultPrepare only finds out which passphrase VaultAdd would need.
const (
	VaultList    = "list"
	VaultPrepare = "prepare"
	VaultAdd     = "add"
	VaultRemove  = "remove"
	VaultLock    = "lock"
	VaultUnlock  = "unlock"
)

// VaultRequest is the user's request to the vault. It contains secrets, and must never be logged.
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
	// Passphrase is "none", "existing" or "new". It says what to prompt for before unlocking or, after VaultPrepare,
	// before adding.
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
