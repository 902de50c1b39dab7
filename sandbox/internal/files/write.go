package files

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"run-browser/internal/atomicfile"
	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// WriteFile replaces or creates a file atomically, creates its parent folders, and returns its real path. Before it
// changes anything it calls approve, and returns that function's error.
func (f Folders) WriteFile(path string, data []byte, approve func(policy.FileChange) error) (string, error) {
	at, change, err := f.plan(path)
	if err != nil {
		return "", err
	}
	change.Code = change.Code || bytes.HasPrefix(data, []byte("#!"))
	if err := approve(change); err != nil {
		return "", err
	}
	if err := at.write(data); err != nil {
		return "", failure(at.given, err)
	}
	f.Ledger.record(at.path, data)
	return at.path, nil
}

// Plan returns what writing to a path would change, or an error if it can't be written.
func (f Folders) Plan(path string) (policy.FileChange, error) {
	_, change, err := f.plan(path)
	return change, err
}

func (f Folders) plan(path string) (at allowedPath, change policy.FileChange, err error) {
	if at, err = f.locate(path, writing); err != nil {
		return at, change, err
	}
	if strings.HasSuffix(path, "/") {
		return at, change, wire.Errorf(wire.BadArgument, "%s names a folder, not a file", path)
	}
	change = policy.FileChange{
		Path:         at.path,
		Code:         isCode(at.path) || isCode(at.given),
		Instructions: isInstructions(at.path) || isInstructions(at.given),
	}
	existing, err := os.Lstat(at.path)
	if errors.Is(err, fs.ErrNotExist) {
		return at, change, nil
	}
	if err == nil {
		err = requireRegular(existing)
	}
	if err != nil {
		return at, change, failure(at.given, err)
	}
	change.Code = change.Code || existing.Mode()&0o111 != 0
	change.Foreign = !f.Ledger.wrote(at)
	return at, change, nil
}

// write keeps the permissions of a file that it replaces.
func (at allowedPath) write(data []byte) error {
	if err := os.MkdirAll(at.folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(at.folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(filepath.Dir(at.name), 0o777); err != nil {
		return err
	}
	return atomicfile.Replace(root, at.name, atomicfile.Options{Mode: 0o666, KeepMode: true}, func(draft *os.File) error {
		_, err := draft.Write(data)
		return err
	})
}
