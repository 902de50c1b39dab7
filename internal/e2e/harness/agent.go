package harness

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"run-browser/internal/wire"
)

// Agent calls `run` as a coding agent does, with a working folder and a space of its own.
type Agent struct {
	T     *testing.T
	Home  *Home
	Dir   string
	Space string
}

// NewAgent returns an agent in the shared home, which has no config.
func NewAgent(t *testing.T) *Agent { return SharedHome().Agent(t) }

// Agent returns an agent whose space is named after the test. In the shared home, the space ends with the test.
func (h *Home) Agent(t *testing.T) *Agent {
	a := &Agent{T: t, Home: h, Dir: t.TempDir(), Space: t.Name()}
	if h == SharedHome() {
		t.Cleanup(func() {
			_ = a.Command("-e", fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.Space)).Run()
		})
	}
	return a
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

func (r Result) String() string {
	return fmt.Sprintf("exit %d\n--- stdout\n%s--- stderr\n%s", r.Exit, r.Stdout, r.Stderr)
}

// Command prepares `run` with these arguments, in the agent's working folder.
func (a *Agent) Command(args ...string) *exec.Cmd { return a.Home.Command(a.Dir, "run", args...) }

// CLI runs `run` with just these arguments.
func (a *Agent) CLI(args ...string) Result {
	a.T.Helper()
	return RunCommand(a.T, a.Command(args...))
}

// Run pipes a script to `run`, in the agent's space.
func (a *Agent) Run(script string, flags ...string) Result {
	a.T.Helper()
	command := a.Command(append([]string{"--space", a.Space}, flags...)...)
	command.Stdin = strings.NewReader(script)
	return RunCommand(a.T, command)
}

// Start starts a script in the agent's space, and returns a function that waits for it to end.
func (a *Agent) Start(script string, flags ...string) (wait func() Result) {
	a.T.Helper()
	var stdout, stderr bytes.Buffer
	command := a.Command(append([]string{"--space", a.Space, "-e", script}, flags...)...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		a.T.Fatal(err)
	}
	a.T.Cleanup(func() { _ = command.Process.Kill() })
	return func() Result {
		_ = command.Wait()
		return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	}
}

// StartUntilOutput starts a script, and returns once it has printed its first line.
func (a *Agent) StartUntilOutput(script string) *exec.Cmd {
	a.T.Helper()
	command := a.Command("--space", a.Space, "-e", script)
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		_, err = bufio.NewReader(stdout).ReadString('\n')
	}
	if err != nil {
		a.T.Fatal(err)
	}
	return command
}

// RunCommand runs a command to its end. It fails the test only if the command can't be started.
func RunCommand(t *testing.T, command *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && command.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// MustRun runs a script that must succeed, and returns its stdout without the last newline.
func (a *Agent) MustRun(script string, flags ...string) string {
	a.T.Helper()
	got := a.Run(script, flags...)
	if got.Exit != 0 {
		a.T.Fatalf("%s\n--- script\n%s", got, script)
	}
	return strings.TrimSuffix(got.Stdout, "\n")
}

// Prints runs a script that must succeed and print exactly want.
func (a *Agent) Prints(script, want string, flags ...string) {
	a.T.Helper()
	if got := a.MustRun(script, flags...); got != want {
		a.T.Errorf("--- got\n%s\n--- want\n%s\n--- script\n%s", got, want, script)
	}
}

// Fails runs a script that must end with the code, and returns its error.
func (a *Agent) Fails(script string, code wire.Code, flags ...string) wire.Error {
	a.T.Helper()
	got := a.Run(script, append([]string{"--json"}, flags...)...)
	var answer struct{ Error *wire.Error }
	if err := json.Unmarshal([]byte(got.Stdout), &answer); err != nil || answer.Error == nil || answer.Error.Code != code || got.Exit != code.Exit() {
		a.T.Fatalf("want %s, got %s\n--- script\n%s", code, got, script)
	}
	return *answer.Error
}

// Open serves the HTML as page.html, and opens it in the agent's space.
func (a *Agent) Open(html string) *Site {
	a.T.Helper()
	s := Serve(a.T, map[string]string{"page.html": "<!doctype html><meta charset=utf-8>" + html})
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q)", s.Base+"page.html"))
	return s
}

// SpaceInfo returns the agent's entry in `run spaces`, or the zero value if there is none.
func (a *Agent) SpaceInfo() wire.Space {
	a.T.Helper()
	var spaces []wire.Space
	if got := a.CLI("spaces", "--json"); json.Unmarshal([]byte(got.Stdout), &spaces) != nil {
		a.T.Fatal(got)
	}
	for _, space := range spaces {
		if space.Name == a.Space {
			return space
		}
	}
	return wire.Space{}
}

// WantOwner stops the test unless the agent's space has that ownership.
func (a *Agent) WantOwner(want string) {
	a.T.Helper()
	if got := a.SpaceInfo().Ownership; got != want {
		a.T.Fatalf("the space's ownership is %q, want %q", got, want)
	}
}
