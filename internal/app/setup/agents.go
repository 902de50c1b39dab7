// Package setup configures coding agents to call `run` without a prompt, checks
// that they still are, and takes the configuration back.
package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	runbrowser "run-browser"
	"run-browser/internal/app/skill"
	"run-browser/internal/config"
	"run-browser/internal/wire"
)

// Agent is a coding agent, whether or not it is installed.
type Agent struct {
	// Name is the argument of `browserctl setup`.
	Name string
	// Skills is the folder of skills that it reads for every project.
	Skills string

	folder   string
	programs []string
	skill    func() string
	// configure adds everything but the skill.
	configure func(*editor) error
}

// machine has the paths that the agents' settings refer to.
type machine struct {
	home, runHome, browserctl string
}

// Agents returns the supported agents, with the folders that this process's environment gives them.
func Agents() ([]Agent, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, wire.Errorf(wire.Usage, "the agents' settings can't be found: %v", err)
	}
	runHome, err := config.Home()
	if err == nil {
		// Screenshots are reported under the resolved path.
		runHome, err = resolve(runHome)
	}
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, err
	}
	m := machine{home: home, runHome: runHome, browserctl: filepath.Join(filepath.Dir(self), "browserctl")}
	return []Agent{m.claudeCode(), m.codex(), m.cursor()}, nil
}

// Installed reports whether the agent is on PATH or has a settings folder. A
// folder with only skills doesn't count, as `run skill install` creates those for every agent.
func (a Agent) Installed() bool {
	entries, _ := os.ReadDir(a.folder)
	if _, err := os.Stat(a.folder); err == nil && (len(entries) != 1 || entries[0].Name() != "skills") {
		return true
	}
	return slices.ContainsFunc(a.programs, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
}

// Skill returns the skill in the form that works for the agent.
func (a Agent) Skill() string { return a.skill() }

// SkillFor returns the skill for a folder such as project/.agents/skills. A folder of no known agent gets SKILL.md unchanged.
func SkillFor(agents []Agent, folder string) string {
	for _, a := range agents {
		if filepath.Base(filepath.Dir(filepath.Clean(folder))) == filepath.Base(filepath.Dir(a.Skills)) {
			return a.Skill()
		}
	}
	return runbrowser.Skill
}

func inlineSkill() string { return skill.Inline(runbrowser.Skill) }

// folder returns the folder that a variable names, or else the one in the home folder.
func (m machine) folder(variable, name string) string {
	folder, _ := filepath.Abs(cmp.Or(os.Getenv(variable), filepath.Join(m.home, name)))
	return folder
}

// screenshots is a glob for the files that spaces produce. It leaves out the logins, the vault and the config.
func (m machine) screenshots() string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`)
	return escape.Replace(m.runHome) + "/spaces/**"
}

func (m machine) cursor() Agent {
	folder := filepath.Join(m.home, ".cursor")
	cliFolder := m.folder("CURSOR_CONFIG_DIR", ".cursor")
	if base := os.Getenv("XDG_CONFIG_HOME"); base != "" && os.Getenv("CURSOR_CONFIG_DIR") == "" {
		cliFolder = filepath.Join(base, "cursor")
	}
	return Agent{
		Name: "cursor", Skills: filepath.Join(folder, "skills"),
		folder: folder, programs: []string{"cursor", "cursor-agent"}, skill: inlineSkill,
		configure: func(e *editor) error {
			cli := filepath.Join(cliFolder, "cli-config.json")
			if err := e.createIfMissing(cli, cursorCLIDefaults); err != nil {
				return err
			}
			if err := e.addToArray(cli, "permissions.allow", "Shell(run)", "Read("+m.screenshots()+")"); err != nil {
				return err
			}
			permissions := filepath.Join(folder, "permissions.json")
			document, err := e.readJSON(permissions)
			if err != nil {
				return err
			}
			// Creating this list would override the one that the user keeps in the editor's settings.
			if document.Get("terminalAllowlist") == nil {
				e.note("For Cursor's editor, add run to the command allowlist in Settings > Agents > Approvals & Execution.")
				return nil
			}
			return e.addToArray(permissions, "terminalAllowlist", "run")
		},
	}
}

// cursorCLIDefaults has the keys that Cursor requires in cli-config.json.
const cursorCLIDefaults = `{
  "version": 1,
  "editor": { "vimMode": false },
  "permissions": { "allow": [], "deny": [] }
}
`

// marshal encodes a value that can't fail to, and leaves <, > and & readable.
func marshal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Errorf("encoding a setting: %w", err))
	}
	return strings.TrimSpace(text.String())
}
