package sandbox

import (
	"io/fs"
	"os"
	"path"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/files"
)

// WorkingFolder returns the run's working folder and its path. Only the files that the run may read open.
func (r *Run) WorkingFolder() (fs.FS, string) { return workingFolder{r.folders()}, r.options.Dir }

// WorkingFolder is Run.WorkingFolder for a caller that has no run. state holds run's own folders.
func WorkingFolder(dir string, env wire.Env, state ...string) fs.FS {
	return workingFolder{callerFolders(dir, env, state)}
}

type workingFolder struct{ folders files.Folders }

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
