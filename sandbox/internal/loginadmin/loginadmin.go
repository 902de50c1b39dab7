// Package loginadmin locates the login store of a state folder, and makes the user's changes to it, each with its audit entry.
package loginadmin

import (
	"path/filepath"

	"run-browser/internal/audit"
	"run-browser/sandbox/internal/auditlog"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/vault"
)

// Store returns the login store of a state folder.
func Store(home string) *logins.Store {
	return logins.Open(filepath.Join(home, "logins")).WithKeychain(vault.Keys("run-browser logins"))
}

// Import is an exported file that has been read but not yet stored.
type Import struct{ parsed logins.Import }

// Parse reads an exported file. One bad entry makes the whole file fail.
func Parse(name string, data []byte) (Import, error) {
	parsed, err := logins.Parse(name, data)
	return Import{parsed}, err
}

// Logins describes what Store would store.
func (i Import) Logins() []logins.Summary {
	summaries := make([]logins.Summary, len(i.parsed.Logins))
	for n, login := range i.parsed.Logins {
		summaries[n] = login.Summary()
	}
	return summaries
}

// Notes explains what was left out and why.
func (i Import) Notes() []string { return i.parsed.Notes }

// Store adds all of the logins to those of a state folder, or none.
func (i Import) Store(home string) error {
	if err := Store(home).Merge(i.parsed.Logins...); err != nil {
		return err
	}
	for _, login := range i.parsed.Logins {
		if err := audit.New(auditlog.Folder(home)).Append(auditlog.ByUser(login.Site, "imported the login")); err != nil {
			return err
		}
	}
	return nil
}

// Forget removes a site's stored login, and reports whether there was one.
func Forget(home, site string) (bool, error) {
	found, err := Store(home).Forget(site)
	if err != nil || !found {
		return false, err
	}
	return true, audit.New(auditlog.Folder(home)).Append(auditlog.ByUser(site, "forgot the login"))
}
