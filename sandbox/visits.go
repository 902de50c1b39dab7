package sandbox

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"run-browser/internal/wire"
	"run-browser/sandbox/internal/files"
)

// maxVisits bounds what a run or a space remembers of where it has been.
const maxVisits = 1000

// cutToOrigin cuts a canonical URL of the web to its scheme and host, and any other to "".
func cutToOrigin(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "http" && scheme != "https" {
		return ""
	}
	host, _, _ := strings.Cut(rest, "/")
	return address[:len(scheme)+len("://")+len(host)]
}

// firstTime adds key to a set, which it makes if need be, and reports whether it was new.
func firstTime(set *map[string]bool, key string) bool {
	if key == "" || (*set)[key] || len(*set) >= maxVisits {
		return false
	}
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[key] = true
	return true
}

func (r *Run) noteReached(address string) {
	if r != nil {
		firstTime(&r.reached, cutToOrigin(address))
	}
}

// NoteReached counts the tab's page among those that the run has worked on.
func (t Tab) NoteReached() {
	defer t.run.lock()()
	t.run.noteReached(t.tab.main.url)
}

// Reached returns the origins that the run has opened, fetched or worked on.
func (r *Run) Reached() []string {
	defer r.lock()()
	return slices.Sorted(maps.Keys(r.reached))
}

// Arrival returns the current tab if it shows an origin that no earlier Arrival in the space has seen.
func (r *Run) Arrival() (tab Tab, fresh bool) {
	defer r.lock()()
	sp := r.held()
	if sp == nil || sp.current == nil {
		return Tab{}, false
	}
	main := sp.current.main
	if !main.navigation.parsed || main.navigation.errorPage {
		return Tab{}, false
	}
	return Tab{r, sp.current}, firstTime(&sp.told, cutToOrigin(main.url))
}

// Once reports whether this is the first time that the run's space hears of a topic.
func (r *Run) Once(topic string) bool {
	defer r.lock()()
	sp := r.held()
	return sp == nil || firstTime(&sp.told, topic)
}

// SpaceName returns the name of the space that the run works in, or "" for a throwaway one.
func (r *Run) SpaceName() string {
	defer r.lock()()
	if r.next == nil {
		return ""
	}
	return r.next.Name
}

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
