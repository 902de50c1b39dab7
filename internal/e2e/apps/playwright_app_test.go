//go:build apps

package apps

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"run-browser/internal/e2e/harness"
)

var playwrightDir = filepath.Join(harness.Repo, "testdata", "playwright")

// TestAppScriptsGiveWhatPlaywrightGives runs testdata/playwright/scripts on run and on the real Playwright. An archive
// has pages and scripts. Each script starts on page.html, after prelude.js, and must return the same on both. For a
// documented difference, NAME.differs has what run returns instead.
func TestAppScriptsGiveWhatPlaywrightGives(t *testing.T) {
	t.Parallel()
	const leastScripts = 150
	agent := harness.NewAgent(t)
	harness.WriteFile(t, filepath.Join(agent.Dir, "upload.txt"), "kimchi")
	playwright := startPlaywright(t)
	prelude := harness.ReadFile(t, filepath.Join(playwrightDir, "prelude.js"))
	paths, _ := filepath.Glob(filepath.Join(playwrightDir, "scripts", "*.txtar"))
	count := 0
	for _, path := range paths {
		archive := txtar.Parse([]byte(harness.ReadFile(t, path)))
		files := map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = string(file.Data)
		}
		site := harness.Serve(t, files)
		site.Mux.Handle("/moved", http.RedirectHandler("/next.html", http.StatusFound))
		site.Mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Method, " ", r.Header.Get("X-Note")) })
		for _, file := range archive.Files {
			name, isScript := strings.CutSuffix(file.Name, ".js")
			if !isScript {
				continue
			}
			count++
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+name, func(t *testing.T) {
				script := fmt.Sprintf("const base = %q;\n%s%s", site.Base, prelude, file.Data)
				finish := agent.Start(script)
				want, got := playwright(t, script), finish()
				if strings.HasPrefix(want, "threw") || want == "undefined\n" {
					t.Fatalf("on Playwright, the script gives %s", want)
				}
				if ours, differs := files[name+".differs"]; differs {
					if ours == want {
						t.Error("Playwright returns the same, so this is no difference")
					}
					want = ours
				}
				if got.Exit != 0 || got.Stdout != want {
					t.Errorf("%s--- want\n%s", got, want)
				}
			})
		}
	}
	if count < leastScripts {
		t.Errorf("there are %d scripts, want at least %d", count, leastScripts)
	}
}

// TestAppSupportedShareOfPlaywright counts the methods in Playwright's type declarations. Each must either work and be
// declared by run, or throw with a hint. docs/playwright.md must have the counts.
func TestAppSupportedShareOfPlaywright(t *testing.T) {
	t.Parallel()
	agent := harness.NewAgent(t)
	modules := filepath.Join(playwrightDir, "node_modules")
	theirs := harness.ReadFile(t, filepath.Join(modules, "playwright-core/types/types.d.ts")) + harness.ReadFile(t, filepath.Join(modules, "playwright/types/test.d.ts"))
	ours := agent.CLI("help", "--dts").Stdout
	docs := harness.ReadFile(t, filepath.Join(harness.Repo, "docs", "playwright.md"))
	for name, object := range map[string]string{
		"Page": "page", "Locator": "page.locator('p')", "LocatorAssertions": "expect(page.locator('p'))", "PageAssertions": "expect(page)",
	} {
		all, declared := declaredMethods(theirs, name), declaredMethods(ours, name)
		missing := slices.DeleteFunc(slices.Clone(all), func(method string) bool { return slices.Contains(declared, method) })
		agent.Prints(fmt.Sprintf(`
			const object = %s
			for (const name of %q.split(' ')) if (typeof object[name] !== 'function' || object[name].unsupported) cliLog(name, 'is only declared')
			for (const name of %q.split(' ')) {
				try { await object[name](); cliLog(name, 'is not declared') } catch (error) { if (!/isn't supported/.test(error.message) || !error.hint) cliLog(name, 'has no hint') }
			}`, object, strings.Join(declared, " "), strings.Join(missing, " ")), "")
		supported := len(all) - len(missing)
		if row := fmt.Sprintf("| `%s` | %d of %d | %d%% |", name, supported, len(all), 100*supported/len(all)); !strings.Contains(docs, row) {
			t.Errorf("docs/playwright.md lacks the row %s; unsupported: %s", row, missing)
		}
	}
}

// declaredMethods returns the methods of a TypeScript interface, with those that it inherits.
func declaredMethods(declarations, name string) (methods []string) {
	found := regexp.MustCompile(`(?ms)^(?:export )?interface ` + name + `(?: extends (\w+))? \{\n(.*?)^\}`).FindStringSubmatch(declarations)
	if found[1] != "" {
		methods = declaredMethods(declarations, found[1])
	}
	for _, method := range regexp.MustCompile(`(?m)^  ([\w$]+)[(<]`).FindAllStringSubmatch(found[2], -1) {
		methods = append(methods, method[1])
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

// startPlaywright returns a function that runs a script on the real Playwright, and returns a line with its result.
func startPlaywright(t *testing.T) func(t *testing.T, script string) string {
	driver, err := filepath.Abs(filepath.Join(playwrightDir, "driver.js"))
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("node", driver, harness.InstalledBrowser(t))
	command.Dir, command.Stderr = t.TempDir(), os.Stderr
	harness.WriteFile(t, filepath.Join(command.Dir, "upload.txt"), "kimchi")
	var stdin io.WriteCloser
	stdout, err := command.StdoutPipe()
	if err == nil {
		stdin, err = command.StdinPipe()
	}
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stdin.Close()
		_ = command.Wait()
	})
	results := bufio.NewReader(stdout)
	return func(t *testing.T, script string) string {
		if err := json.NewEncoder(stdin).Encode(script); err != nil {
			t.Fatal(err)
		}
		result, err := results.ReadString('\n')
		if err != nil {
			t.Fatal("Playwright has exited:", err)
		}
		return result
	}
}
