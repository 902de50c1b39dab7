package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/chrome"
)

// ForCaller returns the folders of a caller with that working folder and environment. state lists run's own folders.
func ForCaller(dir string, env wire.Env, state []string) Folders {
	// Agents write to /tmp also where TMPDIR points elsewhere, as it always does on macOS.
	temp := []string{env.Get("TMPDIR"), "/tmp"}
	return Folders{Work: dir, Temp: temp, Home: env.Get("HOME"), State: slices.Concat(state, chrome.ConfinedFolders(env))}
}

// ReadFile returns the content of a file that may be read, unless it is larger than limit bytes.
func (f Folders) ReadFile(path string, limit int) ([]byte, error) {
	file, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, wire.Errorf(wire.BadArgument, "%v", err)
	}
	if len(data) > limit {
		return nil, wire.Errorf(wire.Limit, "%s is over %d MB", path, limit>>20)
	}
	return data, nil
}

// CheckFileCount fails if a folder is full. It keeps a space's screenshots and downloads from filling the disk
// unnoticed.
func CheckFileCount(folder string) error {
	const maxFiles = 1000
	if entries, _ := os.ReadDir(folder); len(entries) >= maxFiles {
		return wire.Errorf(wire.Limit, "%s already contains %d files, which is the limit", folder, maxFiles).
			WithHint("Use another space, give a screenshot a path of its own, or ask the user to empty the folder.")
	}
	return nil
}

// CheckDiskSpace fails if a folder's disk has no room for that many bytes and a small margin.
func CheckDiskSpace(folder string, bytes float64) error {
	const margin = 1 << 20
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) == nil && float64(disk.Bavail)*float64(disk.Bsize) < bytes+margin {
		return fmt.Errorf("%s: %w", folder, syscall.ENOSPC)
	}
	return nil
}

// CopyInto copies source to a file of that name in a new folder under parent, and returns the file's path.
func CopyInto(parent, name string, source io.Reader) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	file, err := os.Create(filepath.Join(folder, name))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, source)
	return file.Name(), errors.Join(err, file.Close())
}
