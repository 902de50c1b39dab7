package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"run-browser/internal/plain"
	"run-browser/internal/wire"
)

// SafeName turns the name that a page suggests for a download into one that is neither hidden nor in another folder.
func SafeName(suggested string) string {
	name := strings.TrimLeft(plain.Line(strings.NewReplacer("/", "_", `\`, "_").Replace(suggested), 200), ". ")
	extension := filepath.Ext(name)
	if len(name) > 200 {
		name = strings.ToValidUTF8(name[:160], "") + strings.ToValidUTF8(extension[:min(len(extension), 20)], "")
	}
	if name == "" {
		return "download"
	}
	return name
}

// Reservations is the set of paths that unfinished downloads will be saved at. The zero value is ready to use.
type Reservations struct{ paths sync.Map }

// Reserve returns a path in the folder that no file or other reservation has. It numbers the name if necessary.
func (r *Reservations) Reserve(folder, name string) (string, error) {
	if err := CheckFileCount(folder); err != nil {
		return "", err
	}
	extension := filepath.Ext(name)
	for n, path := 2, filepath.Join(folder, name); ; n++ {
		if _, taken := r.paths.LoadOrStore(path, true); !taken {
			if _, err := os.Lstat(path); err != nil {
				return path, nil
			}
			r.Release(path)
		}
		path = filepath.Join(folder, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension))
	}
}

// Release ends a reservation, once the file is saved or will not be.
func (r *Reservations) Release(path string) { r.paths.Delete(path) }

// SaveDownload moves a finished download to its path.
func SaveDownload(incoming, path string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.Rename(incoming, path)
	}
	if errors.Is(err, syscall.EXDEV) {
		// The folder of a snap or a Flatpak can be on another disk.
		err = MoveAcrossDisks(incoming, path)
	}
	if err != nil {
		return wire.Errorf(wire.Limit, "the download of %s can't be saved: %v", filepath.Base(path), err)
	}
	return nil
}

// ExplainInterruptedDownload returns the error of a download that the browser gave up. The browser doesn't say why,
// so this checks whether the folder's disk is too full for it.
func ExplainInterruptedDownload(name, folder string, bytes float64) error {
	failure := wire.Errorf(wire.NavigationFailed, "the download of %s was interrupted", name)
	if err := CheckDiskSpace(folder, bytes); err != nil {
		return wire.AsError(fmt.Errorf("%s: %w", failure.Message, err), wire.Limit)
	}
	return failure
}
