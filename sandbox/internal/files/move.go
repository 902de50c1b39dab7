package files

import (
	"io"
	"os"
	"path/filepath"

	"run-browser/internal/atomicfile"
)

// MoveAcrossDisks moves a file to another file system. The target appears only once it is complete.
func MoveAcrossDisks(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	folder, err := os.OpenRoot(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer folder.Close()
	err = atomicfile.Replace(folder, filepath.Base(to), atomicfile.Options{Mode: 0o600, Sync: true}, func(draft *os.File) error {
		_, err := io.Copy(draft, source)
		return err
	})
	if err != nil {
		return err
	}
	return os.Remove(from)
}
