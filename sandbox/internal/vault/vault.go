// Package vault stores passwords by site and user. They are kept in the OS keychain, in an age-encrypted file if there
// is no keychain, or in the user's password manager.
package vault

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"run-browser/internal/privatefile"
	"run-browser/internal/wire"
)

const formatVersion = 1

// Access says when passwords may be used.
type Access string

// The values of the config's vault.access.
const (
	// Always ignores the lock for keychain and command entries. The file can't be
	// read without its passphrase, so its entries still need an Unlock.
	Always        Access = "always"
	WhileUnlocked Access = "while-unlocked"
	Never         Access = "never"
)

// Source is where an entry's password is.
type Source string

// The sources.
const (
	Keychain Source = "keychain"
	File     Source = "file"
	Command  Source = "command"
)

// An Entry is stored unencrypted, and contains no secret.
type Entry struct {
	Site   string `json:"site"`
	User   string `json:"user"`
	Source Source `json:"source"`
	// Command is the program and arguments that print the password.
	Command []string `json:"command,omitzero"`
}

// key is unambiguous, because a site never contains a space.
func (e Entry) key() string { return e.Site + " " + e.User }

// Need says which passphrase to prompt the user for.
type Need string

// These are the values of Need.
const (
	NoPassphrase       Need = "none"
	ExistingPassphrase Need = "existing"
	NewPassphrase      Need = "new"
)

// A Vault starts locked, and is unlocked only in this value's memory. It is safe
// for concurrent use.
type Vault struct {
	dir      string
	keychain keychain

	mu       sync.Mutex
	unlocked bool
	file     passwordFile
}

// Open returns the vault in a folder of its own, which the first change creates.
// The folder's path keeps its keychain items apart from any other vault's.
func Open(dir string) *Vault {
	return &Vault{
		dir:      dir,
		keychain: systemKeychain{dir},
		file:     passwordFile{path: filepath.Join(dir, "passwords.age"), workFactor: workFactor},
	}
}

// List returns the entries by site and user, locked or not.
func (v *Vault) List() ([]Entry, error) {
	stored, err := v.readIndex()
	return stored.Entries, err
}

// Find returns a site's entry for a user. user may be "" if the site has only one entry.
func (v *Vault) Find(site, user string) (Entry, error) {
	entries, err := v.List()
	if err != nil {
		return Entry{}, err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Site != site })
	var users []string
	for _, entry := range entries {
		if entry.User == user || user == "" && len(entries) == 1 {
			return entry, nil
		}
		users = append(users, entry.User)
	}
	switch {
	case len(users) == 0:
		return Entry{}, wire.Errorf(wire.NotFound, "The vault has no password for %s.", site).
			WithHint("The user can add one: browserctl vault add %s --user NAME", site)
	case user == "":
		return Entry{}, wire.Errorf(wire.Ambiguous, "The vault has several users for %s.", site).
			WithHint("Name one as the user: %s.", strings.Join(users, ", "))
	}
	return Entry{}, wire.Errorf(wire.NotFound, "The vault has no user %q for %s.", user, site).
		WithHint("It has: %s.", strings.Join(users, ", "))
}

// Password returns the password of an entry from Find. The error is wire.Denied under Never, and wire.ApprovalRequired
// if the user must unlock or fix something.
func (v *Vault) Password(ctx context.Context, access Access, entry Entry) (Secret, error) {
	if err := v.Usable(access, entry); err != nil {
		return Secret{}, err
	}
	v.mu.Lock()
	password, inFile := v.file.passwords[entry.key()]
	v.mu.Unlock()
	switch {
	case entry.Source == Command && len(entry.Command) > 0:
		return runCommand(ctx, entry.Command)
	case entry.Source == Keychain:
		return v.keychain.get(ctx, entry)
	case entry.Source == File && inFile:
		return password, nil
	}
	return Secret{}, errLost(entry)
}

// Usable returns the error that Password would return because of access or the lock, without reading the password.
func (v *Vault) Usable(access Access, entry Entry) error {
	if access != Always && access != WhileUnlocked {
		return wire.Errorf(wire.Denied, "Saved passwords are turned off by vault.access = %q.", access).
			WithHint("The user can change that in config.toml, or sign in with browserctl login URL.")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.unlocked && access != Always || entry.Source == File && !v.file.isOpen() {
		return wire.Errorf(wire.ApprovalRequired, "The vault is locked.").WithHint("Ask the user to run: browserctl vault unlock")
	}
	return nil
}

// Unlocked reports whether the user has unlocked the vault. It locks again when the process exits.
func (v *Vault) Unlocked() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.unlocked
}

func errLost(entry Entry) error {
	return wire.Errorf(wire.ApprovalRequired, "The password of %s for %s is no longer in the %s.", entry.User, entry.Site, entry.Source).
		WithHint("Ask the user to add it again with browserctl vault add.")
}

