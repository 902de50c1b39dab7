package logins

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"filippo.io/age"

	"run-browser/internal/privatefile"
	"run-browser/internal/wire"
)

// formatVersion 2 added encryption, session storage and IndexedDB. A file of format 1 is a valid unencrypted one.
const formatVersion = 2

// Keychain keeps the keys that encrypt stores.
type Keychain interface {
	// Available reports whether there is a keychain, even a locked one. It shows no prompt.
	Available() bool
	// Get returns "" for a key that the keychain does not have.
	Get(name string) (string, error)
	Set(name, key string) error
}

// storeFile has either Sites, or Recipient and Encrypted.
type storeFile struct {
	Version int              `json:"version"`
	Sites   map[string]Login `json:"sites,omitzero"`
	// Recipient is the public half of an age key, and the name of its private half in the keychain.
	Recipient string `json:"recipient,omitzero"`
	// Encrypted is the JSON of the sites, encrypted with age.
	Encrypted []byte `json:"encrypted,omitzero"`
}

// keys caches the private keys by recipient, so that writing cookies back doesn't wait for the keychain.
var keys sync.Map

func (s *Store) path() string { return filepath.Join(s.dir, "logins.json") }

func (s *Store) readFile() (file storeFile, err error) {
	data, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return file, wire.Errorf(wire.Usage, "%s can't be read: %v.", s.path(), err)
	}
	if privatefile.Decode(s.path(), data, 1, &file) == nil {
		return file, nil
	}
	err = privatefile.Decode(s.path(), data, formatVersion, &file)
	return file, err
}

// read returns the logins, and the key that they were encrypted with, if any.
func (s *Store) read() (sites map[string]Login, key *age.X25519Identity, err error) {
	file, err := s.readFile()
	if err != nil {
		return nil, nil, err
	}
	if file.Recipient != "" || file.Encrypted != nil {
		if key, err = s.key(file.Recipient); err != nil {
			return nil, nil, err
		}
		var text []byte
		reader, err := age.Decrypt(bytes.NewReader(file.Encrypted), key)
		if err == nil {
			text, err = io.ReadAll(reader)
		}
		if err != nil || json.Unmarshal(text, &file.Sites) != nil {
			return nil, nil, wire.Errorf(wire.Usage, "%s is damaged.", s.path()).WithHint("Restore it from a backup, or move it away to start with an empty one.")
		}
	}
	sites = make(map[string]Login, len(file.Sites))
	for site, login := range file.Sites {
		login.Site = site
		sites[site] = login
	}
	return sites, key, nil
}

func (s *Store) key(recipient string) (*age.X25519Identity, error) {
	cached, _ := keys.Load(recipient)
	if key, ok := cached.(*age.X25519Identity); ok {
		return key, nil
	}
	if s.keychain == nil {
		return nil, errKeychain(errors.New("there is none"))
	}
	text, err := s.keychain.Get(recipient)
	if err != nil {
		return nil, errKeychain(err)
	}
	key, err := age.ParseX25519Identity(text)
	if err != nil || key.Recipient().String() != recipient {
		return nil, wire.Errorf(wire.Usage, "%s is encrypted with a key that the OS keychain doesn't have.", s.path()).
			WithHint("The user can restore that keychain, or move the file away and sign in again.")
	}
	keys.Store(recipient, key)
	return key, nil
}

func errKeychain(cause error) error {
	return wire.Errorf(wire.ApprovalRequired, "The key of the stored logins is kept in the OS keychain, which can't be used: %v. The logins are unchanged.", cause).
		WithHint("Ask the user to unlock their keychain, and to run this from their desktop session, after `run stop` if the daemon was started elsewhere.")
}

// newKey creates a key and reads it back, so that nothing is encrypted with a key that the keychain has not kept.
func (s *Store) newKey() (*age.X25519Identity, error) {
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	name, kept := key.Recipient().String(), ""
	if err = s.keychain.Set(name, key.String()); err == nil {
		kept, err = s.keychain.Get(name)
	}
	if err == nil && kept != key.String() {
		err = errors.New("it did not keep the new key")
	}
	if err != nil {
		return nil, errKeychain(err)
	}
	return key, nil
}

// update changes the logins. An encrypted file stays encrypted. An unencrypted one becomes so if encrypt is set and
// there is a keychain, which may prompt the user.
func (s *Store) update(encrypt bool, change func(sites map[string]Login) (changed bool)) error {
	unlock, err := privatefile.Lock(s.dir)
	if err != nil {
		return err
	}
	defer unlock()
	sites, key, err := s.read()
	if err != nil || !change(sites) {
		return err
	}
	if key == nil && encrypt && s.keychain != nil && s.keychain.Available() {
		if key, err = s.newKey(); err != nil {
			return err
		}
	}
	if key == nil {
		return privatefile.WriteJSON(s.path(), storeFile{Version: formatVersion, Sites: sites})
	}
	var encrypted bytes.Buffer
	writer, err := age.Encrypt(&encrypted, key.Recipient())
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(writer).Encode(sites), writer.Close()); err != nil {
		return err
	}
	return privatefile.WriteJSON(s.path(), storeFile{Version: formatVersion, Recipient: key.Recipient().String(), Encrypted: encrypted.Bytes()})
}

// Encrypt encrypts an unencrypted file if there is a keychain, and reports whether the file is encrypted now.
func (s *Store) Encrypt() (bool, error) {
	if err := s.update(true, func(map[string]Login) bool { return s.keychain != nil && s.keychain.Available() }); err != nil {
		return false, err
	}
	return s.Encrypted()
}

// Encrypted reports whether the file is encrypted, without using the keychain.
func (s *Store) Encrypted() (bool, error) {
	file, err := s.readFile()
	return file.Recipient != "", err
}
