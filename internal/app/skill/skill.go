// Package skill installs SKILL.md, in the form that a coding agent can use.
package skill

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Path returns the skill's file in a folder of skills.
func Path(folder string) string { return filepath.Join(folder, "run-browser", "SKILL.md") }

// Project returns the folder that holds an agent's own, for one such as
// project/.claude/skills. For any other it returns the folder itself.
func Project(folder string) string {
	folder = filepath.Clean(folder)
	agents := filepath.Dir(folder)
	if name := filepath.Base(agents); filepath.Base(folder) == "skills" && strings.HasPrefix(name, ".") && strings.Trim(name, ".") != "" {
		return filepath.Dir(agents)
	}
	return folder
}

// Install writes the skill into a folder of skills. If another text was
// there, old is where that is now.
func Install(folder, text string) (path, old string, err error) {
	path = Path(folder)
	switch present, err := os.ReadFile(path); {
	case err == nil && string(present) == text:
		return path, "", nil
	case err == nil:
		old = path + ".old"
		if err := os.Rename(path, old); err != nil {
			return "", "", err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return "", "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", "", err
	}
	// O_EXCL follows no link, so nothing but this path is written.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return "", "", err
	}
	_, err = file.WriteString(text)
	return path, old, errors.Join(err, file.Close())
}
