package setup

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// codexRules needs its second rule because Codex otherwise applies the first to any program that is named run.
const codexRules = `# Written by browserctl setup. It lets the run on PATH, and no other program of that name, leave the sandbox.
prefix_rule(pattern = ["run"], decision = "allow")
host_executable(name = "run", paths = [])
`

// forwarded are the variables that choose the state folder, and so the user's policy, and those that the daemon needs.
var forwarded = []string{
	"RUN_HOME", "XDG_CONFIG_HOME", "RUN_BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR",
	"DBUS_SESSION_BUS_ADDRESS", "SSH_CONNECTION",
	"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy",
}

// stateVariable returns the variable that chooses this process's state folder, or "" if it has the default one.
func stateVariable() string {
	for _, name := range []string{"RUN_HOME", "XDG_CONFIG_HOME"} {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return ""
}

func (m machine) codex() Agent {
	folder := m.folder("CODEX_HOME", ".codex")
	return Agent{
		Name: "codex", Skills: filepath.Join(m.home, ".agents", "skills"),
		folder: folder, programs: []string{"codex"}, skill: inlineSkill,
		configure: func(e *editor) error {
			if err := e.install(filepath.Join(folder, "rules", "run-browser.rules"), codexRules, "these rules:\n"+codexRules); err != nil {
				return err
			}
			return forwardEnvironment(e, filepath.Join(folder, "config.toml"))
		},
	}
}

type mcpServer struct {
	Command string         `toml:"command"`
	Args    []string       `toml:"args"`
	Env     map[string]any `toml:"env"`
	EnvVars []any          `toml:"env_vars"`
}

// isRun also recognizes a server that is started through a launcher such as npx.
func (s mcpServer) isRun() bool {
	words := append([]string{s.Command}, s.Args...)
	i := slices.Index(words, "mcp")
	return i > 0 && (filepath.Base(words[i-1]) == "run" || strings.Contains(words[i-1], "run-browser"))
}

func (s mcpServer) missingVariables() []string {
	return slices.DeleteFunc(slices.Clone(forwarded), func(name string) bool {
		return s.Env[name] != nil || slices.Contains(s.EnvVars, any(name))
	})
}

func mcpServers(text string) (map[string]mcpServer, error) {
	var config struct {
		Servers map[string]mcpServer `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(text), &config)
	if invalid, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := invalid.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	return config.Servers, err
}

// forwardEnvironment completes env_vars of each `run mcp` that the user has
// registered, because Codex starts MCP servers with almost no environment.
func forwardEnvironment(e *editor, path string) error {
	config, err := e.open(path)
	if err != nil {
		return err
	}
	servers, err := mcpServers(config.text)
	if err != nil {
		return unusable(path, "it is not valid TOML: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		missing := servers[name].missingVariables()
		if !servers[name].isRun() || len(missing) == 0 {
			continue
		}
		if variable := stateVariable(); slices.Contains(missing, variable) && servers[name].Env["RUN_HOME"] == nil {
			e.lostPolicy = fmt.Sprintf("it starts the MCP server %s without %s, so your config doesn't apply there", name, variable)
		}
		list := `"` + strings.Join(missing, `", "`) + `"`
		at, insertion := envVarsInsertion(config.text, name, list)
		edited := config.text[:at] + insertion + config.text[at:]
		if after, err := mcpServers(edited); err != nil || len(after[name].missingVariables()) > 0 {
			return unusable(path, "the server %s loses RUN_HOME, and can be changed only if it is written as a [mcp_servers.%[1]s] table", name)
		}
		config.text = edited
		e.record.Insertions = append(e.record.Insertions, insertedText{File: path, Server: name, Text: insertion})
		e.describe(path, "pass RUN_HOME and other variables to the MCP server %s: add %s to env_vars", name, list)
	}
	return nil
}

// serverTable returns the offsets of the line after a server's table header, and of the
// first element of its env_vars. Each is 0 if there is none.
func serverTable(text, server string) (body, envVars int) {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for inside := false; parser.NextExpression(); {
		expression := parser.Expression()
		var keys []string
		end := 0
		for parts := expression.Key(); parts.Next(); {
			keys = append(keys, string(parts.Node().Data))
			end = int(parts.Node().Raw.Offset + parts.Node().Raw.Length)
		}
		if expression.Kind != unstable.KeyValue {
			if inside = slices.Equal(keys, []string{"mcp_servers", server}); inside {
				body = end + strings.IndexByte(text[end:], '\n') + 1
			}
		} else if inside && slices.Equal(keys, []string{"env_vars"}) {
			envVars = end + strings.IndexByte(text[end:], '[') + 1
		}
	}
	return body, envVars
}

func envVarsInsertion(text, server, list string) (at int, insertion string) {
	body, envVars := serverTable(text, server)
	switch {
	case envVars > 0:
		return envVars, list + ", "
	case strings.HasSuffix(text[:body], "\r\n"):
		return body, "env_vars = [" + list + "]\r\n"
	}
	return body, "env_vars = [" + list + "]\n"
}

// removeInsertion takes back what forwardEnvironment added to a server, if it is still there unchanged.
func removeInsertion(e *editor, inserted insertedText) error {
	config, err := e.open(inserted.File)
	if err != nil {
		return err
	}
	if _, err := mcpServers(config.text); err != nil {
		return unusable(inserted.File, "it is not valid TOML: %v", err)
	}
	body, envVars := serverTable(config.text, inserted.Server)
	if envVars == 0 {
		return nil
	}
	at := body + strings.Index(config.text[body:], inserted.Text)
	if at < body || at > envVars {
		e.note("env_vars of %s in %s was edited after the set-up, so it stays.", inserted.Server, inserted.File)
		return nil
	}
	config.text = config.text[:at] + config.text[at+len(inserted.Text):]
	e.describe(inserted.File, "remove the added env_vars from the MCP server %s", inserted.Server)
	return nil
}
