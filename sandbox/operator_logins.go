package sandbox

import (
	"context"
	"slices"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/vault"
)

// This file holds a person's acts on the stored logins and the vault. No script may reach them.

// LoginSummary describes a stored login without any of its values.
type LoginSummary = logins.Summary

// StoredLogins describes the logins of a state folder.
func StoredLogins(home string) ([]LoginSummary, error) { return loginStore(home).List() }

// LoginImport is an exported file that has been read, and not yet stored.
type LoginImport struct{ parsed logins.Import }

// ParseLogins reads an exported file. One bad entry fails it all.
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

// Notes say what was left out and why.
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

// RecallLogin ends every loan of a site's login.
func (s *Sandbox) RecallLogin(ctx context.Context, site string) error {
	unlock := s.lock()
	borrowers := slices.DeleteFunc(slices.Clone(s.spaces), func(sp *space) bool {
		held := sp.logins.bySite[site]
		return held == nil || !held.lent
	})
	for _, sp := range borrowers {
		sp.notifyLocked("login", "the user has taken back the login of %s, and its pages are closed", site)
	}
	unlock()
	for _, sp := range borrowers {
		if err := sp.endLogins(ctx, "recalled", site); err != nil {
			return err
		}
	}
	return nil
}

// Vault does what a person asks of the vault, and describes it afterwards.
func (s *Sandbox) Vault(ctx context.Context, request wire.VaultRequest) (state wire.VaultState, err error) {
	v, passphrase, done := s.vault, vault.NewSecret(request.Passphrase), ""
	switch request.Verb {
	case wire.VaultList:
		state.Passphrase = string(v.NeedToUnlock())
	case wire.VaultPrepare:
		state.Passphrase = string(v.NeedToAdd(ctx))
	case wire.VaultAdd:
		if done = "saved a password"; request.Command != nil {
			err = v.AddCommand(ctx, request.Site, request.User, request.Command)
		} else {
			err = v.Add(ctx, request.Site, request.User, vault.NewSecret(request.Password), passphrase)
		}
	case wire.VaultRemove:
		var entry vault.Entry
		if entry, err = v.Find(request.Site, request.User); err != nil {
			return state, wire.Errorf(wire.Usage, "%s", wire.AsError(err, wire.Usage).Message).WithHint("See `browserctl vault list`, and name a user with --user.")
		}
		done, err = "removed a password", v.Remove(ctx, entry)
	case wire.VaultLock:
		done = "locked the vault"
		v.Lock()
	case wire.VaultUnlock:
		done, err = "unlocked the vault", v.Unlock(passphrase)
	default:
		err = wire.Errorf(wire.Usage, "the vault has no verb %q", request.Verb)
	}
	if err != nil {
		return state, err
	}
	if done != "" {
		s.record(userAuditEntry(request.Site, done))
	}
	entries, err := v.List()
	state.Locked, state.Entries = v.Locked() || !v.Unlocked(), []wire.VaultEntry{}
	for _, entry := range entries {
		state.Entries = append(state.Entries, wire.VaultEntry{Site: entry.Site, User: entry.User, Source: string(entry.Source), Command: entry.Command})
	}
	return state, err
}
