package vault

import (
	"errors"
	"fmt"
	"io"
)

// A Secret is a password or passphrase that prints as [secret] and refuses to
// be marshalled. The zero Secret is empty.
type Secret struct {
	// This is a closure, because fmt prints unexported fields without calling their methods.
	reveal func() string
}

// NewSecret wraps text.
func NewSecret(text string) Secret { return Secret{func() string { return text }} }

// Reveal returns the text.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

// Format hides the text from every verb of fmt.
func (Secret) Format(out fmt.State, _ rune) { _, _ = io.WriteString(out, "[secret]") }

// MarshalText always fails, so a value that contains a Secret can't be encoded.
func (Secret) MarshalText() ([]byte, error) { return nil, errors.New("a secret can't be marshalled") }
