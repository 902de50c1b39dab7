package vault

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"run-browser/internal/wire"
)

// A memoryKeychain keeps tests out of the developer's own. A nil one is absent.
type memoryKeychain map[string]Secret

func (k memoryKeychain) available(context.Context) bool { return k != nil }

func (k memoryKeychain) get(_ context.Context, e Entry) (Secret, error) { return k[e.key()], nil }

func (k memoryKeychain) set(_ context.Context, e Entry, password Secret) error {
	k[e.key()] = password
	return nil
}

func (k memoryKeychain) remove(_ context.Context, e Entry) error {
	delete(k, e.key())
	return nil
}

const site = "shop.example"

var phrase = NewSecret("open sesame")

func openWith(dir string, keys memoryKeychain) *Vault {
	v := Open(dir)
	v.keychain, v.file.workFactor = keys, 4
	return v
}

// expect compares as text, and takes an error for its code.
func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if err, failed := got.(error); failed {
		got = wire.AsError(err, wire.ScriptError).Code
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// read returns a password or an error.
func read(v *Vault, access Access, user string) any {
	entry, err := v.Find(site, user)
	if err != nil {
		return err
	}
	password, err := v.Password(context.Background(), access, entry)
	if err != nil {
		return err
	}
	return password.Reveal()
}

func remove(t *testing.T, v *Vault, user string) {
	t.Helper()
	entry, err := v.Find(site, user)
	expect(t, "finding", err, nil)
	expect(t, "removing", v.Remove(t.Context(), entry), nil)
}

func TestFileVault(t *testing.T) {
	dir := t.TempDir()
	v := openWith(dir, nil)
	expect(t, "at first", v.NeedToAdd(t.Context()), NewPassphrase)
	expect(t, "no entry", read(v, Always, ""), wire.NotFound)
	expect(t, "no passphrase", v.Add(t.Context(), site, "ann", NewSecret("hunter2"), Secret{}), wire.ApprovalRequired)
	expect(t, "adding", v.Add(t.Context(), site, "ann", NewSecret("hunter2"), phrase), nil)
	expect(t, "the only user", read(v, WhileUnlocked, ""), "hunter2")
	expect(t, "once open", v.NeedToAdd(t.Context()), NoPassphrase)
	expect(t, "adding another", v.Add(t.Context(), site, "bob", NewSecret("pä\"ss "), Secret{}), nil)
	expect(t, "two users", read(v, Always, ""), wire.Ambiguous)
	expect(t, "another user", read(v, Always, "eve"), wire.NotFound)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		expect(t, file+" holds a secret", strings.Contains(string(data), "hunter2") || strings.Contains(string(data), "sesame"), false)
	}

	v = openWith(dir, memoryKeychain{})
	expect(t, "after a restart", v.NeedToAdd(t.Context()), ExistingPassphrase)
	expect(t, "a wrong passphrase", v.Unlock(NewSecret("guess")), wire.Denied)
	expect(t, "adding under it", v.Add(t.Context(), site, "ann", NewSecret("x"), NewSecret("guess")), wire.Denied)
	expect(t, "locked", v.Locked(), true)
	remove(t, v, "ann")
	expect(t, "unlocking", v.Unlock(phrase), nil)
	expect(t, "the other entry", read(v, WhileUnlocked, ""), "pä\"ss ")
	expect(t, "passwords left", len(v.file.passwords), 1)
	v.Lock()
	remove(t, v, "bob")
	expect(t, "with its last entry gone", v.NeedToUnlock(), NoPassphrase)
}

func TestALostIndexLosesNoPasswordOfTheFile(t *testing.T) {
	for name, next := range map[string]func(*Vault) error{
		"nothing":    func(*Vault) error { return nil },
		"a password": func(v *Vault) error { return v.Add(t.Context(), site, "bob", NewSecret("pw"), phrase) },
		"a command":  func(v *Vault) error { return v.AddCommand(t.Context(), site, "bob", []string{"echo", "pw"}) },
	} {
		v := openWith(t.TempDir(), nil)
		expect(t, "adding", v.Add(t.Context(), site, "ann lee", NewSecret("hunter2"), phrase), nil)
		v.Lock()
		expect(t, "losing the index", os.Remove(v.indexPath()), nil)
		expect(t, "adding "+name, next(v), nil)
		expect(t, "unlocking", v.Unlock(phrase), nil)
		expect(t, "after adding "+name, read(v, WhileUnlocked, "ann lee"), "hunter2")
	}
}

