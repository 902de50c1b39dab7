package vault

import (
	"context"
	"errors"

	"github.com/zalando/go-keyring"
)

// Keys keeps encryption keys in the OS keychain, under this service name.
type Keys string

// Available reports whether there is a keychain, even a locked one. It shows no prompt.
func (Keys) Available() bool { return systemKeychain{}.available(context.Background()) }

// Get returns "" for a key that the keychain does not have.
func (k Keys) Get(name string) (string, error) {
	key, err := systemKeychain{}.call(context.Background(), func() (string, error) { return keyring.Get(string(k), name) })
	if errors.Is(err, keyring.ErrNotFound) {
		return "", nil
	}
	return key, err
}

// Set stores a key.
func (k Keys) Set(name, key string) error {
	_, err := systemKeychain{}.call(context.Background(), func() (string, error) { return "", keyring.Set(string(k), name, key) })
	return err
}
