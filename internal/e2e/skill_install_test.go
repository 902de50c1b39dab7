package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSkillInstall(t *testing.T) {
	t.Parallel()
	a, user := newAgent(t), t.TempDir()
	install := func(args ...string) result {
		command := a.command(append([]string{"skill", "install"}, args...)...)
		command.Env = append(slices.Clone(command.Env), "HOME="+user, "CLAUDE_CONFIG_DIR=")
		return finish(t, command)
	}
	holdsSkill := func(folder ...string) {
		t.Helper()
		if readFile(t, filepath.Join(filepath.Join(folder...), "run-browser", "SKILL.md")) != readFile(t, filepath.Join(repo, "SKILL.md")) {
			t.Errorf("%s holds another text", folder)
		}
	}

	for _, dir := range []string{"plain", ".claude/skills"} {
		install("--dir", dir)
		holdsSkill(a.dir, dir)
	}
	for _, dir := range []string{".git/hooks", a.home.dir} {
		if got := install("--dir", dir); got.exit != 3 {
			t.Errorf("%s: %s", dir, got)
		}
	}
	if written, _ := os.ReadDir(user); len(written) > 0 {
		t.Errorf("--dir also wrote %v", written)
	}

	edited := filepath.Join(user, ".cursor", "skills", "run-browser", "SKILL.md")
	writeFile(t, edited, "mine")
	contains(t, install().stdout, "Bash(run:*)", "Shell(run)", `pattern=["run"]`, edited+".old")
	lacks(t, install().stdout, ".old")
	for _, agent := range []string{".claude", ".agents", ".cursor"} {
		holdsSkill(user, agent, "skills")
	}
	if readFile(t, edited+".old") != "mine" {
		t.Error("the edited skill is lost")
	}
}
