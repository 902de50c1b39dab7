package vault

import (
	"context"

	"run-browser/internal/wire"
)

// Do carries out a user's request and returns the vault's state afterwards.
// done describes the change for the audit log, and is empty if nothing changed.
func (v *Vault) Do(ctx context.Context, request wire.VaultRequest) (state wire.VaultState, done string, err error) {
	passphrase := NewSecret(request.Passphrase)
	switch request.Verb {
	case wire.VaultList:
		state.Passphrase = string(v.NeedToUnlock())
	case wire.VaultPrepare:
		state.Passphrase = string(v.NeedToAdd(ctx))
	case wire.VaultAdd:
		if done = "saved a password"; request.Command != nil {
			err = v.AddCommand(ctx, request.Site, request.User, request.Command)
		} else {
			err = v.Add(ctx, request.Site, request.User, NewSecret(request.Password), passphrase)
		}
	case wire.VaultRemove:
		var entry Entry
		if entry, err = v.Find(request.Site, request.User); err != nil {
			return state, "", wire.Errorf(wire.Usage, "%s", wire.AsError(err, wire.Usage).Message).WithHint("See `browserctl vault list`, and name a user with --user.")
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
		return state, "", err
	}
	entries, err := v.List()
	state.Locked, state.Entries = v.Locked() || !v.Unlocked(), []wire.VaultEntry{}
	for _, entry := range entries {
		state.Entries = append(state.Entries, wire.VaultEntry{Site: entry.Site, User: entry.User, Source: string(entry.Source), Command: entry.Command})
	}
	return state, done, err
}
