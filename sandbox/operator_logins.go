package sandbox

import (
	"cmp"
	"context"
	"slices"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
)

// This file contains the user's operations on the stored logins and the vault. No script may reach them.

// LoginSummary describes a stored login without any of its values.
type LoginSummary = logins.Summary

// StoredLogins describes the logins of a state folder.
func StoredLogins(home string) ([]LoginSummary, error) { return loginStore(home).List() }

// LoginsEncrypted reports whether the logins of a state folder are encrypted. With encrypt, it first encrypts them, if
// there is an OS keychain.
func LoginsEncrypted(home string, encrypt bool) (bool, error) {
	if encrypt {
		return loginStore(home).Encrypt()
	}
	return loginStore(home).Encrypted()
}

// LoginImport is an exported file that has been read but not yet stored.
type LoginImport struct{ parsed logins.Import }

// ParseLogins reads an exported file. One bad entry makes the whole file fail.
func ParseLogins(name string, data []byte) (LoginImport, error) {
	parsed, err := logins.Parse(name, data)
	return LoginImport{parsed}, err
}

// Logins describes what Store would store.
func (i LoginImport) Logins() []LoginSummary {
	summaries := make([]LoginSummary, len(i.parsed.Logins))
	for n, login := range i.parsed.Logins {
		summaries[n] = login.Summary()
	}
	return summaries
}

// Notes explains what was left out and why.
func (i LoginImport) Notes() []string { return i.parsed.Notes }

// Store adds all of the logins to those of a state folder, or none.
func (i LoginImport) Store(home string) error {
	if err := loginStore(home).Merge(i.parsed.Logins...); err != nil {
		return err
	}
	for _, login := range i.parsed.Logins {
		if err := audit.New(AuditFolder(home)).Append(userAuditEntry(login.Site, "imported the login")); err != nil {
			return err
		}
	}
	return nil
}

func userAuditEntry(site, what string) audit.Entry {
	return audit.Entry{Kind: audit.KindPerson, Target: site, Detail: what}
}

// ForgetLogin removes a site's stored login, and reports whether there was one.
func ForgetLogin(home, site string) (bool, error) {
	found, err := loginStore(home).Forget(site)
	if err != nil || !found {
		return false, err
	}
	return true, audit.New(AuditFolder(home)).Append(userAuditEntry(site, "forgot the login"))
}

// RecallLogin ends every loan of a site's login, including one that is being made.
// If ctx ends first, the remaining loans still end in the background.
func (s *Sandbox) RecallLogin(ctx context.Context, site string) error {
	unlock := s.lock()
	spaces := slices.DeleteFunc(slices.Clone(s.spaces), func(sp *space) bool { return sp.logins.Of(site) == nil && !sp.exclusive.TakenLocked() })
	unlock()
	recalled := make(chan error, len(spaces))
	for _, sp := range spaces {
		go func() { recalled <- sp.recallLogin(context.WithoutCancel(ctx), site) }()
	}
	var failure error
	for range spaces {
		select {
		case err := <-recalled:
			failure = cmp.Or(failure, err)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return failure
}

func (sp *space) recallLogin(ctx context.Context, site string) error {
	return sp.exclusive.Do(ctx, func(ctx context.Context) error {
		unlock := sp.sandbox.lock()
		if login := sp.logins.Of(site); login == nil || !login.Lent {
			unlock()
			return nil
		}
		sp.notifyLocked("login", "the user has taken back the login of %s, and its pages are closed", site)
		unlock()
		return sp.endLogins(ctx, "recalled", site)
	})
}

// Vault carries out the user's request on the vault, and returns the vault's state afterwards.
func (s *Sandbox) Vault(ctx context.Context, request wire.VaultRequest) (wire.VaultState, error) {
	state, done, err := s.vault.Do(ctx, request)
	if done != "" {
		s.record(userAuditEntry(request.Site, done))
	}
	return state, err
}
