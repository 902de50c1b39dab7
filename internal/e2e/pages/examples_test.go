package pages

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

// exampleAddress is where the examples expect testdata/site.
const exampleAddress = "http://localhost:3000"

func TestEveryExampleOfHelpRuns(t *testing.T) {
	t.Parallel()
	address := harness.ServeExampleSite(t)
	// An unattended machine, on which the user has approved nothing.
	h := harness.NewHome(t, "[person]\nhelp = false\n")
	reference := h.Agent(t).CLI("help", "--markdown").Stdout
	entries := regexp.MustCompile("(?s)### (\\w+)\n.*?\nExample:\n(.*?)\n```").FindAllStringSubmatch(reference, -1)
	if want := strings.Count(h.Agent(t).CLI("help", "--dts").Stdout, "*/\ndeclare function"); len(entries) != want || want < 50 {
		t.Fatalf("%d examples for %d helpers", len(entries), want)
	}
	for _, entry := range entries {
		name, example := entry[1], strings.ReplaceAll(entry[2], exampleAddress, address)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.Contains(t, example, name+"(")
			a := h.Agent(t)
			got := a.Run(fmt.Sprintf("await openOrReuseTab(%q); await waitForText('Rice'); { %s\n}", address, example))
			// Only an example that sets a timeout may meet it.
			if got.Exit != 0 || strings.Contains(got.Stderr, "timeout:") && !strings.Contains(example, "timeout:") {
				t.Errorf("%s--- example\n%s", got, example)
			}
			a.Run(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.Space))
		})
	}
}

// TestEveryExampleOfTheDocsRuns gives each heredoc to a shell, as it stands.
func TestEveryExampleOfTheDocsRuns(t *testing.T) {
	t.Parallel()
	address := harness.ServeExampleSite(t)
	heredoc := regexp.MustCompile(`(?ms)^run [^\n]*<<'EOF'\n.*?^EOF$`)
	for _, name := range []string{"README.md", "SKILL.md"} {
		t.Run(name, func(t *testing.T) {
			text := harness.ReadFile(t, filepath.Join(harness.Repo, name))
			examples := heredoc.FindAllString(text, -1)
			if len(examples) == 0 || strings.Contains(text, "```js") {
				t.Fatal("every example must be a heredoc, so that it is run")
			}
			a := harness.NewHome(t, "[person]\nhelp = false\n").Agent(t)
			for _, example := range examples {
				shell := exec.Command("sh", "-c", `PATH="$0:$PATH"; `+strings.ReplaceAll(example, exampleAddress, address), harness.Binary(""))
				shell.Dir, shell.Env = a.Dir, a.Home.Env
				if got := harness.RunCommand(t, shell); got.Exit != 0 || strings.Contains(got.Stderr, "timeout:") {
					t.Errorf("%s--- example\n%s", got, example)
				}
			}
		})
	}
}

func TestSkillFollowsTheSpecification(t *testing.T) {
	t.Parallel()
	skill := harness.ReadFile(t, filepath.Join(harness.Repo, "SKILL.md"))
	header := regexp.MustCompile(`^---\nname: run-browser\ndescription: ([^\n]+)\n(?:(?:license|compatibility): [^\n]+\n)*---\n`).FindStringSubmatch(skill)
	if header == nil || len(header[1]) > 1024 || strings.Contains(header[1], ": ") {
		t.Errorf("the front matter is not as the Agent Skills specification has it: %q", header)
	}
	if lines := strings.Count(skill, "\n"); lines >= 200 {
		t.Errorf("SKILL.md has %d lines", lines)
	}
}

func TestTheReferencePageIsCurrent(t *testing.T) {
	t.Parallel()
	if harness.NewAgent(t).CLI("help", "--markdown").Stdout != harness.ReadFile(t, filepath.Join(harness.Repo, "docs", "helpers.md")) {
		t.Error("docs/helpers.md is out of date: run `make docs`")
	}
}
