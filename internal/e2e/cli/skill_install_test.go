package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestSkillInstall(t *testing.T) {
	t.Parallel()
	a, user := harness.NewAgent(t), t.TempDir()
	install := func(args ...string) harness.Result {
		command := a.Command(append([]string{"skill", "install"}, args...)...)
		command.Env = append(slices.Clone(command.Env), "HOME="+user, "CLAUDE_CONFIG_DIR=")
		return harness.RunCommand(t, command)
	}
	hasSkill := func(folder ...string) {
		t.Helper()
		if harness.ReadFile(t, filepath.Join(filepath.Join(folder...), "run-browser", "SKILL.md")) != harness.ReadFile(t, filepath.Join(harness.Repo, "SKILL.md")) {
			t.Errorf("%s has different content", folder)
		}
	}

	for _, dir := range []string{"plain", ".claude/skills"} {
		install("--dir", dir)
		hasSkill(a.Dir, dir)
	}
	for _, dir := range []string{".git/hooks", a.Home.Dir} {
		if got := install("--dir", dir); got.Exit != 3 {
			t.Errorf("%s: %s", dir, got)
		}
	}
	if written, _ := os.ReadDir(user); len(written) > 0 {
		t.Errorf("--dir also wrote %v", written)
	}

	edited := filepath.Join(user, ".cursor", "skills", "run-browser", "SKILL.md")
	harness.WriteFile(t, edited, "mine")
	harness.Contains(t, install().Stdout, "Bash(run:*)", "Shell(run)", `pattern=["run"]`, edited+".old")
	harness.NotContains(t, install().Stdout, ".old")
	for _, agent := range []string{".claude", ".agents", ".cursor"} {
		hasSkill(user, agent, "skills")
	}
	if harness.ReadFile(t, edited+".old") != "mine" {
		t.Error("the edited skill is lost")
	}
}
