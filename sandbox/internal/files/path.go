package files

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	maxLinks = 40
	maxPath  = 4096
)

// realPath resolves every link in an absolute path, as far as the path exists. It also follows a link whose target
// doesn't exist. It returns "" if the path can't be resolved.
func realPath(path string) string {
	if !filepath.IsAbs(path) || len(path) > maxPath {
		return ""
	}
	resolved, rest := "/", path
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, part)
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return ""
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved
}

// below returns path relative to folder, if it is inside it. Both must be real paths. Folders are also compared by
// identity, because a file system may accept several spellings of a name.
func below(folder, path string) (string, bool) {
	if name, ok := belowByName(folder, path); ok {
		return name, true
	}
	want, err := os.Stat(folder)
	if err != nil || path == "" {
		return "", false
	}
	for dir := path; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, want) {
			return belowByName(dir, path)
		}
		if dir == "/" {
			return "", false
		}
	}
}

func belowByName(folder, path string) (string, bool) {
	name, err := filepath.Rel(folder, path)
	if err != nil || !filepath.IsAbs(folder) || !filepath.IsLocal(name) {
		return "", false
	}
	return name, true
}

func contains(folder, path string) bool {
	_, ok := below(folder, path)
	return ok
}

// isHidden reports whether a part of a clean path starts with a dot.
func isHidden(path string) bool {
	return path != "." && strings.Contains("/"+path, "/.")
}