func TestAccess(t *testing.T) {
	v := openWith(t.TempDir(), memoryKeychain{})
	expect(t, "with a keychain", v.NeedToAdd(t.Context()), NoPassphrase)
	expect(t, "keychain", v.Add(t.Context(), site, "keychain", NewSecret("pw"), Secret{}), nil)
	expect(t, "file", v.Add(t.Context(), site, "file", NewSecret("pw"), phrase), nil)
	expect(t, "command", v.AddCommand(t.Context(), site, "command", []string{"echo", "pw"}), nil)
	for user, lockedButAlways := range map[string]any{"keychain": "pw", "command": "pw", "file": wire.ApprovalRequired} {
		expect(t, user+", unlocked", read(v, WhileUnlocked, user), "pw")
		expect(t, user+", never", read(v, Never, user), wire.Denied)
		expect(t, user+", an unknown access", read(v, "", user), wire.Denied)
		v.Lock()
		expect(t, user+", locked", read(v, WhileUnlocked, user), wire.ApprovalRequired)
		expect(t, user+", always", read(v, Always, user), lockedButAlways)
		expect(t, "unlocking", v.Unlock(phrase), nil)
	}
}

func TestReplacingAnEntryRemovesItsPassword(t *testing.T) {
	keys := memoryKeychain{}
	v := openWith(t.TempDir(), keys)
	expect(t, "adding", v.Add(t.Context(), site, "ann", NewSecret("old"), Secret{}), nil)
	expect(t, "items", len(keys), 1)
	expect(t, "replacing", v.AddCommand(t.Context(), site, "ann", []string{"echo", "new"}), nil)
	expect(t, "items", len(keys), 0)
	expect(t, "the password", read(v, Always, ""), "new")
	expect(t, "the name that stored items have", systemKeychain{"/a"}.service(), "run-browser 6a50dc8584134c7d")
	expect(t, "two vaults share items", systemKeychain{"/a"}.service() == systemKeychain{"/b"}.service(), false)
}

func TestCommands(t *testing.T) {
	v := openWith(t.TempDir(), nil)
	expect(t, "no such program", v.AddCommand(t.Context(), site, "ann", []string{"echo pw"}), wire.Usage)
	expect(t, "adding", v.AddCommand(t.Context(), site, "ann", []string{"printf", `%s\r\nnote\n`, "$HOME; *"}), nil)
	expect(t, "no shell, first line", read(v, Always, ""), "$HOME; *")

	for script, want := range map[string]string{
		"echo SECRET; echo SECRET >&2; exit 3": "exit status 3",
		"echo; echo SECRET":                    "no password",
		"printf %070000d 1":                    "too much",
	} {
		_, err := runCommand(t.Context(), []string{"/bin/sh", "-c", script})
		text, _ := json.Marshal(err)
		expect(t, string(text), strings.Contains(string(text), want) && !strings.Contains(string(text), "SECRET"), true)
	}

	// Opening the pipe returns once the command is running.
	started := filepath.Join(t.TempDir(), "started")
	expect(t, "a pipe", syscall.Mkfifo(started, 0o600), nil)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = os.ReadFile(started); cancel() }()
	_, err := runCommand(ctx, []string{"/bin/sh", "-c", `echo pw; : >"$0"; sleep 1000`, started})
	expect(t, "a command that hangs", strings.Contains(fmt.Sprint(err), "in time"), true)
}

func TestFormat1(t *testing.T) {
	dir := t.TempDir()
	expect(t, "copying", os.CopyFS(dir, os.DirFS("../../../testdata/formats/vault-v1")), nil)
	v := openWith(dir, memoryKeychain{site + " keychain": NewSecret("sample")})
	expect(t, "unlocking", v.Unlock(phrase), nil)
	for _, user := range []string{"command", "file", "keychain"} {
		expect(t, user, read(v, WhileUnlocked, user), "sample")
	}
	v.Lock()
	sealed, _ := os.ReadFile(v.file.path)
	expect(t, "cutting", os.WriteFile(v.file.path, sealed[:len(sealed)-1], 0o600), nil)
	expect(t, "a damaged file", v.Unlock(phrase), wire.Usage)
}

func TestSecretStaysHidden(t *testing.T) {
	holder := struct{ Exported, hidden Secret }{phrase, phrase}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		expect(t, verb, strings.Contains(fmt.Sprintf(verb, holder), "sesame"), false)
	}
	_, err := json.Marshal(holder)
	expect(t, "marshalling fails", err != nil, true)
}
