package agents

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

const (
	claudeSettings = ".claude/settings.json"
	claudeSkill    = ".claude/skills/run-browser/SKILL.md"
	codexConfig    = ".codex/config.toml"
	codexSkill     = ".agents/skills/run-browser/SKILL.md"
	runServer      = "[mcp_servers.browser]\ncommand = \"run\"\nargs = [\"mcp\"]\n"
)

var allAgents = []string{"setup", "claude-code", "codex", "cursor"}

func (u *user) wantFiles(want map[string]string, when string) {
	u.t.Helper()
	if got := u.files(); !maps.Equal(got, want) {
		u.t.Errorf("%s, the home folder has\n%q\nand not\n%q", when, got, want)
	}
}

func (u *user) link(name, target string) {
	if err := os.MkdirAll(filepath.Dir(u.path(name)), 0o700); err != nil {
		u.t.Fatal(err)
	}
	if err := os.Symlink(u.path(target), u.path(name)); err != nil {
		u.t.Fatal(err)
	}
}

func TestSetupIsRepeatableAndReversible(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]map[string]string{
		"no files": {},
		"the user's own files": {
			claudeSettings:             "\ufeff{\r\n\t\"z\": 1.0,\r\n\t\"permissions\": { \"allow\": [\"Bash(run:*)\"] },\r\n\t\"hooks\": {}\r\n}",
			claudeSkill:                "mine",
			claudeSkill + ".old":       "older",
			codexConfig:                "# mine\r\n[mcp_servers.\"a b\"] # it\r\ncommand = '/opt/run'\r\nargs = ['mcp']\r\n\r\n[mcp_servers.other]\r\ncommand = 'other'",
			".cursor/permissions.json": "{\n  // mine\n  \"terminalAllowlist\": [\"git\",],\n}\n",
		},
		"a server that has env_vars": {codexConfig: runServer + "env_vars = [\n  \"A\", # mine\n]\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			for path, content := range files {
				u.write(path, content)
			}
			before := u.files()
			shown := u.Confirm(t, allAgents...)
			harness.Contains(t, shown, u.path(claudeSettings), `"run *"`, "/spaces/**", "prefix_rule", "Shell(run)", u.path(codexSkill))
			if config := files[codexConfig]; config != "" && strings.Count(u.read(codexConfig), `"RUN_HOME"`) != 1 {
				t.Errorf("config.toml is\n%s", u.read(codexConfig))
			}
			after := u.files()
			harness.Contains(t, u.Confirm(t, allAgents...), "Already set up")
			u.wantFiles(after, "after a second set-up")
			u.Confirm(t, "setup", "--undo")
			u.wantFiles(before, "after --undo")
			harness.Contains(t, u.Confirm(t, "setup", "--undo"), "nothing to undo")
		})
	}
}

func TestSetupNeedsAYesOnATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	before := u.files()
	for _, got := range []harness.Result{u.Browserctl(t, allAgents, "no"), u.BrowserctlWithoutTerminal(t, allAgents...)} {
		if got.Exit != 4 {
			t.Error(got)
		}
	}
	harness.Contains(t, u.Browserctl(t, []string{"setup", "claude"}).Stdout, "claude-code, codex, cursor")
	u.wantFiles(before, "without a yes")
}

func TestSetupFindsTheInstalledAgents(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "PATH="+harness.Binary(""), "CODEX_HOME="+u.path("elsewhere"))
	u.run("skill", "install")
	harness.Contains(t, u.Browserctl(t, []string{"setup"}).Stdout, "no coding agent was found")
	u.write("elsewhere/config.toml", "")
	harness.Contains(t, u.Confirm(t, "setup"), "Set up codex.", u.path("elsewhere/rules/run-browser.rules"))
}

func TestSetupRefusesAFileThatItCannotKeep(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ path, content, reason string }{
		{claudeSettings, "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{claudeSettings, "// mine\n{}", "Claude Code ignores"},
		{claudeSettings, `{"hooks": []}`, "hooks is not an object"},
		{claudeSettings, "\xff\xfe{\x00}\x00", "not UTF-8"},
		{codexConfig, "a = 1\nb\n", "line 2"},
		{codexConfig, `mcp_servers = { b = { command = "run", args = ["mcp"] } }`, "[mcp_servers.b]"},
		{".cursor/cli-config.json", "[]", "not a JSON object"},
		{".cursor/run-browser-setup.json", `{"version": 2}`, "newer release"},
	} {
		u := newUser(t)
		u.write(c.path, c.content)
		before := u.files()
		if got := u.Browserctl(t, allAgents, "yes"); got.Exit != 2 || !strings.Contains(got.Stdout, u.path(c.path)) || !strings.Contains(got.Stdout, c.reason) {
			t.Errorf("%q: %s", c.content, got)
		}
		u.wantFiles(before, "after a refusal")
	}
}

