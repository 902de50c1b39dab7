package setup

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	runbrowser "run-browser"
	"run-browser/internal/app/setup/jsonedit"
	"run-browser/internal/app/skill"
	"run-browser/internal/textfile"
)

func (m machine) claudeCode() Agent {
	folder := m.folder("CLAUDE_CONFIG_DIR", ".claude")
	settings, skills := filepath.Join(folder, "settings.json"), filepath.Join(folder, "skills")
	return Agent{
		Name: "claude-code", Skills: skills, folder: folder, programs: []string{"claude"},
		skill: func() string {
			if m.claudeNeedsInline(settings, skill.Path(skills)) {
				return inlineSkill()
			}
			return skill.Heredoc(runbrowser.Skill)
		},
		configure: func(e *editor) error { return m.configureClaude(e, settings) },
	}
}

func (m machine) configureClaude(e *editor, settings string) error {
	document, err := e.readJSON(settings)
	if err != nil {
		return err
	}
	if !document.IsStandard() {
		return unusable(settings, "it has a comment or a trailing comma, so Claude Code ignores the whole file")
	}
	coversRun := regexp.MustCompile(`^Bash(\((run[: ]?)?\*\))?$`)
	for _, list := range []string{"deny", "ask"} {
		rules, _ := document.Get("permissions", list).([]any)
		for _, rule := range rules {
			if text, _ := rule.(string); coversRun.MatchString(text) {
				e.note("%s in permissions.%s of %s overrides this set-up. Remove it.", text, list, settings)
			}
		}
	}
	if document.Get("disableAllHooks") == true {
		e.note("disableAllHooks in %s turns the hook off, so some heredocs need approval.", settings)
	}
	// A rule's path is absolute if it starts with two slashes.
	if err := e.addToArray(settings, "permissions.allow", "Bash(run:*)", "Read(/"+m.screenshots()+")"); err != nil {
		return err
	}
	if err := e.addToArray(settings, "sandbox.excludedCommands", "run *"); err != nil {
		return err
	}
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
	}
	return e.addToArray(settings, "hooks.PreToolUse", struct {
		Matcher string    `json:"matcher"`
		Hooks   []handler `json:"hooks"`
	}{"Bash", []handler{{"command", "'" + strings.ReplaceAll(m.browserctl, "'", `'\''`) + "' hook"}}})
}

// claudeNeedsInline reports whether the skill must do without heredocs, which never leave Claude Code's sandbox.
func (m machine) claudeNeedsInline(settings, skillFile string) bool {
	// The sandbox may be on in another project than this one, so an inline skill stays inline.
	if installed, err := os.ReadFile(skillFile); err == nil && skill.IsInline(string(installed)) {
		return true
	}
	// Some users link all their agents to one folder of skills.
	own, _ := resolve(skillFile)
	for _, other := range []Agent{m.codex(), m.cursor()} {
		if shared, _ := resolve(skill.Path(other.Skills)); shared == own {
			return true
		}
	}
	for _, file := range []string{
		settings, ".claude/settings.json", ".claude/settings.local.json",
		"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json",
	} {
		data, _ := os.ReadFile(file)
		text, _ := textfile.Decode(data)
		if document, err := jsonedit.Parse(string(text)); err == nil && document.Get("sandbox", "enabled") == true {
			return true
		}
	}
	return false
}
