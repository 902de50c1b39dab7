package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"run-browser/internal/audit"
	"run-browser/internal/wire"
	"run-browser/sandbox/internal/files"
	"run-browser/sandbox/internal/spacestore"
	"run-browser/sandbox/policy"
)

// CheckArgument checks a path from this process's command line against the paths that are never allowed, and returns
// the absolute path to open. state lists run's own folders.
func CheckArgument(path string, state ...string) (string, error) {
	// Without a working folder, only absolute paths pass.
	dir, _ := os.Getwd()
	return files.ForCaller(dir, os.Environ(), state).CheckArgument(path)
}

// folders returns the folders that the run may use. It needs no lease on the space, because runs do not queue for
// files.
func (r *Run) folders() files.Folders {
	s := r.sandbox
	folders := files.ForCaller(r.options.Dir, r.options.Env, append([]string{s.options.Home}, s.options.Private...))
	folders.Read, folders.Write = policy.Values(r.config.Rules.ReadFolders), policy.Values(r.config.Rules.WriteFolders)
	folders.Ledger = s.written
	defer r.lock()()
	// A space's downloads are as private to its logins as its pages are, so reading files binds the run too.
	if sp := r.selectedSpaceLocked(); sp != nil {
		r.bindToLocked(sp)
	}
	if r.space != nil {
		folders.Space = r.space.folder
	} else if r.next != nil {
		folders.Space = spacestore.Folder(s.options.Home, r.next.Name)
	}
	if r.sandbox.userControlsFolderLocked(folders.Space) {
		folders.Space = ""
	}
	return folders
}

// WorkingFolder returns the run's working folder and its path. Only the files that the run may read can be opened.
func (r *Run) WorkingFolder() (fs.FS, string) { return r.folders().WorkFS(), r.options.Dir }

// WorkingFolder is Run.WorkingFolder for a caller that has no run. state lists run's own folders.
func WorkingFolder(dir string, env wire.Env, state ...string) fs.FS {
	return files.ForCaller(dir, env, state).WorkFS()
}

// ReadFile returns the content of a file that the run may read.
func (r *Run) ReadFile(path string) ([]byte, error) {
	return r.folders().ReadFile(path, MaxBody)
}

// WriteFile writes a file that the run may write, and returns its absolute path.
func (r *Run) WriteFile(ctx context.Context, path string, data []byte) (string, error) {
	return r.writeFile(ctx, path, data, false)
}

func (r *Run) writeFile(ctx context.Context, path string, data []byte, replacing bool) (string, error) {
	written, err := r.folders().WriteFile(path, data, func(change policy.FileChange) error {
		change.Foreign = change.Foreign && !replacing
		return r.Decide(ctx, r.Policy().FileWrite(change))
	})
	if err == nil {
		r.Audit(audit.Entry{Kind: audit.KindFile, Helper: traceOf(ctx).helperName(), Target: written, Detail: "written"})
	}
	return written, err
}

// ArtifactPath returns a new path in the space's own folder, such as that of a screenshot.
func (r *Run) ArtifactPath(ctx context.Context, name, extension string) (string, error) {
	sp, err := r.acquireSpace(ctx)
	if err != nil {
		return "", err
	}
	if err := files.CheckFileCount(sp.folder); err != nil {
		return "", err
	}
	defer r.lock()()
	sp.artifacts++
	return filepath.Join(sp.folder, fmt.Sprintf("%s-%s-%d%s", name, time.Now().Format("20060102-150405"), sp.artifacts, extension)), nil
}

// transferFolder returns a folder of the space that the browser can read and write. b may be nil.
func (b *browser) transferFolder(sp *space, name string) string {
	if b == nil || b.dataFolder == "" {
		return filepath.Join(sp.folder, name)
	}
	// The next launch clears the "browser" folder, including whatever a crash has left in it.
	return filepath.Join(b.dataFolder, "browser", filepath.Base(sp.folder)+name)
}

func (b *browser) uploadFolder(sp *space) string { return b.transferFolder(sp, ".uploads") }

// Upload is a file that a page may receive.
type Upload struct {
	// Path is the path of a private copy. The browser opens it later, and would follow a symbolic link that had
	// replaced the original.
	Path     string
	Name     string
	IsFolder bool
}

// StageUpload prepares a file or a folder for upload, if the run may read it.
func (t Tab) StageUpload(path string) (Upload, error) {
	if err := t.tab.space.needFiles(); err != nil {
		return Upload{}, err
	}
	folders := t.run.folders()
	if folders.IsFolder(path) {
		copied, leftOut, err := folders.CopyFolder(path, t.session().browser.uploadFolder(t.tab.space))
		if leftOut > 0 {
			t.run.Notify("upload", "left out %d hidden files or links in %s", leftOut, path)
		}
		return Upload{copied, filepath.Base(copied), true}, err
	}
	source, err := folders.Open(path)
	if err != nil {
		return Upload{}, err
	}
	defer source.Close()
	upload := Upload{Name: filepath.Base(path)}
	if upload.Path, err = files.CopyInto(t.session().browser.uploadFolder(t.tab.space), upload.Name, source); err != nil {
		return Upload{}, wire.Errorf(wire.Limit, "%s can't be copied for upload: %v", path, err)
	}
	return upload, nil
}
