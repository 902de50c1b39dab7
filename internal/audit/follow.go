package audit

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Follower reads a log as it grows, at a cost that doesn't depend on its size.
type Follower struct {
	path string
	file *os.File
	// partial is a line whose end has not been written yet.
	partial []byte
}

// Follow returns a Follower of the log in dir, which must be closed.
func Follow(dir string) *Follower { return &Follower{path: filepath.Join(dir, currentName)} }

// Next returns the entries that are new since the last call, oldest first. The
// first call returns the newest entries of the current file.
func (f *Follower) Next() ([]Entry, error) {
	if f.file == nil {
		if err := f.open(); f.file == nil {
			return nil, err
		}
	}
	// Check for a rotation before reading. A file that was already rotated can't grow, so this read reaches its end.
	info, err := f.file.Stat()
	if err != nil {
		return nil, err
	}
	named, _ := os.Stat(f.path)
	added, err := io.ReadAll(f.file)
	if err != nil {
		return nil, err
	}
	added = append(f.partial, added...)
	whole := bytes.LastIndexByte(added, '\n') + 1
	f.partial = bytes.Clone(added[whole:])
	if !os.SameFile(info, named) {
		f.Close()
	}
	entries, _, err := readFile(bytes.NewReader(added[:whole]), Filter{})
	return entries, err
}

// open may start in the middle of a line, which is then skipped as damaged.
func (f *Follower) open() error {
	const backlog = 256 << 10
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// This fails for a shorter file, which is read from its start.
	_, _ = file.Seek(-backlog, io.SeekEnd)
	f.file = file
	return nil
}

// Close closes the log's file.
func (f *Follower) Close() {
	if f.file != nil {
		_ = f.file.Close()
	}
	f.file, f.partial = nil, nil
}
