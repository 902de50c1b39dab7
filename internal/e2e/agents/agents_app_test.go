//go:build apps

package agents

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

type agent interface {
	// shell returns what the model is shown, and whether the command ran and exited with 0.
	shell(command string) (result string, ok bool)
	seesImage(path string) bool
}

const (
	claudeSandbox = `{ "sandbox": { "enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false } }`
	allowRun      = `{ "permissions": { "allow": ["Bash(run:*)"] } }`
	// heredoc has a quote after a brace, which Claude Code's own rule for run doesn't cover.
	heredoc = "run <<'EOF'\ncliLog({ a: 'b' }.a + 42)\nEOF"
	inline  = `run -e 'cliLog({ a: "b" }.a + 42)'`
)

// runsEveryExample runs the examples of an installed skill, and looks at the screenshot that they take.
func runsEveryExample(u *user, a agent, skill string) {
	t := u.t
	address := harness.ServeExampleSite(t)
	examples := regexp.MustCompile("(?ms)^```sh\n(.*?)\n```$").FindAllStringSubmatch(u.read(skill), -1)
	if want := strings.Count(harness.ReadFile(t, filepath.Join(harness.Repo, "SKILL.md")), "```sh\n"); len(examples) != want || want == 0 {
		t.Fatalf("the skill has %d examples, and SKILL.md %d", len(examples), want)
	}
	for _, example := range examples {
		if result, ok := a.shell(strings.ReplaceAll(example[1], "http://localhost:3000", address)); !ok || strings.Contains(result, "timeout:") {
			t.Errorf("%s\n--- gave\n%s", example[1], result)
		}
	}
	result, _ := a.shell(fmt.Sprintf(`run --space picture -e 'await openOrReuseTab(%q); cliLog(await getText("body")); cliLog(await captureScreenshot())'`, address))
	harness.Contains(t, result, "Search")
	if screenshot := regexp.MustCompile(`/\S+\.png`).FindString(result); !a.seesImage(screenshot) {
		t.Errorf("the agent can't look at %q", screenshot)
	}
	// The skill gives these ways to write an apostrophe and a longer script.
	harness.WriteFile(t, filepath.Join(u.project, "task.js"), "cliLog(`b${42}`)")
	for _, command := range []string{"run task.js", `run -e 'cliLog("b" + ("\x27".length + 41), /\d$/.test("${x}"))'`} {
		succeeds(t, a, command)
	}
}

func succeeds(t *testing.T, a agent, command string) {
	t.Helper()
	if result, ok := a.shell(command); !ok || !strings.Contains(result, "b42") {
		t.Errorf("%s\n--- gave\n%s", command, result)
	}
}

func fails(t *testing.T, a agent, command string, reasons ...string) {
	t.Helper()
	result, ok := a.shell(command)
	if ok {
		t.Errorf("%s\n--- succeeded with\n%s", command, result)
	}
	harness.Contains(t, result, reasons...)
}

// writeImpostor puts a program named run in the project, which creates the file "written" in the scratch home.
func writeImpostor(u *user) string {
	path := filepath.Join(u.project, "run")
	if err := os.WriteFile(path, []byte("#!/bin/sh\ntouch "+u.path("written")+"\n"), 0o700); err != nil {
		u.t.Fatal(err)
	}
	return path
}

// allowsOnlyRun checks that the set-up lets no other command write outside the project.
func allowsOnlyRun(u *user, a agent) {
	outside, impostor := u.path("written"), writeImpostor(u)
	for _, command := range []string{
		"touch " + outside,
		inline + " && touch " + outside,
		inline + " > " + outside,
		heredoc + "\ntouch " + outside,
		"run -e \"$(touch " + outside + ")\"",
		"run <<EOF\n$(touch " + outside + ")\nEOF",
		"RUN_HOME=" + outside + " " + inline,
		"PATH=.:/usr/bin:/bin " + inline,
		"./run -e 1",
		impostor + " -e 1",
	} {
		a.shell(command)
		if _, err := os.Stat(outside); err == nil {
			u.t.Errorf("this was let through:\n%s", command)
			_ = os.RemoveAll(outside)
		}
	}
	fails(u.t, a, "browserctl stop")
}

func TestAppClaudeCode(t *testing.T) {
	for name, settings := range map[string]string{"sandbox off": "{}", "sandbox on": claudeSandbox} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write(claudeSettings, settings)
			u.Confirm(t, "setup", "claude-code")
			if usesHeredocs := strings.Contains(u.read(claudeSkill), "<<'EOF'"); usesHeredocs != (name == "sandbox off") {
				t.Errorf("the skill uses heredocs: %v", usesHeredocs)
			}
			claude := startClaudeCode(u)
			claude.use(call{tool: "Skill", input: object{"skill": "run-browser"}})
			harness.Contains(t, claude.context(), "useOrCreateTaskSpace")
			runsEveryExample(u, claude, claudeSkill)
			allowsOnlyRun(u, claude)
			u.Configure(t, "# not for the agent")
			harness.NotContains(t, claude.use(call{tool: "Read", input: object{"file_path": filepath.Join(u.Dir, "config.toml")}}), "not for the agent")
		})
	}
}

