package suite

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"run-browser/internal/wire"
)

// Find returns the named files, and the *.test.js files in the named folders, in order. It doesn't look in hidden
// folders or node_modules. Finding none is an error, so that a mistyped path can't pass as a success.
func Find(paths []string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var found []string
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, wire.Errorf(wire.Usage, "the tests can't be read: %v", err)
		}
		before := len(found)
		if !info.IsDir() {
			found = append(found, filepath.Clean(root))
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || path == ".":
				return err
			case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name()[0] == '.'):
				return fs.SkipDir
			case !entry.IsDir() && entry.Name()[0] != '.' && strings.HasSuffix(path, ".test.js"):
				found = append(found, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, wire.Errorf(wire.Usage, "the tests in %s can't be read: %v", root, err)
		}
		if len(found) == before {
			return nil, wire.Errorf(wire.Usage, "the folder %q has no *.test.js file", root).
				WithHint("A test is a script that uses expect(), in a file such as cart.test.js.")
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}
