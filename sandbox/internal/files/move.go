package files

import (
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// MoveAcrossDisks moves a file to another file system. The target appears only once it is complete.
func MoveAcrossDisks(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := renameio.TempFile(filepath.Dir(to), to)
	if err != nil {
		return err
	}
	defer func() { _ = target.Cleanup() }()
	if _, err := io.Copy(target, source); err != nil {
		return err
	}
	if err := target.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return os.Remove(from)
}
