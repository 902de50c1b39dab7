// Package files restricts a script's reads and writes to its allowed folders.
//
// A path is checked after its symlinks are resolved. It is then opened through an os.Root on the folder that allowed
// it, so that a link that is swapped in after the check can't lead out of that folder. Errors are *wire.Error.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"run-browser/internal/wire"
	"run-browser/sandbox/policy"
)

// Folders lists where one run in one space may read and write. All paths are absolute, and an empty one allows nothing.
// It is cheap to create and to copy.
type Folders struct {
	// Work is the working folder, for reading and writing.
	Work string
	// Space is the space's own folder. It may be inside State.
	Space string
	// Temp is for writing, and for reading back what run wrote.
	Temp []string
	// Read and Write come from the config. Write is like Temp.
	Read, Write []string
	// State lists run's own folders, which a script can never access.
	State []string
	// Refused, if it is set, is told of each file that Handler keeps from a page.
	Refused func(path string)
	// Home is the user's home folder. Neither Work nor Temp gives access to it, or to the root folder.
	Home string
	// Ledger records which files run wrote.
	Ledger *Ledger
}

// allowedPath is a path inside one of the allowed folders.
type allowedPath struct {
	// given is the path as asked for, made absolute.
	given string
	// folder and path have no symlinks, and path is folder/name.
	folder, name, path string
}

type purpose string

const (
	reading purpose = "read"
	writing purpose = "write"
)

// Resolve returns the real path of a regular file that may be read, for the
// browser to upload.
func (f Folders) Resolve(path string) (string, error) {
	at, err := f.readable(path)
	if err != nil {
		return "", err
	}
	file, err := at.open()
	if err != nil {
		return "", err
	}
	_ = file.Close()
	return at.path, nil
}

// Open opens a regular file for reading.
func (f Folders) Open(path string) (*os.File, error) {
	at, err := f.readable(path)
	if err != nil {
		return nil, err
	}
	return at.open()
}

func (f Folders) readable(path string) (allowedPath, error) {
	at, err := f.locate(path, reading)
	if wire.HasCode(err, wire.Denied) {
		if own, err := f.locate(path, writing); err == nil && f.Ledger.wrote(own) {
			return own, nil
		}
	}
	return at, err
}

func (at allowedPath) open() (*os.File, error) {
	root, err := os.OpenRoot(at.folder)
	if err != nil {
		return nil, failure(at.given, err)
	}
	defer func() { _ = root.Close() }()
	// O_NONBLOCK keeps a FIFO from hanging the open.
	file, err := root.OpenFile(at.name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, failure(at.given, err)
	}
	info, err := file.Stat()
	if err == nil {
		err = requireRegular(info)
	}
	if err != nil {
		_ = file.Close()
		return nil, failure(at.given, err)
	}
	return file, nil
}

func requireRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	default:
		return nil
	}
}

func failure(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return wire.Errorf(wire.NotFound, "%s doesn't exist", path).WithHint("A relative path starts at the working folder.")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return wire.AsError(fmt.Errorf("can't use %s: %w", path, err), wire.BadArgument)
}

// locate finds a folder that allows the path. Its result doesn't depend on whether the file exists.
func (f Folders) locate(path string, purpose purpose) (allowedPath, error) {
	given, target, err := f.resolveAndCheck(path)
	if err != nil {
		return allowedPath{}, err
	}
	candidates := slices.Concat([]string{f.Space, f.implied(f.Work, target)}, f.Read)
	if purpose == writing {
		candidates = slices.Concat(candidates[:2], f.Write)
		for _, temp := range f.Temp {
			candidates = append(candidates, f.implied(temp, target))
		}
	}
	refusal := f.outside(given, target, purpose)
	for _, candidate := range candidates {
		folder := realPath(candidate)
		name, ok := below(folder, target)
		if !ok {
			continue
		}
		if asked, _ := belowByName(candidate, given); !isHidden(name) && !isHidden(asked) {
			return allowedPath{given: given, folder: folder, name: name, path: filepath.Join(folder, name)}, nil
		}
		refusal = hidden(given)
	}
	return allowedPath{}, refusal.Err()
}

// resolveAndCheck makes a path absolute, follows its links, and refuses run's own state.
func (f Folders) resolveAndCheck(path string) (given, target string, err error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return "", "", wire.Errorf(wire.BadArgument, "%.200q is not a path", path)
	}
	if f.Home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = filepath.Join(f.Home, path[1:])
	}
	if given = filepath.Clean(path); !filepath.IsAbs(given) {
		given = filepath.Join(f.Work, given)
	}
	if target = realPath(given); target == "" {
		return "", "", wire.Errorf(wire.BadArgument, "%.200q can't be resolved: it is too long, its links form a loop, or there is no working folder", path)
	}
	if f.isState(target) {
		return "", "", policy.Never("%s is part of run's own state", given).Err()
	}
	// /proc shows the memory and environment of run's own processes.
	if isPipe, _ := filepath.Match("/proc/*/fd/*", target); !isPipe && contains("/proc", target) {
		return "", "", policy.Never("%s is a process's state", given).Err()
	}
	return given, target, nil
}

func (f Folders) isState(target string) bool {
	return !contains(realPath(f.Space), target) && slices.ContainsFunc(f.State, func(state string) bool {
		// Case is ignored for a folder that doesn't exist yet, and so has no identity.
		state = realPath(state)
		_, byName := belowByName(strings.ToLower(state), strings.ToLower(target))
		return byName || contains(state, target)
	})
}

// implied returns a folder that is allowed by default rather than by the config. It returns "" if that folder is the
// root, or if it contains the home folder and target is inside the home folder.
func (f Folders) implied(folder, target string) string {
	resolved, home := realPath(folder), realPath(f.Home)
	if contains(resolved, "/") || contains(resolved, home) && contains(home, target) {
		return ""
	}
	return folder
}

func (f Folders) outside(given, target string, purpose purpose) policy.Decision {
	d := policy.Decision{
		Verdict: policy.Deny,
		Rule:    "files." + string(purpose),
		Reason:  given + " is outside the working folder and the others that scripts may " + string(purpose),
		Change:  "add its folder to files." + string(purpose) + " in " + policy.ConfigFile,
	}
	if f.implied(f.Work, target) == "" && contains(realPath(f.Work), target) {
		d.Reason = given + " is not accessible, because the home or root folder doesn't count as a working folder"
		d.Change = "start run in a project's folder, or " + d.Change
	}
	return d
}

func hidden(given string) policy.Decision {
	return policy.Never("%s is hidden, or is in a hidden folder", given)
}

// CheckArgument checks a command-line path against only the rules that no config can change, and returns the absolute
// path to open. Outside the allowed folders, no part of the path may be hidden.
func (f Folders) CheckArgument(path string) (string, error) {
	given, target, err := f.resolveAndCheck(path)
	if err != nil {
		return "", err
	}
	if !isHidden(given) && !isHidden(target) {
		return given, nil
	}
	for _, purpose := range []purpose{reading, writing} {
		if _, err := f.locate(path, purpose); err == nil {
			return given, nil
		}
	}
	return "", hidden(given).Err()
}
