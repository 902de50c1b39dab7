//go:build apps

package apps

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// serveVite copies testdata/vite to dir, starts its dev server with a self-signed certificate, and returns the address.
func serveVite(t *testing.T, dir string) string {
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(harness.Repo, "testdata", "vite"))); err != nil {
		t.Fatal(err)
	}
	server := exec.Command("node", "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0")
	server.Dir, server.Env, server.Stderr = dir, append(os.Environ(), "NO_COLOR=1"), os.Stderr
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address := regexp.MustCompile(`https://\S+`).FindString(lines.Text()); address != "" {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return address
		}
	}
	t.Fatal("Vite didn't start (`make test-apps` installs it)")
	return ""
}

// TestAppVite follows a front-end developer through a Vite and React app.
func TestAppVite(t *testing.T) {
	t.Parallel()
	a := harness.NewAgent(t)
	address := serveVite(t, a.Dir)
	harness.Contains(t, a.Fails(fmt.Sprintf("await openOrReuseTab(%q)", address), wire.NavigationFailed).Hint, "acceptLocalCertificates")
	open := fmt.Sprintf("await emulate({ acceptLocalCertificates: true })\nawait gotoAndWait(%q, { timeout: 60 })\n"+
		"await waitForText('Total', { timeout: 60 })\n", address)

	t.Log("the empty state, and the source line of the error that it causes")
	a.Prints(open+`await mockRoute('/api/items.json', { json: [] })
		await reload()
		await waitForText('The pantry is empty', { timeout: 20 })
		await click('text=Average')
		const error = (await consoleLogs({ level: 'error' })).find(entry => entry.text.includes('nothing to average'))
		cliLog(new URL(error.url).pathname, error.line, error.stack.includes('/src/main.tsx:24:'))`, "/src/prices.ts 13 true")

	t.Log("the error state, on video")
	a.Prints(`await mockRoute('/api/items.json', { status: 500 })
		await reload()
		cliLog(await getText('[role=alert]', { timeout: 20 }))
		cliLog((await consoleLogs({ level: 'error' })).findLast(entry => entry.text.startsWith('loading')).text)
		await clearMocks()`, "The items could not be loaded.\nloading failed {response: {status: 500}}", "--video", "out/run.mp4")
	probe, err := exec.Command("ffprobe", "-v", "error", "-show_entries", "stream=codec_type,width", "-of", "csv", filepath.Join(a.Dir, "out/run.mp4")).Output()
	if err != nil || !strings.HasPrefix(string(probe), "stream,video,1280") {
		t.Errorf("ffprobe says %q, error %v", probe, err)
	}

	t.Log("the recipe for axe-core in the docs")
	docs := harness.ReadFile(t, filepath.Join(harness.Repo, "docs", "testing-apps.md"))
	recipe := regexp.MustCompile("(?s)## Check accessibility.*?```js\n(.*?)```").FindStringSubmatch(docs)[1]
	a.MustRun(open + recipe)
	harness.Contains(t, a.Fails("await js(() => document.querySelector('button').replaceChildren())\n"+recipe, wire.AssertionFailed).Message, "button-name")

	t.Log("run test passes, and then fails on each planted regression")
	harness.WriteFile(t, filepath.Join(a.Dir, "total.test.js"), open+"expect(await getText('#total')).toBe('Total: $15')")
	harness.WriteFile(t, filepath.Join(a.Dir, "phone.test.js"), "await emulate({ device: 'iPhone' })\n"+open+
		"expect(await js('document.documentElement.scrollWidth')).toBeLessThan(450)")
	harness.Contains(t, a.CLI("test").String(), "exit 0", "2 passed, 0 failed")
	for file, change := range map[string][2]string{"src/prices.ts": {"item.price, 0", "item.price, 1"}, "src/style.css": {"max-width", "width"}} {
		path := filepath.Join(a.Dir, file)
		harness.WriteFile(t, path, strings.Replace(harness.ReadFile(t, path), change[0], change[1], 1))
		harness.Eventually(t, "Vite to serve the change", func() bool {
			return strings.Contains(a.MustRun(fmt.Sprintf("cliLog(await browserFetch(%q))", "/"+file)), " "+change[1])
		})
	}
	harness.Contains(t, a.CLI("test", "--junit", "junit.xml").String(), "exit 1", `expected "Total: $16" to be "Total: $15"`, "to be less than 450")
	harness.Contains(t, harness.ReadFile(t, filepath.Join(a.Dir, "junit.xml")), `failures="2"`)
	harness.Contains(t, harness.ReadFile(t, filepath.Join(a.Dir, "test-results", "total.trace.html")), "Total: $16", "/src/prices.ts", "data:image/jpeg")
}
