package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"run-browser/internal/app/skill"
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
	installed := func(folder ...string) string {
		return harness.ReadFile(t, filepath.Join(filepath.Join(folder...), "run-browser", "SKILL.md"))
	}
	text := harness.ReadFile(t, filepath.Join(harness.Repo, "SKILL.md"))
	forms := map[string]string{
		"plain": text, ".claude/skills": skill.Heredoc(text), ".agents/skills": skill.Inline(text), ".cursor/skills": skill.Inline(text),
	}

	for dir, want := range forms {
		if install("--dir", dir); installed(a.Dir, dir) != want {
			t.Errorf("%s has different content", dir)
		}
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
	harness.Contains(t, install().Stdout, "browserctl setup", edited+".old")
	harness.NotContains(t, install().Stdout, ".old")
	for _, agent := range []string{".claude", ".agents", ".cursor"} {
		if installed(user, agent, "skills") != forms[agent+"/skills"] {
			t.Errorf("~/%s has different content", agent)
		}
	}
	if harness.ReadFile(t, edited+".old") != "mine" {
		t.Error("the edited skill is lost")
	}
}
