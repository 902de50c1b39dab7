// Package skill puts SKILL.md where coding agents look for it.
package skill

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Rules tells a person how to let each agent call run, and nothing else.
const Rules = `To let an agent call run without asking, add its rule. Never allow browserctl.
  Claude Code  "Bash(run:*)" in permissions.allow of ~/.claude/settings.json
  Codex        prefix_rule(pattern=["run"], decision="allow") in ~/.codex/rules/default.rules
  Cursor       "Shell(run)" in permissions.allow of ~/.cursor/cli-config.json`

// UserFolders returns the folders of skills that Claude Code, Codex and Cursor read for every project.
func UserFolders() ([]string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	return []string{
		filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "skills"),
		filepath.Join(home, ".agents", "skills"),
		filepath.Join(home, ".cursor", "skills"),
	}, nil
}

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
	path = filepath.Join(folder, "run-browser", "SKILL.md")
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