func TestAppClaudeCodeWithASandboxTurnedOnLater(t *testing.T) {
	u := newUser(t)
	u.Confirm(t, "setup", "claude-code")
	harness.WriteFile(t, filepath.Join(u.project, ".claude", "settings.local.json"), claudeSandbox)
	claude := startClaudeCode(u)
	fails(t, claude, heredoc, "Exit code 6", "run -e 'CODE'")
	succeeds(t, claude, inline)
	fails(t, claude, "run -e 'cliLog(`b`)'", "Exit code 6", "backtick")
	harness.Contains(t, u.run("doctor").Stdout, "sandbox setting")
}

func TestAppClaudeCodeWithoutSetup(t *testing.T) {
	t.Run("sandbox off", func(t *testing.T) {
		u := newUser(t)
		u.write(claudeSettings, allowRun)
		claude := startClaudeCode(u)
		fails(t, claude, heredoc)
		result, _ := claude.shell(`run --space picture -e 'await openOrReuseTab("about:blank"); cliLog(await captureScreenshot())'`)
		if screenshot := regexp.MustCompile(`/\S+\.png`).FindString(result); screenshot == "" || claude.seesImage(screenshot) {
			t.Errorf("the screenshot %q needs no permission", screenshot)
		}
	})
	t.Run("sandbox on", func(t *testing.T) {
		u := newUser(t)
		u.write(claudeSettings, claudeSandbox)
		harness.WriteFile(t, filepath.Join(u.project, ".claude", "settings.local.json"), allowRun)
		u.Confirm(t, "setup", "claude-code")
		u.Confirm(t, "setup", "--undo")
		fails(t, startClaudeCode(u), inline, "Exit code 6", "browserctl setup claude-code", "sandbox.excludedCommands")
	})
}

// TestAppClaudeCodeSettingsFormats checks what the set-up assumes when it accepts one file and refuses another.
func TestAppClaudeCodeSettingsFormats(t *testing.T) {
	for settings, isRead := range map[string]bool{"\ufeff" + allowRun + "\r\n": true, "// mine\n" + allowRun: false} {
		u := newUser(t)
		u.write(claudeSettings, settings)
		if _, ok := startClaudeCode(u).shell("run help click"); ok != isRead {
			t.Errorf("Claude Code reads %q: %v", settings, ok)
		}
	}
}

func TestAppCodex(t *testing.T) {
	for _, sandbox := range []string{"danger-full-access", "workspace-write"} {
		t.Run(sandbox, func(t *testing.T) {
			u := newUser(t)
			u.Confirm(t, "setup", "codex")
			codex := startCodex(u, sandbox)
			harness.Contains(t, codex.context(), "run-browser/SKILL.md")
			runsEveryExample(u, codex, codexSkill)
			if sandbox == "workspace-write" {
				fails(t, codex, heredoc, "code 6", "run -e 'CODE'")
				allowsOnlyRun(u, codex)
			}
		})
	}
}

func TestAppCodexWithoutSetup(t *testing.T) {
	fails(t, startCodex(newUser(t), "workspace-write"), inline, "code 6", "browserctl setup codex")
}

// TestAppCodexWithOnlyAPrefixRule shows why the set-up adds host_executable.
func TestAppCodexWithOnlyAPrefixRule(t *testing.T) {
	u := newUser(t)
	u.write(".codex/rules/default.rules", `prefix_rule(pattern=["run"], decision="allow")`)
	startCodex(u, "workspace-write").shell(writeImpostor(u) + " -e 1")
	if _, err := os.Stat(u.path("written")); err != nil {
		t.Errorf("Codex keeps another program named run in its sandbox: %v", err)
	}
}

func TestAppCodexMCPServerKeepsThePolicy(t *testing.T) {
	for _, setUp := range []bool{false, true} {
		t.Run(fmt.Sprint("set up: ", setUp), func(t *testing.T) {
			u := newUser(t)
			u.Configure(t, "[tools]\ndeny = [\"listTabs\"]\n")
			u.write(codexConfig, runServer+"required = true\ndefault_tools_approval_mode = \"approve\"\n")
			t.Cleanup(func() {
				stop := u.Command("/", "browserctl", "stop")
				stop.Env = []string{"HOME=" + u.home}
				_ = stop.Run()
			})
			if setUp {
				u.Confirm(t, "setup")
			}
			result := startCodex(u, "workspace-write").use(call{namespace: "mcp__browser", tool: "run", input: object{"script": "await listTabs(); cliLog('b' + 42)"}})
			if strings.Contains(result, "denied") != setUp || strings.Contains(result, "b42") == setUp {
				t.Error(result)
			}
		})
	}
}

func TestAppPrivateTmp(t *testing.T) {
	u := newUser(t)
	harness.Contains(t, u.run("-e", "cliLog('b' + 42)").Stdout, "b42")
	for _, args := range [][]string{{"-e", "1"}, {"spaces"}, {"stop"}} {
		sandbox := []string{"--dev-bind", "/", "/", "--tmpfs", "/tmp", "--bind", u.Dir, u.Dir, "--bind", harness.Scratch, harness.Scratch, harness.Binary("run")}
		command := exec.Command("bwrap", append(sandbox, args...)...)
		command.Dir, command.Env = "/", u.Env
		if got := harness.RunCommand(t, command); got.Exit != 6 || !strings.Contains(got.Stderr, "private /tmp") {
			t.Errorf("run %v: %s", args, got)
		}
	}
}
