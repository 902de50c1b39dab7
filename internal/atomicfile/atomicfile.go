// Package atomicfile replaces a file in one step, so that a reader or a crash finds either the old content or the new.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Options control how a file is replaced.
type Options struct {
	// Mode is the file's permissions, before the umask.
	Mode fs.FileMode
	// KeepMode gives the file the permissions of the one that it replaces, if there is one.
	KeepMode bool
	// Sync waits until the change is on disk, so that it survives a power cut too.
	Sync bool
	// DraftSuffix gives the temporary file a fixed name, so that the next write removes what a killed one left. Only
	// a caller that has a lock may set it. Without it the name is random.
	DraftSuffix string
}

// Write replaces or creates the file at path.
func Write(path string, data []byte, options Options) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return Replace(root, filepath.Base(path), options, func(draft *os.File) error {
		_, err := draft.Write(data)
		return err
	})
}

// Replace replaces or creates the named file in root with what fill writes to a temporary file, which it may also
// read. After an error the named file is unchanged, and the temporary one is gone.
func Replace(root *os.Root, name string, options Options, fill func(draft *os.File) error) error {
	draftName := filepath.Join(filepath.Dir(name), ".run-"+rand.Text())
	if options.DraftSuffix != "" {
		draftName = name + options.DraftSuffix
		_ = root.Remove(draftName)
	}
	old, err := root.Stat(name)
	keepMode := options.KeepMode && err == nil
	if keepMode {
		options.Mode = old.Mode().Perm()
	}
	draft, err := root.OpenFile(draftName, os.O_RDWR|os.O_CREATE|os.O_EXCL, options.Mode)
	if err != nil {
		return err
	}
	if keepMode {
		_ = draft.Chmod(options.Mode) // This undoes the umask. Some file systems have no modes.
	}
	if err = fill(draft); err == nil && options.Sync {
		err = draft.Sync()
	}
	if err = cmp.Or(err, draft.Close()); err == nil {
		err = root.Rename(draftName, name)
	}
	if err != nil {
		_ = root.Remove(draftName)
		return err
	}
	if options.Sync {
		syncFolder(root, filepath.Dir(name))
	}
	return nil
}

// syncFolder ignores errors, because some file systems can't sync a folder.
func syncFolder(root *os.Root, name string) {
	if dir, err := root.Open(name); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close())
	}
}