func TestSetupKeepsLinksAndPermissions(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("dotfiles/claude.json", "{}\n")
	u.write(codexSkill, "mine")
	u.link(claudeSettings, "dotfiles/claude.json")
	u.link(".claude/skills", ".agents/skills")
	before := u.files()
	u.Confirm(t, allAgents...)
	harness.Contains(t, u.read("dotfiles/claude.json"), "PreToolUse")
	harness.NotContains(t, u.read(codexSkill), "<<'EOF'")
	if info, err := os.Stat(u.path(claudeSettings)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the settings are %v, %v", info, err)
	}
	u.Confirm(t, "setup", "--undo")
	u.wantFiles(before, "after --undo")
}

func TestSetupKeepsWhatIsWrittenWhileItAsks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	terminal := harness.StartOnTerminal(t, u.Command(u.project, "browserctl", allAgents...))
	terminal.Expect("Type yes")
	u.write(claudeSettings, `{"model": "new"}`)
	before := u.files()
	terminal.Press("yes\n", "another program")
	terminal.WantExit(2)
	u.wantFiles(before, "after a conflict")
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Confirm(t, "setup", "claude-code")
	u.write(claudeSettings, strings.Replace(u.read(claudeSettings), `"run *"`, `"docker *", "run *"`, 1))
	u.write(claudeSkill, "mine")
	harness.Contains(t, u.Confirm(t, "setup", "--undo"), "SKILL.md was edited")
	if got := strings.Join(strings.Fields(u.read(claudeSettings)), ""); got != `{"sandbox":{"excludedCommands":["docker*"]}}` || u.read(claudeSkill) != "mine" {
		t.Errorf("the settings are %s", got)
	}
}

func TestSetupReplacesEntriesThatAreOutOfDate(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Confirm(t, "setup", "claude-code")
	u.Env = append(u.Env, "RUN_HOME="+u.path("state [2]"))
	u.Confirm(t, "setup", "claude-code")
	harness.Contains(t, u.read(claudeSettings), `state \\[2\\]/spaces/**`)
	harness.NotContains(t, u.read(claudeSettings), u.Dir)
	u.Env = append(u.Env, "RUN_HOME="+u.Dir)
}

func TestUndoReadsARecordOfFormat1(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	sample := harness.ReadFile(t, filepath.Join(harness.Repo, "testdata", "formats", "agent-setup-v1.json"))
	u.write(".codex/run-browser-setup.json", strings.ReplaceAll(sample, "/home/user", u.home))
	u.write(codexSkill, "a skill\n")
	u.write(codexSkill+".old", "mine")
	u.write(".codex/settings.json", `{"a": 1, "list": ["run"]}`)
	u.write(codexConfig, runServer+"env_vars = [\"RUN_HOME\"]\n")
	u.Confirm(t, "setup", "--undo")
	if u.read(codexSkill) != "mine" || u.read(".codex/settings.json") != `{"a": 1}` || u.read(codexConfig) != runServer {
		t.Errorf("%q", u.files())
	}
}

func TestDoctorChecksEachInstalledAgent(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env = append(u.Env, "PATH="+harness.Binary("")+":"+os.Getenv("PATH"))
	doctor := func(exit int, lines ...string) {
		t.Helper()
		got := u.run("doctor")
		harness.Contains(t, strings.Join(strings.Fields(got.Stdout), " "), lines...)
		if got.Exit != exit {
			t.Error(got)
		}
	}
	u.write(claudeSettings, "{}")
	u.write(codexConfig, runServer)
	doctor(2, "ok claude-code not set up", "browserctl setup claude-code", "FAIL codex it starts the MCP server browser without RUN_HOME")
	u.Confirm(t, "setup")
	doctor(0, "ok claude-code set up", "ok codex set up")
	u.write(claudeSettings, strings.Replace(u.read(claudeSettings), `"run *"`, "", 1))
	u.write(codexSkill, "old")
	doctor(2, "FAIL claude-code its set-up is incomplete", "ok codex its skill is")
}
