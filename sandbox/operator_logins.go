package sandbox

import (
	"cmp"
	"context"
	"slices"

	"run-browser/internal/config"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/auditlog"
	"run-browser/sandbox/internal/loginadmin"
	"run-browser/sandbox/internal/logins"
	"run-browser/sandbox/internal/loginwindow"
)

// This file contains the user's operations on the stored logins and the vault. No script may reach them.

// LoginSummary describes a stored login without any of its values.
type LoginSummary = logins.Summary

// StoredLogins describes the logins of a state folder.
func StoredLogins(home string) ([]LoginSummary, error) { return loginadmin.Store(home).List() }

// LoginsEncrypted reports whether the logins of a state folder are encrypted. With encrypt, it first encrypts them, if
// there is an OS keychain.
func LoginsEncrypted(home string, encrypt bool) (bool, error) {
	if encrypt {
		return loginadmin.Store(home).Encrypt()
	}
	return loginadmin.Store(home).Encrypted()
}

// LoginImport is an exported file that has been read but not yet stored.
type LoginImport = loginadmin.Import

// ParseLogins reads an exported file. One bad entry makes the whole file fail.
func ParseLogins(name string, data []byte) (LoginImport, error) { return loginadmin.Parse(name, data) }

// ForgetLogin removes a site's stored login, and reports whether there was one.
func ForgetLogin(home, site string) (bool, error) { return loginadmin.Forget(home, site) }

// LoginWindow is a browser window in which the user signs in, on a profile that no script can reach.
type LoginWindow = loginwindow.Window

// NewLoginWindow checks that a window can be opened on the address. It does not open it yet.
func NewLoginWindow(home string, loaded *config.Config, env wire.Env, address string) (*LoginWindow, error) {
	return loginwindow.New(home, loaded, env, address)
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
		s.audit.Write(auditlog.ByUser(request.Site, done))
	}
	return state, err
}
