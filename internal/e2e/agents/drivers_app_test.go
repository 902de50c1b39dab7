//go:build apps

package agents

import (
	"fmt"
	"regexp"
	"strings"

	"run-browser/internal/e2e/harness"
)

// Both agents run without a terminal, so a call that needs a prompt is refused.

type claudeCode struct{ *session }

func startClaudeCode(u *user) claudeCode {
	return claudeCode{startSession(u, messagesAPI, func(url string) (string, []string, []string) {
		return "@anthropic-ai/claude-code-linux-*/claude", []string{"--print", "--permission-mode", "default", "Find kimchi."},
			[]string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	})}
}

func (c claudeCode) shell(command string) (string, bool) {
	result := c.use(call{tool: "Bash", input: object{"command": command}})
	return result, !strings.HasPrefix(result, claudeError)
}

func (c claudeCode) seesImage(path string) bool {
	return strings.Contains(c.use(call{tool: "Read", input: object{"file_path": path}}), `"type":"image"`)
}

type codex struct{ *session }

func startCodex(u *user, sandbox string) codex {
	harness.WriteFile(u.t, u.path(".codex/.keep"), "")
	return codex{startSession(u, responsesAPI, func(url string) (string, []string, []string) {
		provider := fmt.Sprintf(`model_providers.scripted={name="scripted", base_url="%s/v1", env_key="MADE_UP_KEY", wire_api="responses"}`, url)
		return "@openai/codex-linux-*/vendor/*/bin/codex", []string{
			"exec", "--skip-git-repo-check", "--sandbox", sandbox, "--model", "scripted", "-c", "model_provider=scripted", "-c", provider,
			// The scratch home is in /tmp. A real one is not writable in the sandbox, and a login shell would reset PATH.
			"-c", "sandbox_workspace_write.exclude_slash_tmp=true", "-c", "allow_login_shell=false", "Find kimchi.",
		}, []string{"MADE_UP_KEY=made-up"}
	})}
}

var stillRunning = regexp.MustCompile(`Process running with session ID (\d+)`)

func (c codex) shell(command string) (string, bool) {
	result := c.use(call{tool: "exec_command", input: object{"cmd": command, "yield_time_ms": 30000}})
	for latest := result; stillRunning.MatchString(latest); result += latest {
		var id int
		_, _ = fmt.Sscan(stillRunning.FindStringSubmatch(latest)[1], &id)
		latest = c.use(call{tool: "write_stdin", input: object{"session_id": id, "chars": "", "yield_time_ms": 30000}})
	}
	return result, strings.Contains(result, "Process exited with code 0\n")
}

func (c codex) seesImage(path string) bool {
	return strings.Contains(c.use(call{tool: "view_image", input: object{"path": path}}), `"type":"input_image"`)
}