// NeedToAdd returns which passphrase Add needs. It may look for a keychain, which takes at most two seconds.
func (v *Vault) NeedToAdd(ctx context.Context) Need {
	if !v.file.exists() && !v.keychain.available(ctx) {
		return NewPassphrase
	}
	return v.NeedToUnlock()
}

// NeedToUnlock returns which passphrase Unlock needs. If it needs none, the caller must get the user's confirmation
// instead.
func (v *Vault) NeedToUnlock() Need {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.file.exists() && !v.file.isOpen() {
		return ExistingPassphrase
	}
	return NoPassphrase
}

// Locked reports whether some entry would need an Unlock under WhileUnlocked.
func (v *Vault) Locked() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return !v.unlocked || v.file.exists() && !v.file.isOpen()
}

// Lock forgets the passphrase and the file's passwords.
func (v *Vault) Lock() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.unlocked = false
	v.file.close()
}

// Unlock unlocks the vault until Lock is called. A wrong passphrase is a wire.Denied error.
func (v *Vault) Unlock(passphrase Secret) error {
	return v.change(func(listed index) error {
		if v.file.exists() {
			if err := v.file.open(passphrase); err != nil {
				return err
			}
			if err := v.reconcile(listed); err != nil {
				return err
			}
		}
		v.unlocked = true
		return nil
	})
}

// Add stores or replaces a password, and leaves the vault unlocked. It goes in
// the file if there is one or a passphrase is given, and else in the keychain.
func (v *Vault) Add(ctx context.Context, site, user string, password, passphrase Secret) error {
	if password.Reveal() == "" {
		return wire.Errorf(wire.Usage, "The password is empty.")
	}
	entry := Entry{Site: site, User: user, Source: File}
	if passphrase.Reveal() == "" && !v.file.exists() && v.keychain.available(ctx) {
		entry.Source = Keychain
	}
	return v.put(ctx, entry, func() error {
		if entry.Source == Keychain {
			return v.keychain.set(ctx, entry, password)
		}
		if err := v.file.open(passphrase); err != nil {
			return err
		}
		return v.file.set(entry, password)
	})
}

// AddCommand stores or replaces an entry whose password is the first line that a command prints. It leaves the vault
// unlocked, except for an encrypted file that wasn't open.
func (v *Vault) AddCommand(ctx context.Context, site, user string, command []string) error {
	command, err := pinCommand(command)
	if err != nil {
		return err
	}
	return v.put(ctx, Entry{Site: site, User: user, Source: Command, Command: command}, func() error { return nil })
}

// put stores the password before it lists the entry, so that a kill between the two never leaves an entry without a
// password.
func (v *Vault) put(ctx context.Context, entry Entry, store func() error) error {
	if entry.Site == "" || strings.Contains(entry.Site, " ") || entry.User == "" {
		return wire.Errorf(wire.Usage, "An entry needs a site and a user.").WithHint("browserctl vault add SITE --user NAME")
	}
	return v.change(func(listed index) error {
		if err := store(); err != nil {
			return err
		}
		var replaced Entry
		if i := listed.find(entry.key()); i >= 0 {
			replaced, listed.Entries[i] = listed.Entries[i], entry
		} else {
			listed.Entries = append(listed.Entries, entry)
		}
		if err := v.writeIndex(listed); err != nil {
			return err
		}
		v.unlocked = true
		if replaced.Source == Keychain && entry.Source != Keychain {
			return errors.Join(v.reconcile(listed), v.keychain.remove(ctx, replaced))
		}
		return v.reconcile(listed)
	})
}

// Remove deletes an entry from Find, even if the vault is locked. A locked file keeps the encrypted password until the
// next Unlock, but is deleted along with its last entry.
func (v *Vault) Remove(ctx context.Context, entry Entry) error {
	return v.change(func(listed index) error {
		listed.Entries = slices.DeleteFunc(listed.Entries, func(e Entry) bool { return e.key() == entry.key() })
		if v.file.exists() {
			listed.Removed = append(listed.Removed, entry.key())
		}
		if err := v.writeIndex(listed); err != nil {
			return err
		}
		switch {
		case entry.Source == Keychain:
			return v.keychain.remove(ctx, entry)
		case entry.Source == File && !slices.ContainsFunc(listed.Entries, func(e Entry) bool { return e.Source == File }):
			if err := v.file.delete(); err != nil {
				return err
			}
			return v.writeIndex(index{Entries: listed.Entries})
		}
		return v.reconcile(listed)
	})
}

// change calls apply with both the folder's lock and the vault's mutex held.
func (v *Vault) change(apply func(index) error) error {
	unlock, err := privatefile.Lock(v.dir)
	if err != nil {
		return err
	}
	defer unlock()
	listed, err := v.readIndex()
	if err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return apply(listed)
}
