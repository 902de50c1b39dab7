package files

import (
	"io/fs"
	"os"
	"path"

	"run-browser/internal/wire"
)

// WorkFS returns the working folder as a file system in which only the files that may be read can be opened.
func (f Folders) WorkFS() fs.FS { return workingFolder{f} }

type workingFolder struct{ folders Folders }

func (w workingFolder) Open(name string) (fs.File, error) {
	if _, err := w.Lstat(name); err != nil {
		return nil, err
	}
	file, err := w.folders.Open(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (w workingFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	// A folder is listed only if a file in it could be read.
	if _, err := w.folders.Resolve(path.Join(name, "any")); wire.HasCode(err, wire.Denied) {
		return nil, fs.ErrNotExist
	}
	return inRoot(w.folders.Work, name, fs.ReadDir)
}

func (w workingFolder) Lstat(name string) (fs.FileInfo, error) {
	return inRoot(w.folders.Work, name, fs.Lstat)
}

func (w workingFolder) ReadLink(name string) (string, error) {
	return inRoot(w.folders.Work, name, fs.ReadLink)
}

func inRoot[T any](dir, name string, look func(fs.FS, string) (T, error)) (found T, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return found, err
	}
	defer root.Close()
	return look(root.FS(), name)
}
