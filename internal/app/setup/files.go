package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding"

	"run-browser/internal/atomicfile"
	"run-browser/internal/textfile"
	"run-browser/internal/wire"
)

const maxFileSize = 4 << 20

// file is a text file as it is on disk, and as a plan wants it.
type file struct {
	// path has no symbolic links, so that a link to a settings file stays a link.
	path     string
	original []byte
	existed  bool

	bom    []byte
	text   string
	exists bool
}

func unusable(path, format string, args ...any) error {
	return wire.Errorf(wire.Usage, "%s can't be changed: %s", path, fmt.Sprintf(format, args...)).
		WithHint("Fix that, then run `browserctl setup` again. Nothing was changed.")
}

// resolve follows the symbolic links in a path whose end need not exist.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s is a link to something that doesn't exist", path)
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

func load(path string) (*file, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &file{path: path}, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return nil, fmt.Errorf("it is not a regular file of at most %d MB", maxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, format := textfile.Decode(data)
	if format.Encoding != encoding.Nop || !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8, the only encoding that the agent reads")
	}
	return &file{path: path, original: data, existed: true, bom: format.BOM, text: string(text), exists: true}, nil
}

func (f *file) set(text string) { f.text, f.exists = text, true }

func (f *file) remove() { f.bom, f.text, f.exists = nil, "", false }

func (f *file) content() []byte { return append(bytes.Clone(f.bom), f.text...) }

func (f *file) changed() bool { return f.exists != f.existed || !bytes.Equal(f.content(), f.original) }

// missingFolders returns the folders that saving the file will create, innermost first.
func (f *file) missingFolders() (folders []string) {
	for folder := filepath.Dir(f.path); ; folder = filepath.Dir(folder) {
		if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
			return folders
		}
		folders = append(folders, folder)
	}
}

// checkWritable fails if saving would, or if it would discard what somebody wrote since the file was loaded.
func (f *file) checkWritable() error {
	if now, err := load(f.path); err != nil || now.existed != f.existed || !bytes.Equal(now.original, f.original) {
		return unusable(f.path, "another program has just written to it")
	}
	folder := filepath.Dir(f.path)
	if missing := f.missingFolders(); missing != nil {
		folder = filepath.Dir(missing[len(missing)-1])
	}
	if err := unix.Access(folder, unix.W_OK); err != nil {
		return unusable(f.path, "%s: %v", folder, err)
	}
	if err := unix.Access(f.path, unix.W_OK); err != nil && f.existed {
		return unusable(f.path, "%v", err)
	}
	return nil
}

func (f *file) save() error {
	if !f.exists {
		return os.Remove(f.path)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(f.path, f.content(), atomicfile.Options{Mode: 0o644, KeepMode: true, Sync: true})
}
