package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"run-browser/internal/wire"
)

const (
	maxFolderEntries = 10_000
	maxFolderBytes   = 2 << 30
)

// IsFolder reports whether path is a folder whose files may be read.
func (f Folders) IsFolder(path string) bool {
	at, err := f.locate(path, reading)
	return err == nil && isFolder(at.path)
}

// CopyFolder copies a folder that may be read into a new folder under parent, and returns the copy's path. It leaves
// out hidden files and anything that is not a regular file, and returns how many those were.
func (f Folders) CopyFolder(path, parent string) (copied string, leftOut int, err error) {
	at, err := f.locate(path, reading)
	if err != nil {
		return "", 0, err
	}
	names, leftOut, err := at.list()
	if err != nil {
		return "", 0, err
	}
	if len(names) == 0 {
		return "", 0, wire.Errorf(wire.BadArgument, "the folder %s has no files to upload", path)
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", 0, err
	}
	own, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", 0, err
	}
	copied = filepath.Join(own, filepath.Base(at.given))
	for _, name := range names {
		if err := f.copyFile(filepath.Join(at.path, name), filepath.Join(copied, name)); err != nil {
			_ = os.RemoveAll(own)
			return "", 0, err
		}
	}
	return copied, leftOut, nil
}

// list returns the visible regular files below a folder, by their relative paths.
func (at allowedPath) list() (names []string, leftOut int, err error) {
	root, err := os.OpenRoot(at.path)
	if err != nil {
		return nil, 0, failure(at.given, err)
	}
	defer root.Close()
	var entries, size int64
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case strings.HasPrefix(entry.Name(), ".") || !entry.IsDir() && !entry.Type().IsRegular():
			if leftOut++; entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			names, size = append(names, name), size+info.Size()
		}
		if entries++; entries > maxFolderEntries || size > maxFolderBytes {
			return wire.Errorf(wire.Limit, "%s has over %d files or %d GB", at.given, maxFolderEntries, maxFolderBytes>>30)
		}
		return nil
	})
	if err != nil {
		return nil, 0, failure(at.given, err)
	}
	return names, leftOut, nil
}

// copyFile applies the rules for reading to the source, as if the script had named it.
func (f Folders) copyFile(from, to string) error {
	source, err := f.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = file.ReadFrom(source)
	return errors.Join(err, file.Close())
}
