package spacestore

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

const (
	// MaxNamed limits the spaces that outlive a run.
	MaxNamed = 64
	// maxAllSpaces limits only throwaway spaces. It leaves room for a batch when the named spaces are at their limit.
	maxAllSpaces = 2 * MaxNamed
	maxSpaceName = 200
)

// CheckRoom fails if no further space may be created, given how many named spaces and how many in all there are.
func CheckRoom(named, all int, throwaway bool) error {
	count, maxCount := all, maxAllSpaces
	if !throwaway {
		count, maxCount = named, MaxNamed
	}
	if count >= maxCount {
		return wire.Errorf(wire.Limit, "there are already %d spaces, which is the limit", count).
			WithHint("End one with completeTaskSpace(name, { keep: false }); see listTaskSpaces().")
	}
	return nil
}

// CheckName fails if a space can't have that name.
func CheckName(name string) error {
	if name == "" || name != plain.Line(name, maxSpaceName) {
		return wire.Errorf(wire.BadArgument, "a space's name is one line of 1 to %d characters, with no spaces around it", maxSpaceName)
	}
	return nil
}

// Key identifies a space. A Name that matches no space's name is also tried as an id.
type Key struct {
	Name string
	ID   int
}

func (k Key) String() string {
	if k.Name == "" && k.ID != 0 {
		return fmt.Sprint(k.ID)
	}
	return fmt.Sprintf("%q", plain.Line(k.Name, 60))
}

// Folder returns a folder whose name is readable, and different for any two space names.
func Folder(home, name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slug := strings.Join(append(words, ""), "-")
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(home, "spaces", fmt.Sprintf("%s%x", slug[:min(len(slug), 32)], sum[:6]))
}

// CanReopen reports whether a tab with this address is worth saving.
func CanReopen(address string) bool {
	const maxLength = 8 << 10
	scheme, _, _ := strings.Cut(address, ":")
	return (scheme == "http" || scheme == "https" || scheme == "file") && len(address) <= maxLength
}

// Matches reports whether the key identifies the space with that name and id.
func (k Key) Matches(name string, id int) bool {
	return name == k.Name || id == k.ID || Key{ID: id}.String() == k.Name
}
