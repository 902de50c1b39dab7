package vault

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/zalando/go-keyring"

	"run-browser/internal/wire"
)

const (
	probeTimeout = 2 * time.Second
	// promptTimeout leaves the user time to answer a keychain's or password manager's own prompt.
	promptTimeout = time.Minute
)

type keychain interface {
	available(context.Context) bool
	get(context.Context, Entry) (Secret, error)
	set(context.Context, Entry, Secret) error
	remove(context.Context, Entry) error
}

// systemKeychain is the macOS keychain or the desktop's Secret Service.
type systemKeychain struct{ dir string }

func (k systemKeychain) service() string {
	dir, _ := filepath.Abs(k.dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	sum := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("run-browser %x", sum[:8])
}

func (systemKeychain) available(ctx context.Context) bool {
	_, err := within(ctx, probeTimeout, func(ctx context.Context) (string, error) { return "", probeKeychain(ctx) })
	return err == nil
}

func (k systemKeychain) get(ctx context.Context, entry Entry) (Secret, error) {
	password, err := k.call(ctx, func() (string, error) { return keyring.Get(k.service(), entry.key()) })
	if errors.Is(err, keyring.ErrNotFound) {
		return Secret{}, errLost(entry)
	}
	return NewSecret(password), keychainError("read the password", err)
}

func (k systemKeychain) set(ctx context.Context, entry Entry, password Secret) error {
	_, err := k.call(ctx, func() (string, error) { return "", keyring.Set(k.service(), entry.key(), password.Reveal()) })
	return keychainError("store the password", err)
}

func (k systemKeychain) remove(ctx context.Context, entry Entry) error {
	_, err := k.call(ctx, func() (string, error) { return "", keyring.Delete(k.service(), entry.key()) })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return keychainError("delete the old password, though the vault no longer uses it", err)
}

// call checks that a keychain is available first, because the library would otherwise start a session bus.
func (k systemKeychain) call(ctx context.Context, work func() (string, error)) (string, error) {
	if !k.available(ctx) {
		return "", errors.New("no keychain responds in the daemon's session")
	}
	return within(ctx, promptTimeout, func(context.Context) (string, error) { return work() })
}

func keychainError(task string, err error) error {
	if err == nil {
		return nil
	}
	return wire.Errorf(wire.ApprovalRequired, "The OS keychain didn't %s: %v.", task, err).
		WithHint("Ask the user to unlock their keychain, or to end the daemon with `run stop` and start it from their desktop.")
}

// within runs work that can't be cancelled, and stops waiting for it after limit.
func within(ctx context.Context, limit time.Duration, work func(context.Context) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = work(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", errors.New("it didn't answer in time")
	}
}
