// Package privatefile stores files that only their owner can read. A kill or a power cut leaves either the old content
// or the new.
package privatefile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"run-browser/internal/atomicfile"
	"run-browser/internal/wire"
)

// Lock creates dir if necessary, makes it private, and waits for other writers.
func Lock(dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(0o600))
	if err = os.MkdirAll(dir, 0o700); err == nil {
		if err = os.Chmod(dir, 0o700); err == nil {
			err = lock.Lock()
		}
	}
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "The folder %s can't be used: %v.", dir, err)
	}
	return func() { _ = lock.Close() }, nil
}

// Write replaces a file. The caller must have the Lock of its folder.
func Write(path string, data []byte) error {
	if err := atomicfile.Write(path, data, atomicfile.Options{Mode: 0o600, Sync: true, DraftSuffix: ".new"}); err != nil {
		return wire.Errorf(wire.Usage, "%s can't be written, and is unchanged: %v.", path, err)
	}
	return nil
}

// WriteJSON is Write for a value.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// ReadJSON is Decode for a file. If the file doesn't exist, into is left unchanged.
func ReadJSON(path string, version int, into any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return wire.Errorf(wire.Usage, "%s can't be read: %v.", path, err)
	}
	return Decode(path, data, version, into)
}

// Decode parses a JSON object whose "version" must be the given one. Its errors name path, and never quote data.
func Decode(path string, data []byte, version int, into any) error {
	var header struct{ Version int }
	err := json.Unmarshal(data, &header)
	if err == nil && header.Version > version {
		return wire.Errorf(wire.Usage, "%s has format %d, and this version reads only %d.", path, header.Version, version).
			WithHint("Update run-browser.")
	}
	if err != nil || header.Version != version || json.Unmarshal(data, into) != nil {
		return wire.Errorf(wire.Usage, "%s is damaged.", path).WithHint("Restore it from a backup, or move it away to start with an empty one.")
	}
	return nil
}
