//go:build apps

package apps

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"run-browser/internal/e2e/harness"
)

func TestAppTheNpmPackagesInstallAndRunWithoutNode(t *testing.T) {
	t.Parallel()
	mustRun := func(dir, name string, args ...string) {
		t.Helper()
		command := exec.Command(name, args...)
		command.Dir = dir
		if got := harness.RunCommand(t, command); got.Exit != 0 {
			t.Fatalf("%s %v: %s", name, args, got)
		}
	}
	// This is the layout of GoReleaser's output, for this platform alone.
	dist := t.TempDir()
	harness.WriteFile(t, dist+"/metadata.json", `{"version": "0.0.0-test"}`)
	for _, name := range []string{"run", "browserctl"} {
		folder := filepath.Join(dist, name+"_"+runtime.GOOS+"_"+runtime.GOARCH+"_v1")
		if err := errors.Join(os.Mkdir(folder, 0o700), os.Symlink(harness.Binary(name), filepath.Join(folder, name))); err != nil {
			t.Fatal(err)
		}
	}
	mustRun(harness.Repo, "scripts/npm/pack.sh", dist)
	tarballs, _ := filepath.Glob(dist + "/*.tgz")
	prefix := filepath.Join(t.TempDir(), "with space")
	mustRun(dist, "npm", append([]string{"install", "--global", "--offline", "--ignore-scripts", "--prefix", prefix, "--cache", t.TempDir()}, tarballs...)...)

	// With no PATH, the commands can't use Node.js, and must still find the browser.
	h := harness.NewHome(t, "")
	call := func(stdin, name string, args ...string) string {
		t.Helper()
		command := exec.Command(filepath.Join(prefix, "bin", name), args...)
		command.Dir, command.Stdin = t.TempDir(), strings.NewReader(stdin)
		command.Env = []string{"RUN_HOME=" + h.Dir, "HOME=" + os.Getenv("HOME"), "RUN_BROWSER=" + os.Getenv("RUN_BROWSER"), "PATH="}
		return harness.RunCommand(t, command).String()
	}
	page := harness.Serve(t, map[string]string{"page.html": "<h1>from npm</h1>"}).Base + "page.html"
	harness.Contains(t, call("await openOrReuseTab(args.url); cliLog(await getText('h1'), args.words)", "run", "--arg", "url="+page, "--arg", "words=a  *"), "exit 0", "from npm a  *")
	harness.Contains(t, call("", "run", "--no-such-flag"), "exit 2")
	harness.Contains(t, call("", "browserctl", "stop"), "exit 0")

	// Of the packages of several platforms, the launcher picks this one's.
	scope := prefix + "/lib/node_modules/@run-browser/"
	own := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for _, platform := range []string{"darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"} {
		if platform != own {
			harness.WriteFile(t, scope+platform+"/bin/browserctl", "#!/bin/sh\necho wrong platform")
			mustRun(scope, "chmod", "+x", platform+"/bin/browserctl")
		}
	}
	harness.Contains(t, call("", "browserctl", "--version"), "exit 0", "browserctl ")
	mustRun(scope, "rm", "-r", own)
	harness.Contains(t, call("", "run", "--version"), "exit 6", "@run-browser/"+own+" is missing")
}
