//go:build apps

package apps

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"run-browser/internal/e2e/harness"
)

// virtualScreen starts a desktop that belongs to no home, and returns its DISPLAY entry.
func virtualScreen(t *testing.T) string {
	env := newDesktop(t, harness.HomeAt(t.TempDir())).env
	return env[len(env)-1]
}

func xdotoolSucceeds(display string, args ...string) bool {
	command := exec.Command("xdotool", args...)
	command.Env = []string{display}
	return command.Run() == nil
}

func TestAppLoginWindowStoresWhatThePersonSignedInTo(t *testing.T) {
	display := virtualScreen(t)
	s := harness.ServeNamed(t, map[string]string{"form": `<title>sign-in form</title><script>sessionStorage.tab = 1</script><form action=signin><input autofocus></form><iframe src="http://bad.test:{{port}}/signin"></iframe>`})
	for name, end := range map[string]func(t *testing.T, terminal io.Writer, profile string){
		"closing the window": func(*testing.T, io.Writer, string) { xdotoolSucceeds(display, "key", "alt+F4") },
		"pressing Enter":     func(_ *testing.T, terminal io.Writer, _ string) { fmt.Fprintln(terminal) },
		"quitting the browser": func(t *testing.T, _ io.Writer, profile string) {
			var pid int
			owner, _ := os.Readlink(filepath.Join(profile, "SingletonLock"))
			if _, err := fmt.Sscan(owner[strings.LastIndex(owner, "-")+1:], &pid); err != nil {
				t.Fatal(err)
			}
			_ = syscall.Kill(pid, syscall.SIGINT)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := harness.NewHome(t, harness.NamedSiteHosts+"[logins]\nallow = ['shop.test']")
			command := h.Command(t.TempDir(), "browserctl", "login", s.URL("shop.test", "form"))
			command.Env = append([]string{display}, command.Env...)
			terminal, err := pty.Start(command)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = command.Process.Kill() })
			defer terminal.Close()
			screen := bufio.NewReader(terminal)
			for shown := []byte{}; !harness.EndsInPrompt(shown); {
				next, err := screen.ReadByte()
				if shown = append(shown, next); err != nil {
					t.Fatalf("no prompt came: %s", shown)
				}
			}
			fmt.Fprintln(terminal, "yes")
			harness.Eventually(t, "the person has signed in", func() bool {
				xdotoolSucceeds(display, "search", "--name", "sign-in form", "windowactivate", "mousemove", "--window", "%1", "600", "600", "click", "1", "key", "Tab", "Return")
				return xdotoolSucceeds(display, "search", "--name", "signed in")
			})
			profile := filepath.Join(h.Dir, "profile")
			end(t, terminal, profile)
			shown, _ := io.ReadAll(screen)
			if err := command.Wait(); err != nil {
				t.Fatalf("%v: %s", err, shown)
			}
			harness.Contains(t, string(shown), "stored the login of shop.test\r\n")
			if info, err := os.Stat(profile); err != nil || info.Mode().Perm() != 0o700 {
				t.Errorf("the profile is %v, %v", info, err)
			}
			h.Agent(t).Prints(fmt.Sprintf("await useLogin('shop.test'); await openOrReuseTab(%q); cliLog(await getText('p'), await js(`localStorage.getItem('theme').length`))",
				s.URL("shop.test", "whoami")), "signed in: true 14")
			// Session storage ends with its tab, so it is either stored or named.
			warned := strings.Contains(string(shown), "Session storage ended")
			if listed := h.BrowserctlWithoutTerminal(t, "logins", "list").Stdout; warned == strings.Contains(listed, "session storage keys: 1") || warned == (name == "pressing Enter") {
				t.Errorf("%s\n%s", shown, listed)
			}
		})
	}
}

func TestAppAttachedBrowserWithWindows(t *testing.T) {
	display := virtualScreen(t)
	s, u := harness.ServeNamed(t, harness.BrowsingPages), harness.StartUserBrowser(t, []string{display})
	lent := u.Open(s.URL("shop.test", "inner"))
	front := u.Open(s.URL("mail.test", "popup"))
	h := u.AttachedHome("auto", harness.NamedSiteHosts)
	h.Env = append(h.Env, display)
	a := h.Agent(t)
	harness.CheckBrowsing(a, s)

	a.Space = "borrower"
	a.BorrowTab(lent, "")
	a.Prints("await click('text=near'); await click('text=far'); await captureScreenshot(); cliLog(await getText('text=far'))", "far done")
	a.MustRun(fmt.Sprintf("await openOrReuseTab(%q); await click('text=press'); await returnTab(%q)", s.URL("shop.test", "popup"), lent))
	if got := u.Eval(front, "document.visibilityState") + " " + u.Eval(lent, "document.visibilityState"); got != "visible hidden" {
		t.Errorf("the user's front tab and the lent one are %s", got)
	}
}
