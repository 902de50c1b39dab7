package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// exampleAddress is where the examples expect testdata/site.
const exampleAddress = "http://localhost:3000"

func serveExampleSite(t *testing.T) string {
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(repo, "testdata", "site"))))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
}

func TestEveryExampleOfHelpRuns(t *testing.T) {
	address := serveExampleSite(t)
	// An unattended machine, with a person who has approved nothing.
	h := newHome(t, "[person]\nhelp = false\n")
	reference := h.agent(t).cli("help", "--markdown").stdout
	entries := regexp.MustCompile("(?s)### (\\w+)\n.*?\nExample:\n(.*?)\n```").FindAllStringSubmatch(reference, -1)
	if want := strings.Count(h.agent(t).cli("help", "--dts").stdout, "declare function"); len(entries) != want || want < 50 {
		t.Fatalf("%d examples for %d helpers", len(entries), want)
	}
	for _, entry := range entries {
		name, example := entry[1], strings.ReplaceAll(entry[2], exampleAddress, address)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			contains(t, example, name+"(")
			a := h.agent(t)
			got := a.run(fmt.Sprintf("await openOrReuseTab(%q); await waitForText('Rice'); { %s\n}", address, example))
			// Only an example that sets a timeout may meet it.
			if got.exit != 0 || strings.Contains(got.stderr, "timeout:") && !strings.Contains(example, "timeout:") {
				t.Errorf("%s--- example\n%s", got, example)
			}
			a.run(fmt.Sprintf("await completeTaskSpace(%q, { keep: false })", a.space))
		})
	}
}

// TestEveryExampleOfTheDocsRuns gives each heredoc to a shell, as it stands.
func TestEveryExampleOfTheDocsRuns(t *testing.T) {
	address := serveExampleSite(t)
	heredoc := regexp.MustCompile(`(?ms)^run [^\n]*<<'EOF'\n.*?^EOF$`)
	for _, name := range []string{"README.md", "SKILL.md"} {
		t.Run(name, func(t *testing.T) {
			text := readFile(t, filepath.Join(repo, name))
			examples := heredoc.FindAllString(text, -1)
			if len(examples) == 0 || strings.Contains(text, "```js") {
				t.Fatal("every example must be a heredoc, so that it is run")
			}
			a := newHome(t, "[person]\nhelp = false\n").agent(t)
			for _, example := range examples {
				shell := exec.Command("sh", "-c", `PATH="$0:$PATH"; `+strings.ReplaceAll(example, exampleAddress, address), binary(""))
				shell.Dir, shell.Env = a.dir, a.home.env
				if got := finish(t, shell); got.exit != 0 || strings.Contains(got.stderr, "timeout:") {
					t.Errorf("%s--- example\n%s", got, example)
				}
			}
		})
	}
}

func TestSkillFollowsTheSpecification(t *testing.T) {
	skill := readFile(t, filepath.Join(repo, "SKILL.md"))
	header := regexp.MustCompile(`^---\nname: run-browser\ndescription: ([^\n]+)\n(?:(?:license|compatibility): [^\n]+\n)*---\n`).FindStringSubmatch(skill)
	if header == nil || len(header[1]) > 1024 || strings.Contains(header[1], ": ") {
		t.Errorf("the front matter is not as the Agent Skills specification has it: %q", header)
	}
	if lines := strings.Count(skill, "\n"); lines >= 200 {
		t.Errorf("SKILL.md has %d lines", lines)
	}
}

func TestTheReferencePageIsCurrent(t *testing.T) {
	if newAgent(t).cli("help", "--markdown").stdout != readFile(t, filepath.Join(repo, "docs", "helpers.md")) {
		t.Error("docs/helpers.md is out of date: run `make docs`")
	}
}
