package vault

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"runtime/debug"

	"filippo.io/age"

	"run-browser/internal/privatefile"
	"run-browser/internal/wire"
)

// workFactor is age's default for scrypt: 2^18, about a second and 256 MB.
const workFactor = 18

// A passwordFile is JSON that `age --decrypt` can recover with the passphrase.
type passwordFile struct {
	path       string
	workFactor int
	// Both are zero unless the file is open.
	passphrase Secret
	passwords  map[string]Secret
}

type passwordsJSON struct {
	Version   int               `json:"version"`
	Passwords map[string]string `json:"passwords"`
}

func (f *passwordFile) exists() bool {
	_, err := os.Stat(f.path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f *passwordFile) isOpen() bool { return f.passwords != nil }

func (f *passwordFile) close() { f.passphrase, f.passwords = Secret{}, nil }

// open reads the file. If there is none, passphrase becomes that of a new one.
func (f *passwordFile) open(passphrase Secret) error {
	if f.isOpen() && passphrase.Reveal() == "" {
		return nil
	}
	identity, err := age.NewScryptIdentity(passphrase.Reveal())
	if err != nil {
		return wire.Errorf(wire.ApprovalRequired, "The vault needs its passphrase.").WithHint("Run the command again, and type it.")
	}
	var stored passwordsJSON
	if f.exists() {
		plain, err := f.decrypt(identity)
		if err != nil {
			return err
		}
		if err := privatefile.Decode(f.path, plain, formatVersion, &stored); err != nil {
			return err
		}
	}
	f.passphrase, f.passwords = passphrase, map[string]Secret{}
	for key, password := range stored.Passwords {
		f.passwords[key] = NewSecret(password)
	}
	return nil
}

func (f *passwordFile) decrypt(identity age.Identity) ([]byte, error) {
	defer debug.FreeOSMemory()
	sealed, err := os.ReadFile(f.path)
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "%s can't be read: %v.", f.path, err)
	}
	reader, err := age.Decrypt(bytes.NewReader(sealed), identity)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, wire.Errorf(wire.Denied, "That is not the vault's passphrase.").
			WithHint("Try again. If it is lost, remove every entry with browserctl vault remove, and add them again.")
	}
	var plain []byte
	if err == nil {
		plain, err = io.ReadAll(reader)
	}
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "%s is damaged.", f.path).WithHint("Restore it from a backup, or move it away and add its passwords again.")
	}
	return plain, nil
}

func (f *passwordFile) set(entry Entry, password Secret) error {
	passwords := maps.Clone(f.passwords)
	passwords[entry.key()] = password
	return f.write(passwords)
}

func (f *passwordFile) delete() error {
	f.close()
	if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return wire.Errorf(wire.Usage, "The encrypted passwords can't be deleted: %v.", err)
	}
	return nil
}

func (f *passwordFile) write(passwords map[string]Secret) error {
	defer debug.FreeOSMemory()
	stored := passwordsJSON{formatVersion, map[string]string{}}
	for key, password := range passwords {
		stored.Passwords[key] = password.Reveal()
	}
	recipient, err := age.NewScryptRecipient(f.passphrase.Reveal())
	if err != nil {
		return err
	}
	recipient.SetWorkFactor(f.workFactor)
	var sealed bytes.Buffer
	writer, err := age.Encrypt(&sealed, recipient)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(writer).Encode(stored), writer.Close()); err != nil {
		return err
	}
	if err := privatefile.Write(f.path, sealed.Bytes()); err != nil {
		return err
	}
	f.passwords = passwords
	return nil
}
