//go:build apps

package apps

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"run-browser/internal/e2e/harness"
	"run-browser/internal/wire"
)

// browserWithMounts returns a launcher that runs the real browser in a mount namespace
// of its own, after the shell commands. Nothing outside it sees what they mount.
func browserWithMounts(t *testing.T, path, commands string) string {
	harness.WriteFile(t, path, fmt.Sprintf("#!/bin/sh\nexec unshare --map-root-user --mount sh -ec '%s; exec \"$0\" --no-sandbox \"$@\"' %q \"$@\"",
		commands, harness.InstalledBrowser(t)))
	if err := os.Chmod(path, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func managedBrowser(t *testing.T, policies string) string {
	folder := t.TempDir()
	harness.WriteFile(t, folder+"/etc/policies/managed/test.json", policies)
	return browserWithMounts(t, folder+"/managed", "mount --bind "+folder+"/etc /etc/chromium")
}

func TestAppManagedPoliciesAreNamed(t *testing.T) {
	h := harness.NewHome(t, "")
	a := h.Agent(t)
	const script = "await openOrReuseTab('about:blank')"
	for policy, value := range map[string]any{"RemoteDebuggingAllowed": false, "DeveloperToolsAvailability": 2, "HeadlessMode": 2} {
		h.Configure(t, fmt.Sprintf("[browser]\nexecutable = %q", managedBrowser(t, fmt.Sprintf("{%q: %v}", policy, value))))
		harness.Contains(t, a.Fails(script, wire.BrowserUnavailable).Message, policy)
		harness.Contains(t, a.CLI("doctor").String(), "exit 6", policy)
	}

	// A managed proxy setting overrides the browser's flags, but must not take a space off our proxy.
	h.Configure(t, fmt.Sprintf("[browser]\nexecutable = %q\n[network]\ndeny = ['bad.test']\nhosts = { 'shop.test' = '127.0.0.1', 'bad.test' = '127.0.0.1' }",
		managedBrowser(t, `{"ProxySettings": {"ProxyMode": "direct"}}`)))
	s := harness.ServeNamed(t, map[string]string{"page": `<title>shop</title><img src="http://bad.test:{{port}}/image"><img src="http://127.0.0.1:{{port}}/image">`})
	a.Prints(fmt.Sprintf("await gotoAndWait(%q); cliLog((await pageInfo()).title)", s.URL("shop.test", "page")), "shop")
	harness.NotContains(t, s.Log(), "image")

	t.Setenv("RUN_BROWSER", managedBrowser(t, `{"DeveloperToolsAvailability": 2}`))
	user := harness.StartUserBrowser(t, nil)
	for _, connect := range []string{"auto", "http://127.0.0.1:" + user.Port} {
		harness.Contains(t, user.AttachedHome(connect, "").Agent(t).Fails(script, wire.BrowserUnavailable).Message, "DeveloperToolsAvailability")
	}
}

// The stand-in for the snap can't see RUN_HOME, and its own folder is on another disk.
func TestAppASnapBrowserWorksWithoutTheStateFolder(t *testing.T) {
	home, err := os.MkdirTemp("/dev/shm", "home")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) })
	h := harness.NewHome(t, "")
	h.Env = append(h.Env, "HOME="+home)
	bin := t.TempDir()
	confined := browserWithMounts(t, bin+"/confined", "mount -t tmpfs -o ro none "+h.Dir)
	// Like the real snap command, this one is a binary that chooses its app by the name of the link.
	harness.WriteFile(t, bin+"/main.go", fmt.Sprintf(`package main; import ("os"; "syscall"); func main() { panic(syscall.Exec(%q, os.Args, os.Environ())) }`, confined))
	if err := errors.Join(exec.Command("go", "build", "-trimpath", "-o", bin+"/snap", bin+"/main.go").Run(), os.Symlink("snap", bin+"/chromium")); err != nil {
		t.Fatal(err)
	}
	h.Configure(t, fmt.Sprintf("[browser]\nexecutable = %q\n[files]\nread = [%q]", bin+"/chromium", home))

	a := h.Agent(t)
	a.Open(`<input type=file><a href="report.txt" download>Report</a>`).Mux.HandleFunc("/report.txt", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "downloaded") })
	harness.WriteFile(t, a.Dir+"/up.txt", "uploaded")
	a.Prints(`await uploadFile('input', 'up.txt'); cliLog(await js(() => document.querySelector('input').files[0].text()))
		await click('a'); cliLog(await readFile((await waitForDownload()).path))`, "uploaded\ndownloaded")

	profiles, _ := filepath.Glob(home + "/snap/chromium/common/run-browser/*/browser/*/Default")
	if len(profiles) != 1 {
		t.Fatalf("profiles: %v", profiles)
	}
	harness.Contains(t, a.Fails(fmt.Sprintf("await readFile(%q)", profiles[0]+"/Preferences"), wire.Denied).Message, "own state")
}

func TestAppTheLoginWindowUsesTheConfiguredProxy(t *testing.T) {
	var asked atomic.Bool
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.String() == "http://far.onion/signin" {
			asked.Store(true)
		}
	}))
	defer proxy.Close()
	h := harness.NewHome(t, fmt.Sprintf("[network]\nproxy = %q", proxy.URL))
	command := h.Command(t.TempDir(), "browserctl", "login", "http://far.onion/signin")
	command.Env = append([]string{virtualScreen(t)}, command.Env...)
	terminal := harness.StartOnTerminal(t, command)
	terminal.Expect("yes")
	terminal.Press("yes\n", "")
	harness.Eventually(t, "the proxy is asked for the page", asked.Load)
	terminal.Press("\n", "left no cookie")
	terminal.WantExit(wire.NotFound.Exit())
}
